//! Joins the stages: paths to trees, trees to sides, sides to scenes, and scenes to a report.

mod findings;
mod gate;
mod pairing;
mod project;
mod scenes;
mod session;
mod sides;
mod snapshots;
#[cfg(test)]
pub mod tests;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::atomic::AtomicUsize;

pub use scenes::Case;
pub use session::Session;

use crate::config::Settings;
use crate::error::Result;
use crate::output::plan::{OperatorPlan, PlanReport};
use crate::output::{self, Entry, Report, Summary, Tally};
use crate::rules::{RULES, Rule};
use project::Project;
use snapshots::Snapshots;

/// The old side of the comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// An audit.
    None,
    Staged,
    Revision {
        base: String,
        head: Option<String>,
    },
    /// An older copy of the one path.
    Copy(PathBuf),
    /// With the range that pre-commit gives, if any.
    Hook(Option<(String, String)>),
}

pub struct Request {
    /// Absolute, with no links in it.
    pub cwd: PathBuf,
    pub paths: Vec<PathBuf>,
    pub baseline: Baseline,
    pub settings: Settings,
    /// The files scanned so far.
    pub progress: AtomicUsize,
}

/// A request with its trees scanned.
pub struct Run<'a> {
    request: &'a Request,
    /// One for each repository or folder that the paths lie in.
    sessions: Vec<Session<'a>>,
    snapshots: Snapshots<'a>,
}

impl<'a> Run<'a> {
    pub fn open(request: &'a Request) -> Result<Self> {
        let snapshots = Snapshots::new(request)?;
        let sessions = Project::all(request)?
            .into_iter()
            .filter_map(|project| Session::open(request, project).transpose());
        Ok(Self { request, sessions: sessions.collect::<Result<_>>()?, snapshots })
    }

    /// Visits each root in parallel, and returns the results in the order of the roots.
    pub fn judge<'s, T: Send>(
        &'s self,
        visit: impl Fn(&'s Session<'a>, Case<'s, '_>) -> T + Sync,
    ) -> Result<(Vec<T>, Summary)> {
        let (mut results, mut claims, mut tally, mut files) = (Vec::new(), Vec::new(), Tally::default(), 0);
        for session in &self.sessions {
            let mut read = HashSet::new();
            for (result, coverage) in scenes::judge(session, &self.snapshots, |case| visit(session, case))? {
                results.push(result);
                claims.extend(coverage.claims);
                read.extend(coverage.files);
                tally += coverage.tally;
            }
            files += read.len();
            session.project.repository.iter().try_for_each(|repository| repository.ensure_complete())?;
        }
        let baseline = match self.request.baseline {
            Baseline::None => {
                self.sessions.iter().map(|session| session.baseline).min().unwrap_or(output::Baseline::None)
            }
            _ => output::Baseline::Change,
        };
        Ok((results, Summary { baseline, files, snapshots: snapshots::validate(&claims)?, tally }))
    }

    /// Each finding comes with the session that it belongs to.
    pub fn findings<'s>(
        &'s self,
        rules: &[&'static Rule],
    ) -> Result<(Vec<(&'s Session<'a>, Entry)>, Summary)> {
        let (found, mut summary) =
            self.judge(|session, case| (session, findings::of(session, &case, rules)))?;
        summary.tally.suppressed = found.iter().map(|(_, found)| found.suppressed).sum();
        let entries = found
            .into_iter()
            .flat_map(|(session, found)| found.entries.into_iter().map(move |entry| (session, entry)));
        Ok((entries.collect(), summary))
    }

    pub fn check(&self) -> Result<Report> {
        let (entries, summary) = self.findings(&RULES.iter().collect::<Vec<_>>())?;
        Ok(Report::new(entries.into_iter().map(|(_, entry)| entry).collect(), summary))
    }

    pub fn plan(&self) -> Result<PlanReport> {
        let gap_rules: Vec<&Rule> = RULES
            .iter()
            .filter(|rule| matches!(rule.id, "unchecked" | "invalid-yaml" | "stale-snapshot"))
            .collect();
        let (planned, summary) = self.judge(|session, case| {
            let gaps = findings::of(session, &case, &gap_rules).entries;
            let (root, operators) = (session.root_name(case.context.root), &case.context.rendered.operators);
            let plans = case.context.iops.into_iter().zip(operators).map(|(iop, operator)| OperatorPlan {
                name: iop.name(),
                path: session.shown(&operator.file),
                root: root.clone(),
                has_baseline: !iop.parents.is_empty(),
                plan: iop.plan,
            });
            (plans.collect::<Vec<_>>(), gaps)
        })?;
        let (operators, gaps): (Vec<_>, Vec<_>) = planned.into_iter().unzip();
        let gaps = Report::new(gaps.into_iter().flatten().collect(), summary);
        Ok(PlanReport { operators: operators.into_iter().flatten().collect(), gaps })
    }
}
