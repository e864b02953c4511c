//! All that a rule may look at: one root, as it renders and as it is planned.

use std::sync::Arc;
use std::time::Duration;

use super::Finding;
use crate::mesh::snapshot::{Snapshot, export_command};
use crate::mesh::{MeshVersion, Workload};
use crate::plan::{Model, Plan, Policy};
use crate::render::objects::qualified_name;
use crate::render::{Gap, Rendered, Root};
use crate::yaml::{Node, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Reports everything.
    Audit,
    /// Reports what a change brings.
    Change,
}

pub struct Scene<'a> {
    pub mode: Mode,
    pub root: &'a Root,
    pub rendered: &'a Rendered,
    pub subjects: Vec<Subject>,
    /// Manifests deployed beside the IstioOperators that may be the same workloads.
    pub neighbours: Vec<Workload>,
}

/// One IstioOperator.
pub struct Subject {
    pub new: Model,
    /// Empty in an audit of committed work, and for an IstioOperator that is new to the repository.
    pub parents: Vec<Model>,
    /// Why it has no parent, although the old side seems to have had it.
    pub old_gap: Option<Gap>,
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

impl Scene<'_> {
    /// Runs a rule on each IstioOperator.
    pub fn each<'a, I: IntoIterator<Item = Finding>>(
        &'a self,
        check: impl Fn(&'a Subject) -> I,
    ) -> Vec<Finding> {
        let of_one = |(index, subject)| {
            check(subject).into_iter().map(move |finding| Finding { subject: Some(index), ..finding })
        };
        self.subjects.iter().enumerate().flat_map(of_one).collect()
    }

    /// Whether this run is about the IstioOperator: an audit always is, and a change if it alters it.
    pub fn concerns(&self, subject: &Subject) -> bool {
        self.mode == Mode::Audit
            || !subject.parents.iter().any(|parent| parent.document == subject.new.document)
    }
}

impl Subject {
    pub fn document(&self) -> &Node {
        &self.new.document
    }

    pub fn name(&self) -> Option<String> {
        qualified_name(self.document())
    }

    /// Where to point for something about the whole IstioOperator.
    pub fn heading(&self) -> &Origin {
        &self.document().get("kind").unwrap_or(self.document()).origin
    }

    /// Whether the change gives what `part` picks a value that no parent has.
    pub fn edits<'a>(&'a self, part: impl Fn(&'a Model) -> Option<&'a Node>) -> bool {
        !self.parents.is_empty() && self.parents.iter().all(|parent| part(parent) != part(&self.new))
    }

    /// The command that exports its workloads.
    pub fn export_command(&self) -> String {
        let own = self.document().str_at("metadata.namespace");
        let mut namespaces: Vec<&str> =
            self.plan.workloads.iter().map(|one| one.id.namespace.as_str()).chain(own).collect();
        namespaces.sort_unstable();
        namespaces.dedup();
        export_command(&namespaces)
    }

    /// The annotation as a line of YAML.
    pub fn annotation(&self, value: bool) -> String {
        format!("{}: '{value}'", self.policy.annotation.as_deref().unwrap_or_default())
    }
}
