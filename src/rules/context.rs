//! All that a rule may look at: one root, as it renders and as it is planned.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::Finding;
use crate::istio::{MeshVersion, Workload};
use crate::kube::Iop;
use crate::kube::object::qualified_name;
use crate::live::snapshot::Snapshot;
use crate::plan::{FieldPlan, Model, Plan, Policy, WorkloadPlan};
use crate::render::{Rendered, Root, Unchecked};
use crate::yaml::{Node, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Reports everything.
    Audit,
    /// Reports what a change brings.
    Change,
}

pub struct RuleContext<'a> {
    pub mode: Mode,
    pub root: &'a Root,
    pub rendered: &'a Rendered,
    pub iops: Vec<IopChange>,
    /// Manifests deployed beside the IstioOperators that may be the same workloads.
    pub neighbours: Vec<Workload>,
}

/// One IstioOperator on each side of a change, and what that does to its workloads.
pub struct IopChange {
    pub new: Model,
    /// Empty in an audit of committed work, and for an IstioOperator that is new to the repository.
    pub parents: Vec<Model>,
    /// Why it has no parent, although the old side seems to have had it.
    pub old_side_unchecked: Option<Unchecked>,
    pub plan: Plan,
    pub policy: &'static Policy,
    /// The version that it is modelled with: on either side, the new side's.
    pub version: Option<MeshVersion>,
    /// This side's own version, by which names are judged.
    pub own_version: Option<MeshVersion>,
    pub snapshot: Option<Arc<Snapshot>>,
    /// The snapshot's age and the most that is allowed, if it is too old.
    pub staleness: Option<(Duration, Duration)>,
}

impl RuleContext<'_> {
    /// Runs a rule on each IstioOperator.
    pub fn each<'a, I: IntoIterator<Item = Finding>>(
        &'a self,
        check: impl Fn(&'a IopChange) -> I,
    ) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (index, iop) in self.iops.iter().enumerate() {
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
        check: impl Fn(&IopChange, &WorkloadPlan, &FieldPlan) -> Option<Finding>,
    ) -> Vec<Finding> {
        let check = &check;
        self.each(|iop| {
            iop.plan
                .fields()
                .filter_map(move |(workload, field)| check(iop, workload, field))
        })
    }

    /// Whether this run is about the IstioOperator: an audit always is, and a change if it alters it.
    pub fn concerns(&self, iop: &IopChange) -> bool {
        self.mode == Mode::Audit
            || !iop
                .parents
                .iter()
                .any(|parent| parent.document == iop.new.document)
    }
}

impl IopChange {
    pub fn document(&self) -> &Iop {
        &self.new.document
    }

    pub fn name(&self) -> Option<String> {
        qualified_name(self.document())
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

    /// The namespaces that an export of its workloads has to cover.
    pub fn namespaces(&self) -> Vec<String> {
        let of_workloads = self
            .plan
            .workloads
            .iter()
            .map(|workload| workload.id.namespace.as_str());
        let all: BTreeSet<&str> = of_workloads
            .chain(self.document().str_at("metadata.namespace"))
            .collect();
        all.into_iter().map(String::from).collect()
    }

    /// The annotation as a line of YAML.
    pub fn annotation(&self, value: bool) -> String {
        format!(
            "{}: '{value}'",
            self.policy.annotation.as_deref().unwrap_or_default()
        )
    }
}
