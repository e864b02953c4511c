use super::context::{InstallChange, Pruning, RuleContext};
use crate::finding::Finding;
use crate::finding::wording::listed;
use crate::istio::Mesh;
use crate::plan::{Pause, Reconciler};
use crate::policy::PAUSE_ANNOTATION;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    // Releases show that the mesh is meant to stay.
    let is_migration = context
        .successors
        .as_ref()
        .is_some_and(|successors| !successors.releases.is_empty());
    context.each(|iop| Some(finding(iop, context.pruning.as_ref()?)?.grave_if(is_migration)))
}

/// The finalizer in `operator/pkg/controller/istiocontrolplane/istiocontrolplane_controller.go` does the deleting.
fn finding(iop: &InstallChange, pruning: &Pruning) -> Option<Finding> {
    if !matches!(
        iop.plan.reconciler,
        Reconciler::Active | Reconciler::Paused(Pause::ByRoutine)
    ) {
        return None;
    }
    let ids = iop.plan.workloads.iter().map(|workload| &workload.id);
    let mut lost = listed(ids.map(ToString::to_string), ", ");
    if lost.is_empty() {
        lost = "all that it installed".into();
    }
    let message = format!(
        "{} will delete {} from the cluster, and the operator then deletes {lost}",
        pruning.tool,
        iop.name().unwrap_or_else(|| "this IstioOperator".into())
    );
    let mut finding = match &pruning.setting {
        Some(setting) => Finding::new(setting, message)
            .label("what is no longer built is deleted")
            .related(iop.heading(), "no longer built"),
        None => Finding::new(iop.heading(), message).label("the object that deploys it is deleted"),
    };
    // The key is the deployer's, and no place in the IstioOperator.
    finding.at.key = Default::default();
    if Mesh::revision(iop.document()).is_none() && installs_crds(iop) {
        finding = finding.help("it has no revision, so Istio's CRDs go too, and with them every Gateway, VirtualService and policy");
    }
    Some(finding
        .help(format!("to keep the mesh, first merge and sync a change that pauses the IstioOperator:\n    {PAUSE_ANNOTATION}: 'true'"))
        .help("if the mesh is meant to go, say so with `# iop-lint: accept <reason>` on the line that turns pruning on"))
}

/// Every profile but `empty` has the component `base`.
fn installs_crds(iop: &InstallChange) -> bool {
    match iop.document().text_at("spec.components.base.enabled") {
        Some(switch) => switch != "false",
        None => iop.document().str_at("spec.profile") != Some("empty"),
    }
}
