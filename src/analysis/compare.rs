//! Picks the roots to judge, and judges each of them once.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;

use super::comparison::{Comparison, Task};
use super::departures::{Departure, broken_roots, departures};
use super::findings::{Found, run_rules};
use super::history_query::{HistoryQuery, KnownEdits, Tracing};
use super::judge::{OldRoots, RootJudge};
use super::other_installs::{Surrounding, successors};
use super::pairing::{Pairing, RenderedRoot};
use super::planner::{Before, Planner};
use super::refresh::is_refreshed;
use super::reporter::Reporter;
use super::result::{Findings, RootResult};
use super::state::Analysis;
use super::summary::Summary;
use super::{dead_overrides, redirects, strays};
use crate::error::Result;
use crate::files::TreePath;
use crate::render::{Rendered, Root, Use};
use crate::rules::{RuleContext, Successors, Tag, UNCHECKED, unchecked};

/// With larger shares, one thread is left to finish alone.
const ROOTS_PER_TASK: usize = 4;

/// The answer to a comparison.
pub struct Compared<T> {
    /// What was kept of each root's result.
    pub roots: Vec<T>,
    /// By file, the findings that belong to no root of the new side.
    pub loose: BTreeMap<TreePath, Findings>,
    pub summary: Summary,
}

/// Answers from git's history. It is called at most once in a comparison.
pub type AskHistory<'a> = &'a dyn Fn(Vec<HistoryQuery>) -> Result<KnownEdits>;

/// A root that is judged, or one whose plan has to wait for git's history.
enum Progress<'c, 'p, T> {
    Done(T, Box<Summary>, Option<&'c Root>),
    Waiting(RenderedRoot<'c>, Option<OldRoots<'p>>, Vec<HistoryQuery>),
}

impl Analysis {
    /// Judges the roots in parallel, and returns what `keep` takes of each one's result. The rest is
    /// freed at once, so memory does not grow with the number of roots.
    pub fn compare<'c, T: Send>(
        &self,
        comparison: &'c Comparison,
        history: Option<(Tracing, AskHistory)>,
        keep: impl Fn(RootResult<'c, '_>) -> T + Sync,
    ) -> Result<Compared<T>> {
        let new = &*comparison.new;
        let (touched, untouched): (Vec<&Root>, Vec<&Root>) = comparison
            .roots()
            .into_par_iter()
            .partition(|root| comparison.touches(root));
        // All touched roots are paired, in scope or not, since an install can move from one to another.
        let mut touched: Vec<RenderedRoot> = touched
            .into_par_iter()
            .map(|root| RenderedRoot::of(new, root))
            .collect();
        for RenderedRoot { root, rendered } in
            touched.iter_mut().filter(|one| !one.rendered.is_empty())
        {
            rendered
                .unchecked
                .extend(redirects::unfollowed(root, &comparison.parents));
        }
        touched.extend(broken_roots(comparison));
        let pair = |old| Pairing::new(new, old, &touched);
        let parents: Vec<Pairing> = comparison.parents.iter().map(pair).collect();
        let shipped = comparison.shipped.as_ref().map(pair);

        let tracing = history.map(|(tracing, _)| tracing);
        let judge = |new: &RenderedRoot<'c>, old, edits: Option<&KnownEdits>| {
            let judge = RootJudge::new(self, comparison, new, old, edits)?;
            let context = judge.plan()?;
            let queries = tracing.map_or(Vec::new(), |tracing| judge.queries(&context, tracing));
            if edits.is_none() && !queries.is_empty() {
                return Ok(Progress::Waiting(new.clone(), old, queries));
            }
            let (result, summary) = judge.check(context);
            Ok(Progress::Done(
                keep(result),
                Box::new(summary),
                (!new.rendered.is_empty()).then_some(new.root),
            ))
        };
        let of_touched = touched
            .par_iter()
            .with_max_len(ROOTS_PER_TASK)
            .enumerate()
            .filter(|(_, new)| {
                self.is_chosen(new.root)
                    && (comparison.asks_about(new.root) || is_refreshed(self, comparison, new.root))
            });
        let of_untouched = untouched
            .into_par_iter()
            .with_max_len(ROOTS_PER_TASK)
            .filter(|root| {
                self.is_chosen(root)
                    && (comparison.audits(root) || is_refreshed(self, comparison, root))
            });
        let old = |index| OldRoots {
            index,
            parents: &parents,
            shipped: shipped.as_ref(),
        };
        let touched_outcomes = of_touched.map(|(index, new)| judge(new, Some(old(index)), None));
        let others = of_untouched.map(|root| judge(&RenderedRoot::of(new, root), None, None));
        let mut outcomes: Vec<Result<Progress<T>>> = touched_outcomes.chain(others).collect();

        let mut queries = Vec::new();
        for outcome in &mut outcomes {
            if let Ok(Progress::Waiting(_, _, own)) = outcome {
                queries.append(own);
            }
        }
        if let Some((_, ask)) = history.filter(|_| !queries.is_empty()) {
            let edits = ask(queries)?;
            outcomes.par_iter_mut().for_each(|outcome| {
                if let Ok(Progress::Waiting(new, old, _)) = outcome {
                    *outcome = judge(new, *old, Some(&edits));
                }
            });
        }

        let mut roots = Vec::new();
        let mut summary = Summary::new(comparison.task.mode());
        let mut files = HashSet::new();
        // In order, so that the first failure is the same for any number of threads.
        for outcome in outcomes {
            if let Progress::Done(kept, covered, root) = outcome? {
                roots.push(kept);
                summary.add(*covered);
                files.extend(
                    root.iter()
                        .flat_map(|root| root.inputs.files())
                        .filter(|&(_, how)| how == Use::Read),
                );
            }
        }
        summary.files = files.len();
        if comparison.task == Task::Change {
            let unreadable = new.files().unreadable();
            summary.counts.unreadable_files =
                unreadable.filter(|(path, _)| path.is_manifest()).count();
        }

        let mut loose = self.judge_files(comparison);
        for departure in departures(comparison, &parents, &touched)
            .into_iter()
            .filter(|one| self.is_chosen(one.root))
        {
            let successors = successors(self, comparison, departure.root);
            if departure.pruning.is_some() || !successors.releases.is_empty() {
                summary.counts.operators += 1;
                let findings = loose.entry(departure.root.id.file.clone()).or_default();
                findings.add(self.judge_departure(comparison, departure, successors)?);
            }
        }
        summary.counts.suppressed += loose
            .values()
            .map(|findings| findings.suppressed)
            .sum::<usize>();
        Ok(Compared {
            roots,
            loose,
            summary,
        })
    }

    /// The files that no root accounts for, and the config's entries that match no root.
    fn judge_files(&self, comparison: &Comparison) -> BTreeMap<TreePath, Findings> {
        let mut all: BTreeMap<TreePath, Findings> = BTreeMap::new();
        for (file, cause) in strays::find(comparison)
            .into_iter()
            .chain(dead_overrides::find(self, comparison).unwrap_or_default())
        {
            let found = Found::new(
                &self.settings,
                &UNCHECKED,
                unchecked::finding(&cause, None, false),
                None,
            );
            let findings =
                Reporter::of_file(self, comparison, &file, cause.kind.id()).report(vec![found]);
            all.entry(file).or_default().add(findings);
        }
        all
    }

    fn judge_departure(
        &self,
        comparison: &Comparison,
        Departure { root, iop, pruning }: Departure,
        successors: Successors,
    ) -> Result<Findings> {
        let mut old = RenderedRoot {
            root,
            rendered: Rendered::default(),
        };
        old.rendered.installs.push(iop);
        let planner = Planner::new(self, comparison.task, &old)?;
        let iop = &old.rendered.installs[0];
        let cluster = planner.cluster(root, iop, None);
        let others = Box::new(Surrounding {
            analysis: self,
            comparison,
            side: &comparison.new,
            root,
        });
        let mut context = RuleContext::new(comparison.task.mode(), root, &old.rendered, others);
        context.installs = vec![planner.change(cluster, iop, &Before::default())];
        context.pruning = pruning;
        context.successors = Some(successors);
        let found = run_rules(&self.settings, &context, Some(Tag::Deleted));
        Ok(Reporter::of_root(self, comparison, root).report(found))
    }
}
