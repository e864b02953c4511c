//! One install through the commits, under whatever name and in whatever root.
//!
//! The commits come newest first, so all that decides an edit's fate in git is known when it is met.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::fate::{EditStatus, IgnoredEdit, IgnoredLeaf};
use crate::analysis::result::{InstallKey, Reported, RootName};
use crate::analysis::state::Analysis;
use crate::files::{Commit, TreePath};
use crate::install::Install;
use crate::istio::Leaf;
use crate::kube::WorkloadId;
use crate::plan::{Certainty, FieldPlan, LeafPlan, Outcome, PastEdits, Pause, Plan, Reconciler};
use crate::policy::PolicyChoice;
use crate::render::Root;
use crate::yaml::Node;

/// Where an install of the past is today.
pub enum TodaysPlace {
    At(InstallKey),
    Removed,
    /// Its root cannot be judged now, so git may well still say what it said.
    Unjudged,
}

/// What a root is called in the table.
#[derive(Clone)]
pub struct RootLabels {
    root: Option<RootName>,
    cluster: String,
}

impl RootLabels {
    /// `None` if the root lies outside the paths that were asked about.
    pub fn of(analysis: &Analysis, root: &Root, scope: &BTreeSet<TreePath>) -> Option<Self> {
        let names = || Self {
            root: analysis.root_name(root),
            cluster: analysis.describe_cluster(root),
        };
        root.inputs.lie_in(scope).then(names)
    }
}

/// The edits that the walk has met for one install.
pub struct InstallHistory {
    pub today: TodaysPlace,
    /// What it shows of its vendor today.
    pub policy: PolicyChoice,
    /// `None` if its ignored edits were not asked for.
    names: Option<RootLabels>,
    /// Whether the operator has since written every key field.
    was_enforced: bool,
    removed: HashSet<WorkloadId>,
    pub edits: PastEdits,
    pub ignored: Vec<(IgnoredEdit, Option<UnsettledEdit>)>,
}

/// What it takes to settle an edit that git alone does not.
pub struct UnsettledEdit {
    /// The install before the commit.
    pub old: Install,
    /// The finding as that commit got it.
    pub finding: Reported,
    /// How many edits of the field are this one or newer.
    pub newer_edits: usize,
}

/// What one commit did to one install.
pub struct CommitEffect {
    pub key: InstallKey,
    pub formerly: Option<InstallKey>,
    /// Whether the commit before it cannot be judged.
    pub is_waiting: bool,
    pub names: Option<RootLabels>,
    pub old: Option<Install>,
    pub plan: Plan,
    /// Its `ignored-edit` findings, each with the reason if the commit accepted it.
    pub ignored: Vec<(Reported, Option<String>)>,
}

impl InstallHistory {
    pub fn new(today: TodaysPlace, names: Option<RootLabels>, policy: PolicyChoice) -> Self {
        Self {
            today,
            policy,
            names,
            was_enforced: false,
            removed: HashSet::new(),
            edits: PastEdits::default(),
            ignored: Vec::new(),
        }
    }

    /// `commit` is the commit with its depth, or `None` for the change that is being checked.
    pub fn record(&mut self, effect: &CommitEffect, commit: Option<&(Arc<Commit>, usize)>) {
        let plan = &effect.plan;
        let is_paused = matches!(
            plan.reconciler,
            Reconciler::Paused(Pause::InGit | Pause::InCluster)
        );
        self.was_enforced |= plan.is_enforced && !is_paused;
        if effect.is_waiting {
            return;
        }
        if let Some((commit, depth)) = commit {
            for (finding, reason) in &effect.ignored {
                let edit = self.ignored_edit(effect, finding, reason.as_deref(), commit, *depth);
                self.ignored.extend(edit);
            }
        }
        for (workload, field) in plan.fields() {
            let edited: Vec<&LeafPlan> =
                field.leaves.iter().filter(|leaf| leaf.is_edited).collect();
            if edited.is_empty() {
                continue;
            }
            let edits = self.edits.entry(&workload.id, field.field);
            edits.times.extend(commit.map(|(commit, _)| commit.time));
            for leaf in edited {
                edits
                    .former
                    .entry(leaf.path.clone())
                    .or_default()
                    .push(leaf.before.as_ref().map(Leaf::detached));
            }
        }
        self.removed.extend(plan.removed.iter().cloned());
    }

    fn ignored_edit(
        &self,
        effect: &CommitEffect,
        reported: &Reported,
        reason: Option<&str>,
        commit: &Arc<Commit>,
        depth: usize,
    ) -> Option<(IgnoredEdit, Option<UnsettledEdit>)> {
        let (workload, field) = reported
            .finding
            .workload
            .as_ref()
            .zip(reported.finding.field)?;
        let RootLabels { root, cluster } = self.names.clone()?;
        let (_, plan) = effect.plan.field(workload, field)?;
        let leaf = |leaf: &LeafPlan| IgnoredLeaf {
            path: leaf.path.clone(),
            before: leaf.before.as_ref().map(Leaf::detached),
            after: leaf.after.as_ref().map(Leaf::detached),
            fate: self.status_in_git(workload, plan, leaf, reason.is_some()),
        };
        let edit = IgnoredEdit {
            commit: Arc::clone(commit),
            depth,
            reason: reason.map(Into::into),
            root,
            cluster,
            operator: reported.operator.clone(),
            workload: workload.clone(),
            field,
            before: plan.before.as_ref().map(Node::detached),
            after: plan.after.as_ref().map(Node::detached),
            leaves: plan
                .leaves_that(Outcome::Ignored)
                .into_iter()
                .map(leaf)
                .collect(),
        };
        let old = effect.old.as_ref().filter(|_| edit.fate().is_open());
        let later = self.edits.of(workload, field);
        let open = old.map(|old| UnsettledEdit {
            old: old.clone(),
            finding: reported.clone(),
            newer_edits: later.map_or(0, |edits| edits.times.len()) + 1,
        });
        Some((edit, open))
    }

    fn status_in_git(
        &self,
        workload: &WorkloadId,
        plan: &FieldPlan,
        leaf: &LeafPlan,
        is_accepted: bool,
    ) -> EditStatus {
        // No annotation makes 1.8 remove a value.
        let was_written = self.was_enforced && leaf.certainty != Certainty::DependsOnWriteMethod;
        if !self
            .edits
            .former_values(workload, plan.field, &leaf.path)
            .is_empty()
        {
            EditStatus::Superseded
        } else if was_written
            || self.removed.contains(workload)
            || matches!(self.today, TodaysPlace::Removed)
        {
            EditStatus::Applied
        } else if is_accepted {
            EditStatus::Accepted
        } else {
            EditStatus::Pending
        }
    }
}
