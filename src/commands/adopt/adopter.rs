//! Adopting for one IstioOperator: what to try next, and what came of it.

use std::collections::HashSet;

use super::goal::Options;
use super::goal::{AdoptionGoal, Method};
use super::own_patch::add_operations;
use super::ownership::Ownership;
use super::target::{Adoption, Destination};
use crate::commands::Proposal;
use crate::files::TreePath;
use crate::finding::wording::{conflicts, leaf_name, listed, values};
use crate::install::{Install, OPERATOR_KIND};
use crate::istio::Field;
use crate::kube::WorkloadId;
use crate::plan::{FieldPlan, LeafPlan, Live, Outcome, Plan};
use crate::policy::AnnotationState;
use crate::render::Root;
use crate::rules::InstallChange;
use crate::secret;
use crate::yaml::{Node, Style, to_block};

/// The progress of `adopt` on one IstioOperator.
pub struct Adopter<'a> {
    pub root: &'a Root,
    /// How messages name the cluster.
    pub place: String,
    /// Among the IstioOperators of the root.
    pub index: usize,
    pub iop: &'a InstallChange,
    adoption: Adoption<'a>,
    /// Against the snapshot, before anything was written.
    plan: Plan,
    /// As the drafts give it.
    pub document: Node,
    /// The groups of workloads that are yet to be tried in place.
    untried: Vec<Vec<WorkloadId>>,
    /// The workloads whose values could not be written in place.
    deferred: HashSet<WorkloadId>,
    /// The workloads that are being tried, and those that have been written.
    trying: Vec<WorkloadId>,
    adopted: HashSet<WorkloadId>,
    /// What the annotation could overwrite, as reasons not to turn it on.
    pub obstacles: Vec<String>,
}

impl<'a> Adopter<'a> {
    /// The IstioOperator has a snapshot and an operator.
    pub fn new(
        root: &'a Root,
        place: String,
        index: usize,
        iop: &'a InstallChange,
        options: Options,
        ownership: &Ownership,
    ) -> Self {
        let never_applied = never_applied(&iop.plan).filter(|_| options.console_only);
        let kept = never_applied
            .map(|(id, field, leaf)| (id.clone(), field.field, leaf.path.clone()))
            .collect();
        let adoption = Adoption {
            cluster: &iop.cluster,
            kept,
        };
        let (model, plan) = adoption.plan(iop.document());
        let (mut own, mut deferred) = (Vec::new(), HashSet::new());
        for workload in &plan.workloads {
            let differences = adoption.differences(workload);
            let is_shared =
                |leaf: &LeafPlan| {
                    leaf.is_declared()
                        && leaf.at.span.as_ref().is_some_and(|span| {
                            !ownership.is_own(root, &TreePath::new(span.path()))
                        })
                };
            if differences.iter().any(|(_, leaf, _)| is_shared(leaf)) {
                deferred.insert(workload.id.clone());
            } else if !differences.is_empty() {
                own.push(workload.id.clone());
            }
        }
        Self {
            obstacles: unknowns(iop, &plan),
            document: Node::clone(&model.document),
            untried: Vec::from_iter(Some(own).filter(|own| !own.is_empty())),
            trying: Vec::new(),
            adopted: HashSet::new(),
            root,
            place,
            index,
            iop,
            adoption,
            plan,
            deferred,
        }
    }

    /// The next group of workloads to write in place, if any is left.
    pub fn goal_in_place(&mut self) -> Option<AdoptionGoal<'a>> {
        while let Some(group) = self.untried.pop() {
            let ids = group.iter().cloned().collect();
            let (desired, unmet) = self
                .adoption
                .desire(&self.document, &ids, Destination::InPlace);
            self.trying = group;
            if unmet.is_empty() && self.spares_others(&desired, &ids) {
                return Some(self.goal(desired, Method::InPlace));
            }
            self.settle_in_place(None);
        }
        None
    }

    /// A group that cannot be written is halved, until the workloads at fault are found.
    pub fn settle_in_place(&mut self, written: Option<Node>) {
        let mut group = std::mem::take(&mut self.trying);
        match written {
            Some(document) => {
                self.document = document;
                self.adopted.extend(group);
            }
            None if group.len() > 1 => {
                let second = group.split_off(group.len() / 2);
                self.untried.extend([second, group]);
            }
            None => self.deferred.extend(group),
        }
    }

    /// The IstioOperator with the deferred values, each under its workload's own component.
    fn with_deferred(&mut self) -> Option<Node> {
        while !self.deferred.is_empty() {
            let (desired, unmet) =
                self.adoption
                    .desire(&self.document, &self.deferred, Destination::Own);
            if unmet.is_empty() {
                return Some(desired);
            }
            let workloads = self.plan.workloads.iter();
            for workload in workloads.filter(|workload| unmet.contains(&workload.id)) {
                self.obstacles.push(format!(
                    "{} was not adopted: no setting gives it the cluster's values",
                    workload.id
                ));
            }
            self.deferred.retain(|id| !unmet.contains(id));
        }
        None
    }

    pub fn goal_deferred(&mut self, method: Method) -> Option<AdoptionGoal<'a>> {
        let desired = self.with_deferred()?;
        Some(self.goal(desired, method))
    }

    pub fn settle_deferred(&mut self, written: Option<Node>) {
        if let Some(document) = written {
            self.document = document;
            self.adopted.extend(self.deferred.drain());
        }
    }

    pub fn has_deferred(&self) -> bool {
        !self.deferred.is_empty()
    }

    pub fn is_enforced(&self) -> bool {
        self.iop.cluster.policy.annotation_state(&self.document) == AnnotationState::On
    }

    pub fn goal_annotation(&mut self, method: Method) -> Option<AdoptionGoal<'a>> {
        let policy = self.iop.cluster.policy;
        let annotation = policy.annotation.as_ref().filter(|_| !self.is_enforced())?;
        let mut desired = self.document.clone();
        let slot = desired.slot_at("metadata.annotations").slot(annotation);
        *slot = "true".into();
        slot.origin.style = Style::SingleQuoted;
        Some(self.goal(desired, method))
    }

    pub fn settle_annotation(&mut self, written: Option<Node>) {
        self.document = written.unwrap_or_else(|| self.document.clone());
    }

    fn goal(&self, desired: Node, method: Method) -> AdoptionGoal<'a> {
        AdoptionGoal {
            root: self.root,
            index: self.index,
            cluster: &self.iop.cluster,
            desired,
            method,
        }
    }

    /// A value under `values`, or behind an anchor, may feed other workloads too.
    fn spares_others(&self, desired: &Node, ids: &HashSet<WorkloadId>) -> bool {
        let [current, desired] = [&self.document, desired]
            .map(|document| self.iop.cluster.model(&Install::operator(document.clone())));
        let workloads = current.mesh.workloads.iter();
        let mut others = workloads.filter(|workload| !ids.contains(&workload.id));
        current.mesh.workloads.len() == desired.mesh.workloads.len()
            && others.all(|old| {
                desired.workload(&old.id).is_some_and(|new| {
                    Field::ALL
                        .into_iter()
                        .all(|field| old.leaves(field) == new.leaves(field))
                })
            })
    }

    /// `prefix` names the cluster, where there are several.
    pub fn report(mut self, prefix: &str, is_alone: bool, proposal: &mut Proposal) {
        for workload in self
            .plan
            .workloads
            .iter()
            .filter(|workload| self.adopted.contains(&workload.id))
        {
            for (field, leaf, live) in self.adoption.differences(workload) {
                let [old, new] = values([leaf.after.as_ref(), live]);
                proposal.changes.push(format!(
                    "{prefix}{} {}: {old} -> {new}",
                    workload.id,
                    leaf_name(field.field, &leaf.path)
                ));
            }
        }
        let policy = self.iop.cluster.policy;
        if self.is_enforced() && policy.annotation_state(self.iop.document()) != AnnotationState::On
        {
            proposal
                .changes
                .push(format!("{}: the annotation, as 'true'", self.place));
        }
        for (id, field, leaf) in
            never_applied(&self.iop.plan).filter(|_| !self.adoption.kept.is_empty())
        {
            let [live, wanted] = values([leaf.live_value(), leaf.after.as_ref()]);
            let when = if self.is_enforced() || !self.iop.cluster.policy.has_key_fields() {
                "will now roll out"
            } else {
                "will roll out once the annotation is on"
            };
            proposal.notes.push(format!(
                "{prefix}{id} {}: {live} -> {wanted} was never applied, and {when}",
                leaf_name(field.field, &leaf.path)
            ));
        }
        for (workload, field) in self.plan.fields().filter(|(_, field)| !field.is_tracked()) {
            let leaves = field.leaves_that(Outcome::Overwrites);
            if !leaves.is_empty() {
                proposal.warnings.push(format!(
            "{prefix}{} will lose a {} that is not in a key field, and so was not adopted: {}",
            workload.id,
            self.iop.cluster.policy.manual_edit,
            conflicts(field.field, &leaves)
        ));
            }
        }
        if let Some(desired) = self.with_deferred() {
            proposal.patches += &secret::shown(&self.printed_patch(&desired, is_alone));
            self.obstacles.push(
                "some values were printed as a patch, not written: their text feeds other clusters or workloads too, \
                 or is generated or encrypted; --patch writes them for this cluster alone, where it has a place for that"
                    .into(),
            );
        }
        proposal.warnings.extend(
            self.obstacles
                .iter()
                .map(|text| format!("{}: {text}", self.place)),
        );
    }

    fn printed_patch(&self, desired: &Node, is_alone: bool) -> String {
        let mut target = Node::map([("kind", Node::from(OPERATOR_KIND))]);
        if !is_alone && let Some(name) = self.document.at("metadata.name") {
            *target.slot("name") = name.clone();
        }
        let mut operations = Vec::new();
        add_operations(&mut operations, &self.document, desired);
        let body: String = to_block(&Node::list(operations))
            .lines()
            .map(|line| format!("      {line}\n"))
            .collect();
        format!(
            "# For {}\npatches:\n  - target: {target}\n    patch: |-\n{body}",
            self.place.escape_debug()
        )
    }
}

fn never_applied(plan: &Plan) -> impl Iterator<Item = (&WorkloadId, &FieldPlan, &LeafPlan)> {
    let tracked = plan.tracked_fields();
    let leaves = tracked.flat_map(|(workload, field)| {
        field
            .leaves
            .iter()
            .map(move |leaf| (&workload.id, field, leaf))
    });
    leaves.filter(|(_, _, leaf)| leaf.is_never_applied)
}

/// What the snapshot cannot tell.
fn unknowns(iop: &InstallChange, plan: &Plan) -> Vec<String> {
    let mut unknowns = Vec::new();
    if iop.staleness.is_some() {
        unknowns.push(format!(
            "the snapshot is stale, so newer {}s are not adopted",
            iop.cluster.policy.manual_edit
        ));
    }
    let workloads = plan.workloads.iter();
    let missing = workloads.filter(|workload| !workload.is_in_snapshot);
    let missing = listed(missing.map(|workload| workload.id.to_string()), ", ");
    if !missing.is_empty() {
        unknowns.push(format!("the snapshot lacks {missing}"));
    }
    let is_placeholder = |leaf: &LeafPlan| {
        matches!(leaf.live, Live::Unknown)
            && leaf.after.as_ref().is_some_and(|after| after.is_unknown())
    };
    for (workload, field) in plan.fields() {
        for leaf in &field.leaves {
            if leaf.is_secret() && matches!(leaf.live, Live::Other(_)) && field.is_tracked() {
                let name = leaf_name(field.field, &leaf.path);
                unknowns.push(format!(
                    "{} {name} was not adopted, since the cluster's value is secret",
                    workload.id
                ));
            }
        }
        if workload.is_in_snapshot && field.is_tracked() && field.leaves.iter().any(is_placeholder)
        {
            unknowns.push(format!(
                "{} {} has a placeholder, which was left as it is",
                workload.id, field.field
            ));
        }
    }
    unknowns
}
