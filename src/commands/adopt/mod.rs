//! `iop-lint adopt`: writes the cluster's key values into git, so that turning the annotation on changes
//! nothing in the cluster.

mod adopter;
mod goal;
mod own_patch;
mod ownership;
mod positions;
mod refusals;
mod target;
#[cfg(test)]
mod tests;
mod trial;
mod values;

use super::Proposal;
use super::proposal::Rewrite;
use super::run::{Judged, Run};
use super::session::Session;
use crate::analysis::Tracing;
use crate::edit::Draft;
use crate::error::{Error, Result};
use crate::files::TreePath;
use crate::live::snapshot::export_command;
use crate::render::{Root, Unchecked};
use crate::rules::InstallChange;
use crate::yaml::Node;
use adopter::Adopter;
use goal::{AdoptionGoal, Method};
use ownership::Ownership;

pub use goal::Options;

type PlannedRoot<'a> = (&'a Root, Vec<Unchecked>, Vec<InstallChange>);

pub fn propose(run: &Run, options: Options) -> Result<Proposal> {
    let tracing = if options.console_only {
        Tracing::AllDrift
    } else {
        Tracing::ForFindings
    };
    let (judged, summary) = run.judge(tracing, |_, result| {
        (
            result.root,
            result.rendered.unchecked.clone(),
            result.installs,
        )
    })?;
    if summary.counts.operators > 0 && summary.snapshots() == 0 {
        let help = format!(
            "make one, and pass it with --live or `live:` in the config:\n    {} > live.yaml",
            export_command(&["istio-system"], true)
        );
        return Err(Error::new("adopt needs a snapshot of the cluster").help(help));
    }
    let mut proposal = Proposal::default();
    for Judged {
        session,
        roots,
        loose,
    } in judged
    {
        let ownership = Ownership::of(&session.analysis, &session.comparison.new);
        let mut fleet = Fleet {
            session,
            options,
            ownership,
            draft: Draft::of(&session.comparison.new),
            adopters: Vec::new(),
            skipped: Vec::new(),
        };
        for gap in loose.values().flat_map(|findings| &findings.gaps) {
            fleet.skipped.push(format!(
                "{}: not adopted: {}",
                gap.path, gap.finding.message
            ));
        }
        for root in &roots {
            fleet.add(root)?;
        }
        fleet.adopt(summary.counts.operators > 1, &mut proposal)?;
    }
    Ok(proposal)
}

/// The IstioOperators of one tree.
struct Fleet<'a> {
    session: &'a Session,
    options: Options,
    ownership: Ownership,
    draft: Draft,
    adopters: Vec<Adopter<'a>>,
    /// Why nothing is adopted for the others.
    skipped: Vec<String>,
}

impl<'a> Fleet<'a> {
    fn add(&mut self, (root, unchecked, installs): &'a PlannedRoot) -> Result<()> {
        let analysis = &self.session.analysis;
        for Unchecked { at, cause, .. } in unchecked {
            self.skipped.push(format!(
                "{}: not adopted: {cause}",
                analysis.places.shown(&TreePath::new(at.path()))
            ));
        }
        let place = analysis.describe_cluster(root);
        for (index, iop) in installs.iter().enumerate() {
            if !iop.document().is_operator() {
                self.skipped.push(format!(
                    "{place}: nothing was adopted, since `adopt` edits only IstioOperators"
                ));
            } else if iop.cluster.snapshot.is_none() {
                self.skipped.push(format!(
                    "{place}: nothing was adopted, since it has no snapshot"
                ));
            } else if !iop.plan.has_operator() {
                self.skipped.push(format!(
                    "{place}: nothing was adopted, since no operator reads it on this version"
                ));
            } else {
                if self.options.enforce {
                    refusals::check_policy_can_enforce(&place, iop)?;
                }
                if self.options.console_only {
                    refusals::check_history_is_whole(&place, iop)?;
                }
                refusals::check_snapshot_is_own(&place, iop)?;
                let (place, options) = (place.clone(), self.options);
                let adopter = Adopter::new(root, place, index, iop, options, &self.ownership);
                self.adopters.push(adopter);
            }
        }
        Ok(())
    }

    fn adopt(mut self, names_clusters: bool, proposal: &mut Proposal) -> Result<()> {
        let own_places = if self.options.patch {
            &[Method::Values, Method::OwnPatch][..]
        } else {
            &[]
        };
        while self.round(Adopter::goal_in_place, Adopter::settle_in_place) {}
        for &method in own_places {
            self.round(
                |adopter| adopter.goal_deferred(method),
                Adopter::settle_deferred,
            );
        }
        let without_annotation = self.draft.contents.clone();
        if self.options.enforce {
            refusals::refuse_to_enforce(&self.obstacles())?;
            for &method in [Method::InPlace].iter().chain(own_places) {
                self.round(
                    |adopter| adopter.goal_annotation(method),
                    Adopter::settle_annotation,
                );
            }
            let adopters = self.adopters.iter();
            let left = adopters.filter(|adopter| !adopter.is_enforced());
            refusals::refuse_to_enforce(
                &left
                    .map(|adopter| self.why_not_annotated(adopter))
                    .collect::<Vec<_>>(),
            )?;
        }
        let (analysis, original) = (&self.session.analysis, &self.session.comparison.new);
        refusals::check_nothing_else_changes(analysis, original, &self.draft, &self.adopters)?;

        for (path, new) in &self.draft.contents {
            let old = original
                .files()
                .source(path)
                .map_err(|error| Error::about(analysis.places.shown(path), error))?;
            let interim = without_annotation
                .get(path)
                .map_or(old.bytes(), |bytes| bytes);
            proposal.rewrites.push(
                Rewrite::new(&analysis.places, &old, new.to_vec()).by_way_of(interim.to_vec()),
            );
        }
        proposal.warnings.append(&mut self.skipped);
        let is_alone: Vec<bool> = self
            .adopters
            .chunk_by(|one, other| one.root.id == other.root.id)
            .flat_map(|of_root| vec![of_root.len() == 1; of_root.len()])
            .collect();
        for (adopter, is_alone) in self.adopters.into_iter().zip(is_alone) {
            let prefix = if names_clusters {
                format!("{}: ", adopter.place)
            } else {
                String::new()
            };
            adopter.report(&prefix, is_alone, proposal);
        }
        Ok(())
    }

    /// Tries one goal of each IstioOperator that has one. Returns whether any had.
    fn round(
        &mut self,
        goal: impl Fn(&mut Adopter<'a>) -> Option<AdoptionGoal<'a>>,
        settle: fn(&mut Adopter<'a>, Option<Node>),
    ) -> bool {
        let (mut owners, mut goals) = (Vec::new(), Vec::new());
        for adopter in &mut self.adopters {
            if let Some(goal) = goal(adopter) {
                goals.push(goal);
                owners.push(adopter);
            }
        }
        for (adopter, written) in
            owners
                .into_iter()
                .zip(trial::grant(&mut self.draft, &self.ownership, &goals))
        {
            settle(adopter, written);
        }
        !goals.is_empty()
    }

    /// What the annotation could overwrite, where it is not on yet.
    fn obstacles(&self) -> Vec<String> {
        let mut obstacles = self.skipped.clone();
        let adopters = self.adopters.iter();
        for adopter in adopters.filter(|adopter| !adopter.is_enforced()) {
            obstacles.extend(
                adopter
                    .obstacles
                    .iter()
                    .map(|text| format!("{}: {text}", adopter.place)),
            );
            if adopter.has_deferred() {
                obstacles.push(format!(
                    "{}: some of the cluster's values {}",
                    adopter.place,
                    self.why_not_written()
                ));
            }
        }
        obstacles
    }

    fn why_not_annotated(&self, adopter: &Adopter) -> String {
        let policy = adopter.iop.cluster.policy;
        let cause = match policy.annotation_of(&adopter.document).and_then(Node::text) {
            Some(text) if text == "true" => {
                "the annotation is an unquoted boolean; `iop-lint --fix` quotes it".into()
            }
            _ => format!("the annotation {}", self.why_not_written()),
        };
        format!("{}: {cause}", adopter.place)
    }

    fn why_not_written(&self) -> &'static str {
        if self.options.patch {
            "could not be written, since it has no kustomization, Flux or Argo CD object, layer or values of its own that can take that"
        } else {
            "would have to go into text that is shared, generated or encrypted; --patch writes a patch for this cluster alone"
        }
    }
}
