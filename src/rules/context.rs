//! All that a rule may look at: one root, as it renders and as it is planned.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Finding;
use crate::finding::ManualStep;
use crate::install::Install;
use crate::istio::{Mesh, MeshVersion, Workload};
use crate::kube::WorkloadId;
use crate::kube::object::qualified_name;
use crate::plan::{
    ClusterContext, FieldPlan, LeafPlan, Model, Plan, StatedVersion, Upgrade, WorkloadPlan,
    first_difference,
};
use crate::render::{Hold, Rendered, Root, Unchecked};
use crate::schema::SchemaPath;
use crate::yaml::{Node, Origin};

/// Whether a rule reports everything, or only what a change brings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Reports everything.
    Audit,
    /// Reports what a change brings.
    Change,
}

/// One root, rendered and planned.
pub struct RuleContext<'a> {
    pub mode: Mode,
    pub root: &'a Root,
    pub rendered: &'a Rendered,
    pub installs: Vec<InstallChange>,
    /// Manifests deployed beside the IstioOperators that may be the same workloads.
    pub neighbours: Vec<Workload>,
    /// Whether the root built before the change, and gave an IstioOperator.
    pub was_sound: bool,
    /// Set if the IstioOperators are the old side's, and their deployer will delete them from the cluster.
    pub pruning: Option<Pruning>,
    /// Set for every IstioOperator that the change has deleted.
    pub successors: Option<Successors<'a>>,
    pub others: Box<dyn OtherInstalls + 'a>,
}

/// What a rule may ask about the installs beyond its root.
pub trait OtherInstalls: Sync + Send {
    /// Those of this root's cluster, its own too.
    fn in_cluster(&self) -> Vec<ClusterMate<'_>>;
    /// Whether this run judges every root.
    fn are_all_judged(&self) -> bool;
    /// Whether the text of this setting is passed to another release too, which uses it.
    fn is_used_by_any(&self, setting: &Node) -> bool;
    /// The `scaleTargetRef` of an autoscaler that is written beside the root.
    fn autoscaler_of(&self, workload: &WorkloadId) -> Option<Node>;
}

/// An install of the same cluster.
pub struct ClusterMate<'a> {
    pub mesh: &'a Mesh,
    /// Whether this run judges its root too.
    pub is_judged: bool,
}

/// What the cluster of a deleted IstioOperator has in its place.
#[derive(Default)]
pub struct Successors<'a> {
    pub releases: Vec<&'a Mesh>,
    /// The disruption budgets that are written beside them.
    pub budgets: Vec<Node>,
}

/// How a deleted IstioOperator leaves the cluster.
pub struct Pruning {
    /// Flux or Argo CD.
    pub tool: &'static str,
    /// What turns pruning on. `None` if the deployer itself is deleted, and takes its objects with it.
    pub setting: Option<Origin>,
}

/// One IstioOperator on each side of a change, and what that does to its workloads.
pub struct InstallChange {
    pub new: Model,
    /// Empty in an audit of committed work, and for an IstioOperator that is new to the repository.
    pub parents: Vec<Model>,
    /// Why it has no parent, although the old side seems to have had it.
    pub old_side_unchecked: Option<Unchecked>,
    pub plan: Plan,
    /// On either side, it has the new side's version.
    pub cluster: ClusterContext,
    /// This side's own version.
    pub own_version: Option<StatedVersion>,
    /// With `--upgrade-to`. The parent is then the same IstioOperator on today's version.
    pub upgrade: Option<Upgrade>,
    /// For a change that moves the version of a release's chart.
    pub bump: Option<Upgrade>,
    /// What keeps Flux or Argo CD from sending the edit.
    pub hold: Option<Hold>,
    /// Whether the plan knows every edit that git's history has.
    pub has_whole_history: bool,
    /// The snapshot's age and the most that is allowed, if it is too old.
    pub staleness: Option<(Duration, Duration)>,
}

impl<'r> RuleContext<'r> {
    /// With no IstioOperators yet.
    pub fn new(
        mode: Mode,
        root: &'r Root,
        rendered: &'r Rendered,
        others: Box<dyn OtherInstalls + 'r>,
    ) -> Self {
        Self {
            mode,
            root,
            rendered,
            installs: Vec::new(),
            neighbours: Vec::new(),
            was_sound: false,
            pruning: None,
            successors: None,
            others,
        }
    }

    /// Whether it is worth saying that a release does not use this setting.
    pub fn is_wasted(&self, release: &InstallChange, setting: &Node) -> bool {
        let mut lost = release
            .bump
            .iter()
            .chain(&release.upgrade)
            .flat_map(|upgrade| &upgrade.settings);
        let keys = Mesh::value_keys(setting).join(".") + ".";
        let is_wrappers = |path: &String| {
            path.is_empty() || keys.starts_with(&format!("{path}.")) || path.starts_with(&keys)
        };
        let is_for_others = matches!(release.document(), Install::Release { used_by_wrapper, .. } if used_by_wrapper.iter().any(is_wrappers));
        !setting.is_empty()
            && !release.new.mesh.is_chart_default(setting)
            && !is_for_others
            // `lost-on-upgrade` has these.
            && !lost.any(|(other, _)| other.origin.key == setting.origin.key)
            && (release.document().is_operator() || !self.others.is_used_by_any(setting))
    }
    /// The same for an IstioOperator.
    pub fn is_wasted_in_operator(&self, iop: &InstallChange, setting: &Node) -> bool {
        let (key, mesh) = (&setting.origin.key, &iop.new.mesh);
        let mut steps = key.keys().into_iter().skip(1);
        let step = |place: SchemaPath, key| {
            place
                .item()
                .filter(|_| place.under(key).is_none())
                .unwrap_or(place)
                .under(key)
        };
        // `unknown-field` has a key that the schema lacks.
        steps
            .try_fold(SchemaPath::of_spec(iop.version_of_names()), step)
            .is_some()
            && iop.plan.has_operator()
            && !key.has_key("unvalidatedValues")
            && !key
                .ancestors()
                .any(|key| iop.cluster.policy.reads_value(key))
            && !mesh.is_from_profile(setting)
            && self.is_wasted(iop, setting)
    }

    /// Runs a rule on each IstioOperator.
    pub fn each<'a, I: IntoIterator<Item = Finding>>(
        &'a self,
        check: impl Fn(&'a InstallChange) -> I,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (index, iop) in self.installs.iter().enumerate() {
            findings.extend(check(iop).into_iter().map(|finding| Finding {
                iop: Some(index),
                ..finding
            }));
        }
        findings
    }

    /// Runs a rule on each field in the plan of each IstioOperator.
    pub fn each_field(
        &self,
        check: impl Fn(&InstallChange, &WorkloadPlan, &FieldPlan) -> Option<Finding>,
    ) -> Vec<Finding> {
        let check = &check;
        self.each(|iop| {
            iop.plan
                .fields()
                .filter_map(move |(workload, field)| check(iop, workload, field))
        })
    }

    /// Whether this run is about the IstioOperator: an audit always is, and a change if it alters it.
    pub fn concerns(&self, iop: &InstallChange) -> bool {
        self.mode == Mode::Audit
            || !iop
                .parents
                .iter()
                .any(|parent| parent.document == iop.new.document)
    }
}

impl InstallChange {
    pub fn document(&self) -> &Install {
        &self.new.document
    }

    pub fn name(&self) -> Option<String> {
        qualified_name(self.document())
    }

    /// The version by which the names in this side are judged.
    pub fn version_of_names(&self) -> Option<MeshVersion> {
        let upgraded = self.upgrade.as_ref().map(|upgrade| upgrade.to);
        upgraded.or(self.own_version.map(|stated| stated.version))
    }

    /// Where to point for something about the whole IstioOperator.
    pub fn heading(&self) -> &Origin {
        &self
            .document()
            .get("kind")
            .unwrap_or(self.document())
            .origin
    }

    /// Whether the change gives what `part` picks a value that no parent has.
    pub fn edits<'a>(&'a self, part: impl Fn(&'a Model) -> Option<&'a Node>) -> bool {
        !self.parents.is_empty()
            && self
                .parents
                .iter()
                .all(|parent| part(parent) != part(&self.new))
    }

    /// The first place where the change edits `spec`, if it does.
    pub fn spec_edit(&self) -> Option<Origin> {
        if !self.edits(|model| model.document.get("spec")) {
            return None;
        }
        let old = self.parents.first()?.document.get("spec");
        Some(match self.document().get("spec") {
            Some(spec) => first_difference(old, spec),
            None => self.heading().clone(),
        })
    }

    /// The namespaces that an export of its workloads has to cover.
    pub fn namespaces(&self) -> Vec<String> {
        let workloads = self.plan.workloads.iter();
        let of_workloads = workloads.map(|workload| workload.id.namespace.as_str());
        let all: BTreeSet<&str> = of_workloads
            .chain(self.document().str_at("metadata.namespace"))
            .collect();
        all.into_iter().map(String::from).collect()
    }

    /// How to give a workload git's values at these leaves.
    pub fn manual_step(
        &self,
        id: &WorkloadId,
        plan: &FieldPlan,
        leaves: &[&LeafPlan],
    ) -> ManualStep {
        let live = self
            .cluster
            .snapshot
            .as_ref()
            .and_then(|snapshot| snapshot.workload(id));
        let old = self
            .parents
            .first()
            .and_then(|parent| parent.counterpart(id));
        let Some(wanted) = self.new.workload(id) else {
            return ManualStep::default();
        };
        let live = live.map(|live| &live.workload);
        ManualStep::of(wanted, live, old, plan.field, leaves)
    }

    /// The annotation as a line of YAML.
    pub fn annotation(&self, value: bool) -> String {
        let name = self.cluster.policy.annotation.as_deref();
        format!("{}: '{value}'", name.unwrap_or_default())
    }
}
