//! `iop-lint adopt`: writes the cluster's key values into the IstioOperator, so that turning the
//! annotation on changes nothing in the cluster.

mod drafts;
mod target;
#[cfg(test)]
mod tests;

use super::Proposal;
use super::run::{Judged, Run};
use crate::error::{Error, Result};
use crate::files::TreePath;
use crate::finding::wording::{leaf_name, listed, value};
use crate::istio::Field;
use crate::kube::object::OPERATOR_KIND;
use crate::kube::{Iop, WorkloadId};
use crate::live::snapshot::export_command;
use crate::plan::{AnnotationState, LeafPlan, Live, Plan};
use crate::render::{Root, Unchecked};
use crate::rules::IopChange;
use crate::yaml::{Node, Style, diff, to_block};
use drafts::Drafts;
use target::{Adoption, Destination, differences};

pub fn propose(run: &Run, enforce: bool) -> Result<Proposal> {
    let (judged, summary) =
        run.judge(|_, result| (result.root, result.rendered.unchecked.clone(), result.iops))?;
    if summary.tally.operators > 0 && summary.snapshots() == 0 {
        let help = format!(
            "make one, and pass it with --live or `live:` in the config:\n    {} > live.yaml",
            export_command(&["istio-system"])
        );
        return Err(Error::new("adopt needs a snapshot of the cluster").help(help));
    }
    let mut proposal = Proposal::default();
    for Judged { session, roots } in judged {
        let (places, mut drafts) = (
            &session.analysis.places,
            Drafts::new(&session.comparison.new),
        );
        for (root, unchecked, iops) in &roots {
            for Unchecked { at, cause, .. } in unchecked {
                proposal.warnings.push(format!(
                    "{}: not adopted: {cause}",
                    places.shown(&TreePath::new(at.path()))
                ));
            }
            for (index, iop) in iops.iter().enumerate() {
                let (place, is_alone) = (session.analysis.describe(root), iops.len() == 1);
                Adopter {
                    root,
                    place,
                    index,
                    iop,
                    is_alone,
                    drafts: &mut drafts,
                    proposal: &mut proposal,
                }
                .run(enforce);
            }
        }
        proposal.rewrites.extend(drafts.into_rewrites(places)?);
    }
    Ok(proposal)
}

/// Adopts for one IstioOperator.
struct Adopter<'a, 'side> {
    root: &'a Root,
    /// How messages name the root.
    place: String,
    /// Among the IstioOperators of the root.
    index: usize,
    iop: &'a IopChange,
    is_alone: bool,
    drafts: &'a mut Drafts<'side>,
    proposal: &'a mut Proposal,
}

impl Adopter<'_, '_> {
    fn run(mut self, enforce: bool) {
        let iop = self.iop;
        if iop.site.snapshot.is_none() {
            return self.warn("nothing was adopted, since it has no snapshot");
        } else if !iop.plan.has_operator() {
            return self.warn("nothing was adopted, since no operator reads it on this version");
        }
        let adoption = Adoption { site: &iop.site };
        let (model, plan) = adoption.plan(iop.document());
        let mut is_complete = self.warn_of_unknowns(&plan);
        let (mut document, mut deferred) = (Node::clone(&model.document), Vec::new());
        for id in plan
            .workloads
            .iter()
            .map(|workload| &workload.id)
            .filter(|id| differences(&plan, id).next().is_some())
        {
            let desired = adoption
                .desire(&document, id, Destination::InPlace)
                .filter(|desired| self.spares_others(&document, desired, id));
            match desired.and_then(|desired| self.write(&desired)) {
                Some(written) => {
                    document = written;
                    let adopted = differences(&plan, id).map(|(field, leaf, live)| {
                        format!(
                            "{id} {}: {} -> {}",
                            leaf_name(field.field, &leaf.path),
                            value(leaf.after.as_ref()),
                            value(live)
                        )
                    });
                    self.proposal.changes.extend(adopted);
                }
                None => deferred.push(id),
            }
        }
        let mut patched = document.clone();

        for id in deferred {
            match adoption.desire(&patched, id, Destination::Own) {
                Some(desired) => patched = desired,
                None => {
                    is_complete = false;
                    self.warn(&format!(
                        "{id} was not adopted: no setting gives it the cluster's values"
                    ));
                }
            }
        }
        if enforce && iop.site.policy.annotation_state(&document) != AnnotationState::On {
            match &iop.site.policy.annotation {
                Some(annotation) if is_complete => {
                    self.enforce(annotation, &mut document, &mut patched)
                }
                None if is_complete => self.warn("the policy has no annotation to add"),
                _ => self.warn(
                    "the annotation was not added, since it could overwrite what was not adopted",
                ),
            }
        }
        self.print_patch(&document, &patched);
    }

    /// The annotation goes into the file only if all else did. Otherwise it would overwrite what is still in the patch.
    fn enforce(&mut self, annotation: &str, document: &mut Node, patched: &mut Node) {
        let is_all_written = diff::differences(document, patched).is_empty();
        let slot = patched.slot_at("metadata.annotations").slot(annotation);
        // A boolean has the same text, so it would pass for the string.
        let was_boolean = slot.text().as_deref() == Some("true");
        *slot = "true".into();
        slot.origin.style = Style::SingleQuoted;
        if was_boolean {
            self.warn("the annotation is an unquoted boolean; `iop-lint --fix` quotes it");
        } else if is_all_written && let Some(written) = self.write(patched) {
            (*document, *patched) = (written.clone(), written);
            self.proposal
                .changes
                .push(format!("{}: the annotation is now on", self.place));
        }
    }

    /// Returns whether the annotation may still go on, which only a stale snapshot forbids.
    fn warn_of_unknowns(&mut self, plan: &Plan) -> bool {
        if self.iop.staleness.is_some() {
            self.warn("the snapshot is stale, so newer console edits are not adopted");
        }
        let missing = listed(
            plan.workloads
                .iter()
                .filter(|workload| !workload.is_in_snapshot)
                .map(|workload| workload.id.to_string()),
            ", ",
        );
        if !missing.is_empty() {
            self.warn(&format!("the snapshot lacks {missing}"));
        }
        for (workload, field) in plan.fields().filter(|(workload, field)| {
            workload.is_in_snapshot && field.protection.is_tracked(field.field)
        }) {
            let is_placeholder = |leaf: &LeafPlan| {
                matches!(leaf.live, Live::Unknown)
                    && leaf.after.as_ref().is_some_and(|after| after.is_unknown())
            };
            if field.leaves.iter().any(is_placeholder) {
                self.warn(&format!(
                    "{} {} has a placeholder, which was left as it is",
                    workload.id, field.field
                ));
            }
        }
        self.iop.staleness.is_none()
    }

    /// A value under `values`, or behind an anchor, may feed other workloads too.
    fn spares_others(&self, current: &Node, desired: &Node, id: &WorkloadId) -> bool {
        let [current, desired] =
            [current, desired].map(|document| self.iop.site.model(&Iop::new(document.clone())));
        current.mesh.workloads.len() == desired.mesh.workloads.len()
            && current
                .mesh
                .workloads
                .iter()
                .filter(|workload| workload.id != *id)
                .all(|old| {
                    desired.workload(&old.id).is_some_and(|new| {
                        Field::ALL
                            .into_iter()
                            .all(|field| old.leaves(field) == new.leaves(field))
                    })
                })
    }

    fn write(&mut self, desired: &Node) -> Option<Node> {
        self.drafts
            .write(self.root, &self.iop.site, self.index, desired)
    }

    fn print_patch(&mut self, from: &Node, to: &Node) {
        let operations = Node::list(
            diff::differences(from, to)
                .iter()
                .map(|step| step.operation()),
        );
        if !operations.is_empty() {
            let mut target = Node::map([("kind", Node::from(OPERATOR_KIND))]);
            if !self.is_alone
                && let Some(name) = from.at("metadata.name")
            {
                *target.slot("name") = name.clone();
            }
            let body: String = to_block(&operations)
                .lines()
                .map(|line| format!("      {line}\n"))
                .collect();
            let place = self.place.escape_debug().to_string();
            self.proposal.patches +=
                &format!("# For {place}\npatches:\n  - target: {target}\n    patch: |-\n{body}");
            self.warn(
                "some values were printed as a patch, not written: \
                 their text feeds other roots or workloads too, or is generated",
            );
        }
    }

    fn warn(&mut self, text: &str) {
        self.proposal
            .warnings
            .push(format!("{}: {text}", self.place));
    }
}
