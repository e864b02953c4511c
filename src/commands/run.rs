//! A request with its trees opened.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::hook;
use super::project::Project;
use super::request::{Baseline, Request};
use super::session::Session;
use crate::analysis::{Analysis, Compared, Findings, RootResult, Summary, Tracing};
use crate::error::{Error, Result};
use crate::files::TreePath;
use crate::finding::wording::first_few;
use crate::rules::Mode;

const MAX_CLUSTERS_LISTED: usize = 50;

/// The sessions of one request.
pub struct Run {
    pub(super) mode: Mode,
    pub(super) is_verbose: bool,
    /// One for each repository or folder that the paths lie in.
    sessions: Vec<Session>,
}

impl Run {
    pub fn open(request: &Request) -> Result<Self> {
        let projects = if request.baseline == Baseline::Hook {
            vec![hook::project(request)?]
        } else {
            Project::all(request)?
        };
        let mut sessions = Vec::new();
        for project in projects {
            sessions.extend(Session::open(request, project)?);
        }
        check_chosen_clusters(request, &sessions)?;
        Ok(Self {
            mode: request.baseline.mode(),
            is_verbose: request.is_verbose,
            sessions,
        })
    }

    pub(super) fn sessions(&self) -> &[Session] {
        &self.sessions
    }

    /// Whether the file is among those that are searched or rendered. `location` is absolute.
    pub fn reads(&self, location: &Path) -> bool {
        self.sessions.iter().any(|session| {
            let side = &session.comparison.new;
            let path = session.analysis.places.in_tree(location);
            path.is_some_and(|path| {
                side.files().scanned(&path).is_some()
                    || side.roots.all().iter().any(|root| root.inputs.has(&path))
            })
        })
    }

    /// What `keep` takes of each root's result, by session.
    pub(super) fn judge<'s, T: Send>(
        &'s self,
        tracing: Tracing,
        keep: impl Fn(&Analysis, RootResult<'s, '_>) -> T + Sync,
    ) -> Result<(Vec<Judged<'s, T>>, Summary)> {
        self.judge_each(|session| session.judge(&session.comparison, tracing, &keep))
    }

    /// What the sessions cover.
    pub(super) fn survey(&self) -> Result<Summary> {
        let (_, summary) =
            self.judge_each(|session| session.analysis.compare(&session.comparison, None, |_| ()))?;
        Ok(summary)
    }

    fn judge_each<'s, T>(
        &'s self,
        judge: impl Fn(&'s Session) -> Result<Compared<T>>,
    ) -> Result<(Vec<Judged<'s, T>>, Summary)> {
        let (mut judged, mut summary) = (Vec::new(), Summary::new(self.mode));
        for session in &self.sessions {
            let Compared {
                roots,
                loose,
                summary: mut covered,
            } = judge(session)?;
            covered.has_baseline = session.has_baseline;
            summary.add(covered);
            judged.push(Judged {
                session,
                roots,
                loose,
            });
        }
        summary.check_snapshots()?;
        Ok((judged, summary))
    }
}

fn check_chosen_clusters(request: &Request, sessions: &[Session]) -> Result<()> {
    let chosen = &request.config.settings.chosen;
    let mut known = BTreeSet::new();
    for session in sessions.iter().filter(|_| !chosen.is_empty()) {
        let olds = session.comparison.parents.iter().map(|old| &old.side);
        for side in olds.chain([&session.comparison.new]) {
            let roots = side.roots.all().iter();
            known.extend(roots.map(|root| session.analysis.describe_cluster(root)));
        }
    }
    match chosen.iter().find(|name| !known.contains(*name)) {
        Some(name) => {
            let help = format!(
                "the clusters are {}",
                first_few(known, MAX_CLUSTERS_LISTED).join(", ")
            );
            Err(Error::about("--cluster", format!("there is no cluster `{name}`")).help(help))
        }
        None => Ok(()),
    }
}

pub(super) struct Judged<'s, T> {
    pub session: &'s Session,
    pub roots: Vec<T>,
    pub loose: BTreeMap<TreePath, Findings>,
}
