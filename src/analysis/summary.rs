//! What a comparison covered, and whether its snapshots are of the clusters that they were used for.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::coverage::Coverage;
use super::history::History;
use crate::error::{Error, Result};
use crate::finding::wording::counted;
use crate::istio::{MeshVersion, modelled_as};
use crate::live::snapshot::{Snapshot, export_command};
use crate::plan::UpgradeOutcome;
use crate::policy::PolicyChoice;
use crate::rules::{InstallChange, Mode};

/// What a run covered, for the lines below the findings.
#[derive(Clone)]
pub struct Summary {
    pub mode: Mode,
    /// Whether edits were judged against anything.
    pub has_baseline: bool,
    /// How many files the installs were read from.
    pub files: usize,
    pub counts: Counts,
    /// Only if it was asked for.
    pub coverage: Option<Coverage>,
    /// With `--since`.
    pub history: Option<History>,
    /// With `--upgrade-to`.
    pub upgrade_to: Option<MeshVersion>,
    /// The minors in use that are modelled as another.
    pub unmodelled_minors: BTreeSet<u32>,
    /// Each policy that was inferred, by its name.
    pub inferred_policies: BTreeMap<&'static str, InferredPolicy>,
    /// Whether any install is under a policy with key fields, and so may be edited in a console.
    pub has_key_fields: bool,
    pub(super) snapshot_uses: Vec<SnapshotUse>,
}

/// The numbers in a summary.
#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub operators: usize,
    /// Helm releases and Sail resources.
    pub releases: usize,
    /// In a change, the installs that were audited though the change leaves them alone.
    pub only_audited: usize,
    /// In a change, the manifests that it leaves alone and that cannot be read.
    pub unreadable_files: usize,
    pub suppressed: usize,
    pub without_snapshot: usize,
    /// Of those without a snapshot, the ones that have the annotation.
    pub enforced_blindly: usize,
    pub with_stale_snapshot: usize,
    /// Workloads that their snapshot lacks.
    pub unseen_workloads: usize,
    /// The settings that the vendor's upgrade carries over.
    pub kept_settings: usize,
    /// Of those, the ones that it takes from a workload that no snapshot shows.
    pub unconfirmed_settings: usize,
}

impl Counts {
    pub fn installs(&self) -> usize {
        self.operators + self.releases
    }

    /// Such as "1 IstioOperator and 3 Helm releases".
    pub fn describe_installs(&self) -> String {
        let [operators, releases] = [
            counted(self.operators, "IstioOperator"),
            counted(self.releases, "Helm release"),
        ];
        match (self.operators, self.releases) {
            (_, 0) => operators,
            (0, _) => releases,
            _ => format!("{operators} and {releases}"),
        }
    }
}

/// The inference of one policy that is most worth telling: one that decides a finding, on the weakest evidence.
#[derive(Clone)]
pub struct InferredPolicy {
    pub choice: PolicyChoice,
    pub decides_a_finding: bool,
}

/// One install's use of a snapshot.
#[derive(Clone)]
pub(super) struct SnapshotUse {
    snapshot: Arc<Snapshot>,
    operator: Option<String>,
    has_operator: bool,
    root: String,
    /// Whether the snapshot has any of its workloads; `None` if there is no reason why it should.
    is_matched: Option<bool>,
    namespaces: Vec<String>,
}

impl Summary {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            has_baseline: true,
            files: 0,
            counts: Counts::default(),
            coverage: None,
            history: None,
            upgrade_to: None,
            unmodelled_minors: BTreeSet::new(),
            inferred_policies: BTreeMap::new(),
            has_key_fields: false,
            snapshot_uses: Vec::new(),
        }
    }

    pub fn add(&mut self, other: Self) {
        self.has_baseline &= other.has_baseline;
        self.files += other.files;
        self.counts.operators += other.counts.operators;
        self.counts.releases += other.counts.releases;
        self.counts.only_audited += other.counts.only_audited;
        self.counts.unreadable_files += other.counts.unreadable_files;
        self.counts.suppressed += other.counts.suppressed;
        self.counts.without_snapshot += other.counts.without_snapshot;
        self.counts.enforced_blindly += other.counts.enforced_blindly;
        self.counts.with_stale_snapshot += other.counts.with_stale_snapshot;
        self.counts.unseen_workloads += other.counts.unseen_workloads;
        self.counts.kept_settings += other.counts.kept_settings;
        self.counts.unconfirmed_settings += other.counts.unconfirmed_settings;
        self.upgrade_to = self.upgrade_to.or(other.upgrade_to);
        self.unmodelled_minors.extend(other.unmodelled_minors);
        self.snapshot_uses.extend(other.snapshot_uses);
        self.has_key_fields |= other.has_key_fields;
        for inferred in other.inferred_policies.into_values() {
            self.add_inferred(inferred);
        }
    }

    pub(super) fn note_policy(
        &mut self,
        iop: &InstallChange,
        decides_a_finding: impl FnOnce() -> bool,
    ) {
        let (policy, source) = (iop.cluster.policy, iop.cluster.policy_source.clone());
        self.has_key_fields |= policy.has_key_fields();
        if source.is_inferred() && iop.document().is_operator() {
            self.add_inferred(InferredPolicy {
                choice: PolicyChoice { policy, source },
                decides_a_finding: decides_a_finding(),
            });
        }
    }

    fn add_inferred(&mut self, new: InferredPolicy) {
        let name = new.choice.policy.name.as_str();
        let is_more_telling = |known: &InferredPolicy| {
            (!new.decides_a_finding, &new.choice.source)
                < (!known.decides_a_finding, &known.choice.source)
        };
        if self.inferred_policies.get(name).is_none_or(is_more_telling) {
            self.inferred_policies.insert(name, new);
        }
    }

    /// `root` names the root that it is in.
    pub(super) fn count(&mut self, iop: &InstallChange, root: impl FnOnce() -> String) {
        if iop.document().is_operator() {
            self.counts.operators += 1;
        } else {
            self.counts.releases += 1;
        }
        if let Some(version) = iop.cluster.version
            && iop.plan.has_operator()
            && modelled_as(Some(version)).minor_number() != version.minor_number()
        {
            self.unmodelled_minors.insert(version.minor_number());
        }
        if let Some(upgrade) = &iop.upgrade {
            self.upgrade_to = Some(upgrade.to);
            for (_, outcome) in &upgrade.settings {
                self.counts.kept_settings += usize::from(outcome.is_kept());
                self.counts.unconfirmed_settings += usize::from(matches!(
                    outcome,
                    UpgradeOutcome::KeptInWorkload {
                        is_confirmed: false
                    }
                ));
            }
        }
        let Some(snapshot) = &iop.cluster.snapshot else {
            self.counts.without_snapshot += 1;
            self.counts.enforced_blindly += usize::from(iop.plan.is_enforced);
            return;
        };
        self.counts.with_stale_snapshot += usize::from(iop.staleness.is_some());
        let workloads = iop.plan.workloads.iter();
        let existing: Vec<_> = workloads.filter(|workload| !workload.is_created).collect();
        let seen = existing
            .iter()
            .filter(|workload| workload.is_in_snapshot)
            .count();
        self.counts.unseen_workloads += existing.len() - seen;
        // What a change adds is not in the cluster yet, so its absence says nothing of the snapshot.
        let may_be_absent =
            existing.is_empty() || (self.mode == Mode::Change && iop.parents.is_empty());
        self.snapshot_uses.push(SnapshotUse {
            snapshot: Arc::clone(snapshot),
            operator: iop.document().identity(),
            has_operator: iop.document().is_operator(),
            root: root(),
            is_matched: if seen == 0 && may_be_absent {
                None
            } else {
                Some(seen > 0)
            },
            namespaces: iop.namespaces(),
        });
    }

    /// How many snapshot files were used.
    pub fn snapshots(&self) -> usize {
        self.by_snapshot().keys().map(|names| names.len()).sum()
    }

    /// Fails if a snapshot serves two clusters, or seems to be of another mesh.
    pub fn check_snapshots(&self) -> Result<()> {
        for (names, uses) in self.by_snapshot() {
            let mut roots = HashMap::new();
            for SnapshotUse { operator, root, .. } in &uses {
                let Some(name) = operator else { continue };
                let first = *roots.entry(name).or_insert(root);
                if first != root {
                    let cause = format!(
                        "{name} is in both {first} and {root}; those are two clusters, and a snapshot is of one"
                    );
                    let help = "name one cluster's path, or give each its own `live` under `overrides` in .iop-lint.yaml";
                    return Err(Error::about(names.join(", "), cause).help(help));
                }
            }
            if !uses.iter().any(|one| one.is_matched == Some(true))
                && let Some(unmatched) = uses.iter().find(|one| one.is_matched == Some(false))
            {
                let cause = format!(
                    "the snapshot has none of the workloads of {}, so it seems to be of another mesh",
                    unmatched.root
                );
                let help = format!(
                    "make a snapshot with:\n    {}",
                    export_command(&unmatched.namespaces, unmatched.has_operator)
                );
                return Err(Error::about(names.join(", "), cause).help(help));
            }
        }
        Ok(())
    }

    fn by_snapshot(&self) -> BTreeMap<&[String], Vec<&SnapshotUse>> {
        let mut grouped: BTreeMap<&[String], Vec<&SnapshotUse>> = BTreeMap::new();
        for one in &self.snapshot_uses {
            grouped.entry(&one.snapshot.names).or_default().push(one);
        }
        grouped
    }
}
