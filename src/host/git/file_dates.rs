//! When some files were last committed, from one `git log` for all of them.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, SystemTime};

use super::records::Records;
use super::repository::Repository;
use crate::files::TreePath;

/// The dates of a few files of one repository.
pub struct FileDates {
    repository: Repository,
    /// Those that git does not track as the disk has them.
    edited: HashSet<TreePath>,
    /// It is read only as far back as the files that are asked about.
    records: Records,
    dates: HashMap<TreePath, SystemTime>,
}

impl FileDates {
    pub fn of(repository: Repository, files: &[TreePath]) -> Option<Self> {
        let literal = |path: &TreePath| format!(":(literal){path}");
        let pathspecs: Vec<String> = files.iter().map(literal).collect();
        let mut status = vec!["status", "--porcelain", "-z", "--no-renames"];
        status.extend(["--ignored", "--untracked-files", "--"]);
        status.extend(pathspecs.iter().map(String::as_str));
        let listing = repository.run(&status).ok()?;
        let edited = listing.split('\0').filter_map(|line| line.get(3..));

        // git matches every path against each entry of each commit, so it is given only the one that covers all.
        let mut common = files.first()?.clone();
        while !files.iter().all(|file| file.is_within(&common)) {
            common = common.parent();
        }
        let arguments = ["-c", "--no-renames", "--", &literal(&common)];
        Some(Self {
            edited: edited.map(TreePath::new).collect(),
            records: Records::start(&repository, true, &arguments).ok()?,
            repository,
            dates: HashMap::new(),
        })
    }

    /// `None` unless git tracks the file as the disk has it.
    pub fn last_committed(&mut self, file: &TreePath) -> Option<SystemTime> {
        if self.edited.contains(file) {
            return None;
        }
        while !self.dates.contains_key(file) {
            let record = self.records.read().ok()?;
            // Where a shallow clone ends, a file may be any older than that commit.
            let is_cut_off = record.first_parent.is_none()
                && self
                    .repository
                    .names_a_parent(&record.commit.id)
                    .unwrap_or(true);
            let margin = Duration::from_secs(is_cut_off.into());
            let time = record.commit.time.checked_sub(margin)?;
            for path in record.listing.split('\0').skip(1).step_by(2) {
                self.dates.entry(TreePath::new(path)).or_insert(time);
            }
        }
        self.dates.get(file).copied()
    }
}
