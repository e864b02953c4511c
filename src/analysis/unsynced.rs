//! The part of an edit that Flux or Argo CD will not send to the cluster.

use super::side::{OldSide, Side};
use crate::files::{Amendments, CHART_NAME, Content};
use crate::install::Install;
use crate::render::{Hold, HoldReason, Root};
use crate::rules::InstallChange;
use crate::yaml::Dialect;

/// Notes in `change` what holds it back, and marks the leaves of its plan that this keeps as they are.
pub fn mark(change: &mut InstallChange, root: &Root, new: &Side, old: &OldSide) {
    let (Some(parent), after) = (change.parents.first(), &change.new.document) else {
        return;
    };
    if change
        .parents
        .iter()
        .any(|parent| parent.document == *after)
    {
        return;
    }
    let mut holds: Vec<Hold> = root
        .deployers
        .iter()
        .filter_map(|deployer| deployer.hold(&parent.document, after))
        .collect();
    holds.extend(stale_chart(after, root, new, old));
    // A suspension ends some day, so any other reason says more.
    let Some(hold) = holds
        .into_iter()
        .min_by_key(|hold| hold.reason == HoldReason::Suspended)
    else {
        return;
    };
    let sent = change
        .cluster
        .model(&after.with_document(hold.sent.clone()));
    change.plan.mark_unsynced(&sent);
    change.hold = Some(hold);
}

/// Renders the root again with the chart that Flux packed before (`internal/helm/chart/builder_local.go` in
/// fluxcd/source-controller). The HelmRelease's own values are not part of that.
fn stale_chart(install: &Install, root: &Root, new: &Side, old: &OldSide) -> Option<Hold> {
    let (release, before) = (
        root.releases.first()?,
        old.counterpart(&root.id)?.releases.first()?,
    );
    release
        .packaged_by
        .as_ref()
        .filter(|&spec| Some(spec) == before.packaged_by.as_ref())?;
    let chart_file = release.chart.folder.child(CHART_NAME);
    let version = |side: &Side| {
        side.workspace()
            .objects(&chart_file, Dialect::Kubectl)
            .next()?
            .get("version")
            .cloned()
    };
    let setting = version(new).filter(|now| Some(now) == version(&old.side).as_ref())?;

    let mut packed = Amendments::new();
    for path in &old.changed {
        if release.chart.inputs.has(path) || release.value_files().any(|file| file == path) {
            packed.insert(
                path.clone(),
                old.side
                    .files()
                    .read(path)
                    .ok()
                    .map(|bytes| Content::Bytes(bytes.into())),
            );
        }
    }
    if packed.is_empty() {
        return None;
    }
    let stale = new.amend(packed);
    let installs = stale.render(stale.roots.get(&root.id)?).installs;
    let sent = installs
        .iter()
        .find(|one| one.document.identity() == install.identity())?;
    Some(Hold {
        reason: HoldReason::ChartVersion,
        setting,
        sent: (*sent.document).clone(),
    })
}
