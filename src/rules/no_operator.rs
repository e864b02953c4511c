use super::context::{InstallChange, RuleContext};
use crate::finding::Finding;
use crate::plan::{NoOperatorReason, Reconciler};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(finding)
}

fn finding(iop: &InstallChange) -> Option<Finding> {
    let Reconciler::Absent(absence) = iop.plan.reconciler else {
        return None;
    };
    let version = iop.cluster.version?;
    let (cause, help) = match absence {
        NoOperatorReason::Vendor => (
            format!("ASM {version} has no operator"),
            "on that version, configure the mesh in the ASM console or on the workloads, and take this resource out of git",
        ),
        NoOperatorReason::Upstream => (
            format!("Istio {version} has no operator in the cluster"),
            "apply it with `istioctl install -f`, sync the output of `istioctl manifest generate` instead, or move to Istio's Helm charts with `iop-lint migrate`",
        ),
    };
    let verb = iop
        .upgrade
        .as_ref()
        .map_or("configures", |_| "will configure");
    let finding = match iop.spec_edit() {
        Some(edit) => {
            Finding::new(&edit, format!("this edit does nothing: {cause}")).always_reported()
        }
        None => {
            let message = format!("this IstioOperator {verb} nothing: {cause}");
            Finding::new(iop.heading(), message).doubtful()
        }
    };
    Some(
        finding
            .label("nothing reads it")
            .help(help)
            .rests_on_policy(absence == NoOperatorReason::Vendor),
    )
}
