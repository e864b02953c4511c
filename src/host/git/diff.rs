//! How a commit differs from another state of the repository.

use super::repository::{GitState, Repository};
use crate::error::{Error, Result};
use crate::files::{Diff, TreePath, read_within_limit};
use crate::files::{Store, Tree};
use crate::host::Disk;

impl Repository {
    /// For the working tree it leaves out the untracked files, which take a walk of their own.
    pub fn diff(&self, base: &str, state: &GitState) -> Result<Diff> {
        let mut arguments = match state {
            GitState::WorkingTree => vec!["diff-index", base],
            GitState::Index => vec!["diff-index", "--cached", base],
            GitState::Commit(commit) => vec!["diff-tree", "-r", base, commit],
        };
        arguments.extend([
            "-z",
            "--raw",
            "--no-abbrev",
            "--find-renames",
            "--ignore-submodules",
            "--",
        ]);
        let listing = self.run(&arguments)?;
        let (mut diff, mut maybe_unchanged) = (Diff::default(), Vec::new());
        let mut fields = listing.split_terminator('\0');
        while let Some((facts, path)) = fields.next().zip(fields.next()) {
            let facts: Vec<&str> = facts.trim_start_matches(':').split(' ').collect();
            let [old_mode, _, old_id, new_id, status] = facts[..] else {
                continue;
            };
            let path = TreePath::new(path);
            if status == "U" {
                return Err(Error::about(path, "git has an unresolved conflict here")
                    .help("resolve and stage it"));
            }
            if status == "M" && new_id.bytes().all(|digit| digit == b'0') {
                maybe_unchanged.push((path.clone(), old_id));
            }
            if status.starts_with('R')
                && let Some(new_path) = fields.next().map(TreePath::new)
            {
                diff.old.entry(new_path.clone()).or_insert(None);
                diff.renamed.insert(new_path, path.clone());
            }
            if status.starts_with(['D', 'R']) {
                diff.deleted.insert(path.clone());
            }
            diff.old.insert(path, self.content(old_mode, old_id));
        }
        self.drop_unchanged(&mut diff, &maybe_unchanged);
        Ok(diff)
    }

    /// [`Self::diff`], with the untracked files as additions.
    pub fn full_diff(&self, base: &str, state: &GitState) -> Result<Diff> {
        if *state != GitState::WorkingTree {
            return self.diff(base, state);
        }
        let (diff, untracked) = rayon::join(
            || self.diff(base, state),
            || self.run(&["ls-files", "-z", "--others", "--exclude-standard"]),
        );
        let mut diff = diff?;
        diff.add_untracked(untracked?.split_terminator('\0').map(TreePath::new));
        Ok(diff)
    }

    /// Plumbing lists a file whose time changed though its content did not.
    fn drop_unchanged(&self, diff: &mut Diff, suspects: &[(TreePath, &str)]) {
        if suspects.is_empty() {
            return;
        }
        let disk = Disk::new(self.root.clone());
        let without_cr = |bytes: Vec<u8>| bytes.into_iter().filter(|&byte| byte != b'\r');
        let ids: Vec<&str> = suspects.iter().map(|&(_, id)| id).collect();
        self.blobs.read_each(&ids, &mut |index, blob| {
            let path = &suspects[index].0;
            if let (Ok(old), Ok(new)) = (blob.and_then(read_within_limit), disk.read(path))
                && without_cr(old).eq(without_cr(new))
            {
                diff.old.remove(path);
            }
        });
    }
}
