//! `iop-lint adopt`: writes the cluster's key values into the IstioOperator, so that turning the
//! annotation on changes nothing in the cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::target::{Adoption, Destination, differences};
use super::{Proposal, Rewrite};
use crate::error::{Error, Result};
use crate::finding::wording::{leaf_name, listed, value};
use crate::istio::Field;
use crate::kube::{Iop, WorkloadId};
use crate::live::snapshot::export_command;
use crate::plan::{AnnotationState, LeafPlan, Live, Model, Plan};
use crate::render::{Layout, Root, RootKind};
use crate::rules::IopChange;
use crate::run::{Run, Session};
use crate::source::Content;
use crate::yaml::{Node, Style, diff, to_block};

/// The edited files so far, by path.
type Drafts = BTreeMap<String, Arc<[u8]>>;

pub fn propose(run: &Run, enforce: bool) -> Result<Proposal> {
    let (cases, summary) = run
        .judge(|session, case| (session, case.root, case.context.rendered.gaps.clone(), case.context.iops))?;
    let mut proposal = Proposal::default();
    if summary.tally.operators > 0 && summary.snapshots == 0 {
        let help = format!(
            "make one, and pass it with --live or `live:` in the config:\n    {} > live.yaml",
            export_command(&["istio-system"])
        );
        return Err(Error::new("adopt needs a snapshot of the cluster").help(help));
    }
    for cases in cases.chunk_by(|a, b| std::ptr::eq(a.0, b.0)) {
        let (session, mut drafts) = (cases[0].0, Drafts::new());
        for (_, root, gaps, iops) in cases {
            proposal.warnings.extend(
                gaps.iter()
                    .map(|gap| format!("{}: not adopted: {}", session.shown(gap.at.path()), gap.cause)),
            );
            for (index, iop) in iops.iter().enumerate() {
                Adopter {
                    session,
                    root,
                    index,
                    iop,
                    is_alone: iops.len() == 1,
                    drafts: &mut drafts,
                    proposal: &mut proposal,
                }
                .run(enforce);
            }
        }
        for (path, new) in drafts {
            let old = session
                .workspace
                .files
                .source(&path)
                .map_err(|error| Error::about(session.shown(&path), error))?;
            proposal.rewrites.push(Rewrite::new(session, &old, new.to_vec()));
        }
    }
    Ok(proposal)
}

/// Adopts for one IstioOperator.
struct Adopter<'a> {
    session: &'a Session<'a>,
    root: &'a Root,
    index: usize,
    iop: &'a IopChange,
    is_alone: bool,
    drafts: &'a mut Drafts,
    proposal: &'a mut Proposal,
}

impl Adopter<'_> {
    fn run(mut self, enforce: bool) {
        let iop = self.iop;
        let Some(snapshot) = &iop.snapshot else {
            return self.warn("nothing was adopted, since it has no snapshot");
        };
        let adoption = Adoption { snapshot, policy: iop.policy, version: iop.version };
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
                    self.warn(&format!("{id} was not adopted: no setting gives it the cluster's values"));
                }
            }
        }
        if enforce && iop.policy.annotation_state(&document) != AnnotationState::On {
            match iop.policy.annotation.as_ref().filter(|_| is_complete) {
                Some(annotation) => self.enforce(annotation, &mut document, &mut patched),
                None if is_complete => self.warn("the policy has no annotation to add"),
                None => {
                    self.warn("the annotation was not added, since it could overwrite what was not adopted")
                }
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
        } else if let Some(written) = is_all_written.then(|| self.write(patched)).flatten() {
            (*document, *patched) = (written.clone(), written);
            self.proposal
                .changes
                .push(format!("{}: the annotation is now on", self.session.place(self.root)));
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
        for (workload, field) in plan
            .fields()
            .filter(|(workload, field)| workload.is_in_snapshot && field.protection.is_tracked(field.field))
        {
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
            [current, desired].map(|document| Model::new(&Iop::new(document.clone()), self.iop.version));
        current.mesh.workloads.len() == desired.mesh.workloads.len()
            && current.mesh.workloads.iter().filter(|workload| workload.id != *id).all(|old| {
                desired.workload(&old.id).is_some_and(|new| {
                    Field::ALL.into_iter().all(|field| old.leaves(field) == new.leaves(field))
                })
            })
    }

    /// Splices one step at a time, rendering the root again after each, until it gives `desired`.
    /// Returns the result, or leaves the drafts as they were.
    fn write(&mut self, desired: &Node) -> Option<Node> {
        let mut drafts = self.drafts.clone();
        let mut documents = self.render(&drafts)?;
        let others = |documents: &[Node]| {
            [documents.get(..self.index), documents.get(self.index + 1..)]
                .map(|part| part.map(<[Node]>::to_vec))
        };
        let untouched = others(&documents);
        for _ in 0..=diff::differences(documents.get(self.index)?, desired).len() {
            let current = documents.get(self.index)?;
            let Some(step) = diff::differences(current, desired).into_iter().next() else {
                (others(&documents) == untouched).then(|| *self.drafts = drafts)?;
                return Some(current.clone());
            };
            let splice = step.splice().filter(|splice| !self.is_shared(splice.source().path()))?;
            drafts.insert(splice.source().path().into(), splice.apply().into());
            documents = self.render(&drafts)?;
        }
        None
    }

    /// The root's IstioOperators with the drafts in place.
    fn render(&self, drafts: &Drafts) -> Option<Vec<Node>> {
        let amendments =
            drafts.iter().map(|(path, bytes)| (path.clone(), Some(Content::Bytes(Arc::clone(bytes)))));
        let workspace = self.session.amended(amendments.collect());
        // A root holds its own kustomization or Flux object, so an edit to that takes a new one.
        let layout = drafts.keys().any(|path| self.root.is_steered_by(path)).then(|| Layout::of(&workspace));
        let root = layout.as_ref().map_or(Some(self.root), |layout| layout.get(&self.root.id))?;
        Some(
            root.render(&workspace)
                .operators
                .into_iter()
                .map(|operator| Node::clone(&operator.document))
                .collect(),
        )
    }

    /// One cluster's values never go into a file that another root's IstioOperator is built from.
    fn is_shared(&self, path: &str) -> bool {
        let is_own_object =
            matches!(self.root.kind, RootKind::Flux | RootKind::Argo) && *self.root.id.file == *path;
        let mut others =
            self.session.layout.roots().iter().filter(|other| other.id != self.root.id && other.reads(path));
        let builds_on_it = |other: &Root| {
            let rendered = other.render(&self.session.workspace);
            !rendered.operators.is_empty() || !rendered.gaps.is_empty()
        };
        !is_own_object && others.any(builds_on_it)
    }

    fn print_patch(&mut self, from: &Node, to: &Node) {
        let operations = Node::list(diff::differences(from, to).iter().map(|step| step.operation()));
        if !operations.is_empty() {
            let name = from.at("metadata.name").filter(|_| !self.is_alone).map(|name| ("name", name.clone()));
            let target = Node::map([("kind", Node::from("IstioOperator"))].into_iter().chain(name));
            let body: String = to_block(&operations).lines().map(|line| format!("      {line}\n")).collect();
            let place = self.session.place(self.root).escape_debug().to_string();
            self.proposal.patches +=
                &format!("# For {place}\npatches:\n  - target: {target}\n    patch: |-\n{body}");
            self.warn(
                "some values were printed as a patch, not written: \
                 their text feeds other roots or workloads too, or is generated",
            );
        }
    }

    fn warn(&mut self, text: &str) {
        self.proposal.warnings.push(format!("{}: {text}", self.session.place(self.root)));
    }
}
