use super::context::{InstallChange, RuleContext};
use crate::finding::{Finding, OffendingValue};
use crate::plan::first_difference;
use crate::render::HoldReason;
use crate::yaml::Node;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(finding)
}

fn finding(install: &InstallChange) -> Option<Finding> {
    let (hold, new) = (install.hold.as_ref()?, install.document());
    // A change that only puts a hold in place has nothing to lose.
    let policy = install.cluster.policy;
    let parts = [
        (hold.sent.get("spec"), new.get("spec")),
        (policy.annotation_of(&hold.sent), policy.annotation_of(new)),
    ];
    let (sent, wanted) = parts.into_iter().find(|(sent, wanted)| sent != wanted)?;
    let at = wanted.map_or_else(
        || install.heading().clone(),
        |wanted| first_difference(sent, wanted),
    );

    let (message, label, help) = match hold.reason {
        HoldReason::IgnoredDifference => (
            "Argo CD will not sync this edit: it ignores differences in this field",
            "ignored here, with RespectIgnoreDifferences",
            "take the field out of `ignoreDifferences`, or make the change in the cluster too",
        ),
        HoldReason::MaybeIgnored => (
            "Argo CD may not sync this edit: it ignores differences in some fields",
            "this expression was not evaluated",
            "check that the expression leaves this field out, or write it as a JSON pointer",
        ),
        HoldReason::Marked => (
            "Flux will not sync this edit: the resource is marked to be left alone",
            "marked here",
            "remove that annotation or label, in the cluster too",
        ),
        HoldReason::ChartVersion => (
            "Flux will not sync this edit: the chart's version has not changed",
            "Flux packs the chart again only when this changes",
            "raise the chart's `version`, or give the HelmRelease `spec.chart.spec.reconcileStrategy: Revision`",
        ),
        HoldReason::Suspended => (
            "Flux will not sync this edit while it is suspended",
            "suspended here",
            "remove `suspend` when the edit is meant to go out",
        ),
    };
    let mut finding = Finding::new(&at, message)
        .label("stays in git")
        .related(&hold.setting.origin, label)
        .help(help);
    finding.is_doubtful = matches!(
        hold.reason,
        HoldReason::MaybeIgnored | HoldReason::Suspended
    );
    let edited = install
        .new
        .node(&at.key)
        .filter(|node| !node.is_collection());
    finding.after = edited.cloned();
    Some(
        finding
            .offending(OffendingValue::value(edited.unwrap_or(&Node::default())))
            .always_reported(),
    )
}
