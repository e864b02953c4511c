use super::context::{InstallChange, RuleContext};
use crate::finding::Finding;
use crate::plan::{Pause, Reconciler, pause_of};
use crate::policy::PAUSE_ANNOTATION;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(finding)
}

fn finding(iop: &InstallChange) -> Option<Finding> {
    let Reconciler::Paused(pause) = iop.plan.reconciler else {
        return None;
    };
    let edit = iop.spec_edit()?;
    let finding = match pause {
        Pause::InGit => Finding::new(&pause_of(iop.document())?.origin, "the operator will apply none of this change: reconciling is paused")
            .label("the operator skips this resource"),
        Pause::InCluster => Finding::new(&edit, "the operator will apply none of this change: reconciling is paused in the cluster")
            .label("a sync leaves the pause, since git does not mention it"),
        Pause::ByRoutine => Finding::new(&edit, "the operator may apply none of this change: on this version, ASM's routine leaves reconciling paused")
            .label("a snapshot that has the IstioOperator would tell (--live)")
            .rests_on_policy(true)
            .doubtful(),
    };
    let unpaused = format!("\n    {PAUSE_ANNOTATION}: 'false'");
    Some(if iop.cluster.rests_paused() {
        finding
            .help(format!("follow the routine that the vendor documents. Put this under `metadata.annotations` in the same change:{unpaused}"))
            .help("wait until `kubectl get iop` shows HEALTHY, and then set it back to 'true'")
    } else if pause == Pause::InGit {
        finding.help(format!("remove `{PAUSE_ANNOTATION}` in the same change as the edit; removing it alone starts no reconcile"))
    } else {
        finding.help(format!("put this under `metadata.annotations` in the same change; on its own it starts no reconcile:{unpaused}"))
    })
}
