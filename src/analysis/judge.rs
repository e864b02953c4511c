//! Plans one root, and runs the rules on it.

use std::collections::HashSet;

use rayon::prelude::*;

use super::comparison::{Comparison, Task};
use super::findings::{
    Found, add_newly_shown, drop_known, keep_common, keep_for_upgrade, run_rules,
};
use super::history_query::{HistoryQuery, KnownEdits, Tracing};
use super::other_installs::Surrounding;
use super::pairing::{InstallIndex, Pairing, RenderedRoot};
use super::planner::{Before, Planner};
use super::refresh::{is_refreshed, old_snapshot};
use super::reporter::Reporter;
use super::result::{Findings, InstallKey, RootResult};
use super::side::Side;
use super::state::Analysis;
use super::summary::Summary;
use super::unsynced;
use crate::error::Result;
use crate::finding::Severity;
use crate::istio::{RELEASES, Workload};
use crate::plan::{ClusterContext, Outcome, PastEdits, Plan, PlanInputs};
use crate::policy::{Policy, PolicyChoice};
use crate::rules::{InstallChange, Mode, RuleContext, Tag};
use crate::yaml::Node;

/// Where to find the old sides of a root that the change touches.
#[derive(Clone, Copy)]
pub struct OldRoots<'a> {
    /// Among the touched roots.
    pub index: usize,
    pub parents: &'a [Pairing<'a>],
    pub shipped: Option<&'a Pairing<'a>>,
}

/// One root of the new side, with all that its installs have in common.
#[derive(Clone)]
pub struct RootJudge<'c, 'a> {
    analysis: &'a Analysis,
    comparison: &'a Comparison,
    new: &'a RenderedRoot<'c>,
    old: Option<OldRoots<'a>>,
    edits: Option<&'a KnownEdits>,
    planner: Planner<'a>,
}

impl<'c, 'a> RootJudge<'c, 'a> {
    pub fn new(
        analysis: &'a Analysis,
        comparison: &'a Comparison,
        new: &'a RenderedRoot<'c>,
        old: Option<OldRoots<'a>>,
        edits: Option<&'a KnownEdits>,
    ) -> Result<Self> {
        let planner = Planner::new(analysis, comparison.task, new)?;
        Ok(Self {
            analysis,
            comparison,
            new,
            old,
            edits,
            planner,
        })
    }

    /// Whether the root is judged only because the change replaces its snapshot.
    fn is_only_refreshed(&self) -> bool {
        self.old.is_none() && !self.comparison.audits(self.new.root)
    }

    pub fn plan(&self) -> Result<RuleContext<'a>> {
        match self.comparison.task {
            Task::Upgrade(to) => {
                let mut installs = Vec::new();
                for (index, install) in self.new.rendered.installs.iter().enumerate() {
                    installs.push(self.planner.upgrade(
                        self.new.root,
                        install,
                        to,
                        self.past_edits(index),
                    )?);
                }
                Ok(self.context(Mode::Audit, &self.comparison.new, self.new, installs))
            }
            task if self.old.is_some() || self.is_only_refreshed() => Ok(self.plan_as(task.mode())),
            _ => Ok(self.plan_as(Mode::Audit)),
        }
    }

    /// What git's history could add to these plans.
    pub fn queries(&self, context: &RuleContext, tracing: Tracing) -> Vec<HistoryQuery> {
        let about = |(index, install)| HistoryQuery::about(install, self.key(index), tracing);
        let installs = context.installs.iter().enumerate();
        installs.filter_map(about).collect()
    }

    pub fn check(&self, context: RuleContext<'a>) -> (RootResult<'c, 'a>, Summary) {
        let (root, found) = (self.new.root, self.find(&context));
        let mut findings = Findings::default();
        if !found.is_empty() {
            findings = Reporter::of_root(self.analysis, self.comparison, root).report(found);
        }

        let mut summary = Summary::new(context.mode);
        summary.counts.suppressed = findings.suppressed;
        if context.mode != self.comparison.task.mode() {
            summary.counts.only_audited = context.installs.len();
        }
        let of_policy = findings
            .reported
            .iter()
            .filter(|one| one.rule.has(Tag::NeedsKeyFields) || one.finding.rests_on_policy);
        let by_policy: HashSet<usize> = of_policy.filter_map(|one| one.finding.iop).collect();
        let mut formerly = Vec::new();
        for (index, iop) in context.installs.iter().enumerate() {
            summary.count(iop, || self.analysis.describe(root));
            summary.note_policy(iop, || {
                policy_decides(iop, context.mode, by_policy.contains(&index))
            });
            formerly.push(self.old.and_then(|old| {
                old.parents.first()?.old_key(InstallIndex {
                    root: old.index,
                    iop: index,
                })
            }));
        }
        let result = RootResult {
            root,
            rendered: &self.new.rendered,
            installs: context.installs,
            formerly,
            findings,
            new_side: &self.comparison.new,
            old_side: self.comparison.parents.first(),
        };
        (result, summary)
    }

    fn find(&self, context: &RuleContext) -> Vec<Found> {
        let settings = &self.analysis.settings;
        let mut found = match self.comparison.task {
            Task::PastCommit => return run_rules(settings, context, Some(Tag::Unjudged)),
            _ if self.is_only_refreshed() => Vec::new(),
            _ => run_rules(settings, context, None),
        };
        self.keep_for_every_version(context, &mut found);
        match (self.comparison.task, self.old) {
            (Task::Upgrade(_), _) => {
                let mut today = self.clone();
                today.old = None;
                keep_for_upgrade(settings, &mut found, today.plan_as(Mode::Audit));
            }
            (Task::Change, Some(old)) => {
                drop_known(settings, &mut found, || self.old_contexts(context, old))
            }
            // A change does not fail over the warnings of a root that it leaves alone.
            (Task::Change, None) => found.retain(|one| one.severity == Severity::Error),
            _ => {}
        }
        if is_refreshed(self.analysis, self.comparison, self.new.root) {
            let mut before = self.clone();
            before.planner.snapshot = old_snapshot(self.analysis, self.comparison, self.new.root);
            add_newly_shown(
                settings,
                &mut found,
                self.plan_as(Mode::Audit),
                before.plan_as(Mode::Audit),
            );
        }
        found
    }

    /// Where the version of a chart is a variable, only what holds on every version is reported.
    fn keep_for_every_version(&self, context: &RuleContext, found: &mut Vec<Found>) {
        let is_unknown = |&index: &usize| {
            context.installs[index].cluster.version.is_none()
                && !context.installs[index].document().is_operator()
        };
        let releases: Vec<usize> = (0..context.installs.len()).filter(is_unknown).collect();
        if releases.is_empty() {
            return;
        }
        let on_version = |&version| {
            let mut judge = self.clone();
            judge.planner.presume(version);
            judge.plan_as(context.mode)
        };
        keep_common(
            &self.analysis.settings,
            found,
            &releases,
            RELEASES.iter().map(on_version),
        );
    }

    fn plan_as(&self, mode: Mode) -> RuleContext<'a> {
        let installs = (0..self.new.rendered.installs.len())
            .into_par_iter()
            .map(|index| self.plan_one(index));
        let was_sound = |old: OldRoots| {
            !old.parents.is_empty()
                && old
                    .parents
                    .iter()
                    .all(|pairing| pairing.was_sound(old.index))
        };
        RuleContext {
            was_sound: self.old.is_some_and(was_sound),
            ..self.context(mode, &self.comparison.new, self.new, installs.collect())
        }
    }

    fn plan_one(&self, index: usize) -> InstallChange {
        let install = &self.new.rendered.installs[index];
        let mut before = Before {
            edits: self.past_edits(index),
            ..Before::default()
        };
        if let Some(old) = self.old {
            let place = InstallIndex {
                root: old.index,
                iop: index,
            };
            before.parents.extend(
                old.parents
                    .iter()
                    .filter_map(|pairing| pairing.old_install(place)),
            );
            before.shipped = old.shipped.and_then(|pairing| pairing.old_install(place));
        }
        let olds: Vec<&Node> = before.parents.iter().map(|old| &*old.document).collect();
        let elsewhere = PolicyChoice::infer(&olds, &[])
            .or(self.comparison.policies_today.get(&self.key(index)));
        let mut change = self.planner.change(
            self.planner
                .cluster(self.new.root, install, Some(&elsewhere)),
            install,
            &before,
        );
        if let Some(old) = self
            .comparison
            .parents
            .first()
            .filter(|_| self.comparison.task != Task::PastCommit)
        {
            unsynced::mark(&mut change, self.new.root, &self.comparison.new, old);
        }
        if let Some(old) = self.old.filter(|_| change.parents.is_empty()) {
            change.old_side_unchecked = old
                .parents
                .first()
                .and_then(|pairing| pairing.obstacle(old.index, install));
        }
        change
    }

    fn key(&self, index: usize) -> InstallKey {
        InstallKey {
            root: self.new.root.id.clone(),
            index,
        }
    }

    fn past_edits(&self, index: usize) -> Option<&'a PastEdits> {
        Some(self.edits?.get(&self.key(index))?)
    }

    /// The roots that this one was before the change, each audited on its own.
    fn old_contexts(&self, new: &RuleContext, old: OldRoots<'a>) -> Vec<RuleContext<'a>> {
        let mut contexts = Vec::new();
        for pairing in old.parents {
            for (root, successors) in pairing.old_roots(old.index, new.installs.len()) {
                let mut installs = Vec::new();
                for (index, install) in root.rendered.installs.iter().enumerate() {
                    let mut cluster = self.planner.cluster(root.root, install, None);
                    if let Some(&successor) = successors.get(&index) {
                        cluster = ClusterContext {
                            is_synced: cluster.is_synced,
                            // Each side of a release has its own version.
                            version: if install.document.is_operator() {
                                new.installs[successor].cluster.version
                            } else {
                                cluster.version
                            },
                            ..new.installs[successor].cluster.clone()
                        };
                    }
                    installs.push(self.planner.change(cluster, install, &Before::default()));
                }
                contexts.push(self.context(Mode::Audit, pairing.side(), root, installs));
            }
        }
        contexts
    }

    fn context(
        &self,
        mode: Mode,
        side: &'a Side,
        RenderedRoot { root, rendered }: &'a RenderedRoot,
        installs: Vec<InstallChange>,
    ) -> RuleContext<'a> {
        let mut neighbours = Vec::new();
        // Finding them takes parsing, and a second writer of the past is of no interest.
        if self.comparison.task != Task::PastCommit {
            let workloads = installs
                .iter()
                .flat_map(|install| &install.new.mesh.workloads);
            let names: Vec<&str> = workloads
                .map(|workload| workload.id.name.as_str())
                .collect();
            for manifest in root.neighbours(&side.kustomizer, rendered, &names) {
                neighbours.extend(Workload::read(&manifest, None, None));
            }
        }
        RuleContext {
            installs,
            neighbours,
            ..RuleContext::new(
                mode,
                root,
                rendered,
                Box::new(Surrounding {
                    analysis: self.analysis,
                    comparison: self.comparison,
                    side,
                    root,
                }),
            )
        }
    }
}

/// Whether another policy would give other findings. `has_finding` says that one of them rests on this policy.
fn policy_decides(iop: &InstallChange, mode: Mode, has_finding: bool) -> bool {
    if has_finding || iop.cluster.policy.has_key_fields() {
        return has_finding;
    }
    let cluster = ClusterContext {
        policy: Policy::standard(),
        ..iop.cluster.clone()
    };
    let plan = Plan::of(&PlanInputs {
        new: &iop.new,
        parents: &iop.parents,
        shipped: None,
        cluster: &cluster,
        is_fresh: iop.staleness.is_none(),
        past_edits: None,
    });
    plan.fields().any(|(_, field)| match field.outcome {
        Outcome::Ignored => true,
        Outcome::Drifted | Outcome::Unenforced => mode == Mode::Audit || iop.parents.is_empty(),
        _ => false,
    })
}
