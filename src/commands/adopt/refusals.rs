//! Why `adopt` writes nothing at all.

use std::collections::HashMap;

use super::adopter::Adopter;
use super::draft::Draft;
use crate::analysis::{Analysis, Side};
use crate::error::{Error, Result};
use crate::finding::wording::brief;
use crate::kube::template::is_placeholder;
use crate::plan::Site;
use crate::render::RootId;
use crate::rules::IopChange;
use crate::yaml::diff;

/// The settings that tell one cluster's IstioOperator from another's.
const IDENTITY: [&str; 6] = [
    "spec.meshConfig.trustDomain",
    "spec.values.meshConfig.trustDomain",
    "spec.values.global.trustDomain",
    "spec.values.global.meshID",
    "spec.meshConfig.defaultConfig.meshId",
    "spec.values.global.multiCluster.clusterName",
];

pub fn check_snapshot_is_own(place: &str, iop: &IopChange) -> Result<()> {
    let Some(live) = iop.site.live_operator(iop.document()) else {
        return Ok(());
    };
    for path in IDENTITY {
        if let Some((ours, theirs)) = iop.document().at(path).zip(live.at(path))
            && !is_placeholder(ours)
            && ours.text() != theirs.text()
        {
            let cause = format!(
                "the snapshot seems to be of another cluster: {path} is {} in git and {} in the snapshot",
                brief(ours),
                brief(theirs)
            );
            return Err(Error::about(place, cause)
                .help("check the context that it was exported from, and `live` in the config"));
        }
    }
    Ok(())
}

pub fn check_policy_can_enforce(place: &str, iop: &IopChange) -> Result<()> {
    let Site {
        policy,
        policy_source,
        ..
    } = &iop.site;
    if policy.annotation.is_some() {
        return Ok(());
    }
    let cause = format!(
        "the operator already writes every field under the policy {} (from {})",
        policy.name,
        policy_source.name()
    );
    Err(Error::about(place, cause)
        .help("adopt without --enforce, or choose another policy with --policy"))
}

/// `reasons` each name their cluster.
pub fn refuse_to_enforce(reasons: &[String]) -> Result<()> {
    if reasons.is_empty() {
        return Ok(());
    }
    let cause = format!(
        "the annotation cannot safely go on, so nothing was written:\n  {}",
        reasons.join("\n  ")
    );
    Err(Error::new(cause)
        .help("mend that, name only the other clusters' paths, or adopt without --enforce"))
}

/// The last guard: every IstioOperator that is built from an edited file is what was meant, or what it was.
pub fn check_nothing_else_changes(
    analysis: &Analysis,
    original: &Side,
    draft: &Draft,
    adopters: &[Adopter],
) -> Result<()> {
    let meant: HashMap<(&RootId, usize), &Adopter> = adopters
        .iter()
        .map(|one| ((&one.root.id, one.index), one))
        .collect();
    let edited = draft.contents.keys().cloned().collect();
    for root in original
        .roots
        .all()
        .iter()
        .filter(|root| root.inputs.lie_in(&edited))
    {
        let before = original.render(root).iops;
        let after = draft
            .side
            .roots
            .get(&root.id)
            .map(|root| draft.side.render(root).iops)
            .unwrap_or_default();
        let is_as_meant = |index: usize| match meant.get(&(&root.id, index)) {
            Some(one) => diff::differences(
                after[index].as_merged(one.iop.site.is_rewritten()),
                &one.document,
            )
            .is_empty(),
            None => after[index].document == before[index].document,
        };
        if before.len() != after.len() || !(0..before.len()).all(is_as_meant) {
            let cause = "adopting for another cluster would change it too, so nothing was written";
            return Err(Error::about(analysis.describe(root), cause)
                .help("give each cluster a kustomization of its own"));
        }
    }
    Ok(())
}
