//! Why `adopt` writes nothing at all.

use std::collections::HashMap;
use std::sync::Arc;

use super::adopter::Adopter;
use crate::analysis::{Analysis, Side};
use crate::edit::{self, Draft, InstallEdit, Refusal};
use crate::error::{Error, Result};
use crate::finding::wording::brief;
use crate::kube::template::is_placeholder;
use crate::plan::{ClusterContext, Live};
use crate::render::RootId;
use crate::rules::InstallChange;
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

pub fn check_snapshot_is_own(place: &str, iop: &InstallChange) -> Result<()> {
    let Some(live) = iop.cluster.live_operator(iop.document()) else {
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

pub fn check_policy_can_enforce(place: &str, iop: &InstallChange) -> Result<()> {
    let ClusterContext {
        policy,
        policy_source,
        ..
    } = &iop.cluster;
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
        .help("fix that, name only the other clusters' paths, or adopt without --enforce"))
}

/// Every IstioOperator has to become what its adopter meant, and all else has to stay.
pub fn check_nothing_else_changes(
    analysis: &Analysis,
    original: &Arc<Side>,
    draft: &Draft,
    adopters: &[Adopter],
) -> Result<()> {
    let meant: HashMap<(&RootId, usize), &Adopter> = adopters
        .iter()
        .map(|one| ((&one.root.id, one.index), one))
        .collect();
    let is_as_meant = |edit: InstallEdit| {
        let Some(adopter) = meant.get(&(&edit.root.id, edit.index)) else {
            return edit.after.document == edit.before.document;
        };
        let is_rewritten = adopter.iop.cluster.is_rewritten();
        let after = edit.after.document.as_merged(is_rewritten);
        diff::differences(&after, &adopter.document).is_empty()
    };
    edit::check(analysis, original, draft, is_as_meant).map_err(|Refusal { root, cause }| {
        Error::about(root, format!("nothing was written, because {cause}"))
            .help("give the IstioOperator values of its own, or write the cluster's values by hand; `iop-lint plan` lists them")
    })
}

/// `--console-only` tells a console edit from an edit that was never applied by git's history.
pub fn check_history_is_whole(place: &str, iop: &InstallChange) -> Result<()> {
    let tracked = iop.plan.tracked_fields();
    let mut leaves = tracked.flat_map(|(_, field)| &field.leaves);
    if iop.has_whole_history
        || !leaves.any(|leaf| {
            matches!(leaf.live, Live::Other(_)) && leaf.may_be_from_git() && !leaf.is_never_applied
        })
    {
        return Ok(());
    }
    Err(Error::about(place, "--console-only needs git's whole history, to tell console edits from edits that were never applied")
        .help("in a shallow clone, run `git fetch --unshallow`; in CI, check out with `fetch-depth: 0`"))
}
