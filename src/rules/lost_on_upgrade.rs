use super::context::{InstallChange, RuleContext};
use crate::finding::Finding;
use crate::finding::wording::conflicts;
use crate::istio::upgrade::Loss;
use crate::istio::{Field, Mesh, MeshVersion};
use crate::kube::WorkloadId;
use crate::plan::{LeafPlan, Live, Upgrade, UpgradeOutcome};
use crate::yaml::Node;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let mut findings = Vec::new();
        let Some(Upgrade { to, settings, .. }) = iop.upgrade.as_ref().or(iop.bump.as_ref()) else {
            return findings;
        };
        for (setting, outcome) in settings {
            match outcome {
                UpgradeOutcome::Kept | UpgradeOutcome::KeptInWorkload { .. } => {}
                UpgradeOutcome::NotInWorkload(workload, field) => {
                    findings.extend(not_in_workload(iop, workload, *field, *to))
                }
                UpgradeOutcome::MayBeLost => findings.push(may_be_lost(setting, *to)),
                UpgradeOutcome::Lost(loss) => {
                    findings.extend(lost(&iop.new.mesh, setting, loss, *to))
                }
            }
        }
        findings
    })
}

fn not_in_workload(
    iop: &InstallChange,
    id: &WorkloadId,
    field: Field,
    to: MeshVersion,
) -> Option<Finding> {
    let (_, plan) = iop.plan.field(id, field)?;
    let differs = |leaf: &&LeafPlan| leaf.is_declared() && matches!(leaf.live, Live::Other(_));
    let leaves: Vec<&LeafPlan> = plan.leaves.iter().filter(differs).collect();
    let message = format!(
        "the upgrade to {to} keeps what {id} has, which differs from git: {}",
        conflicts(field, &leaves)
    );
    let finding =
        Finding::new(&leaves.first()?.at, message).label("lost, unless the workload gets it first");
    // Somebody may have set the cluster's value on purpose, as during an incident, and the upgrade keeps it.
    let finding = if leaves.iter().all(|leaf| leaf.is_never_applied) {
        finding.set_by_hand(
            "git's edit was never applied. Before the upgrade, give the workload that value",
            iop.manual_step(id, plan, &leaves),
        )
    } else {
        finding
        .help("the cluster's value may be a console edit. To keep it, write it into git with `iop-lint adopt` and the same snapshot;")
        .help("if git is right, change the workload before the upgrade")
    };
    Some(finding.planned(id, plan, &leaves))
}

fn may_be_lost(setting: &Node, to: MeshVersion) -> Finding {
    let message = format!("{} may be lost on the upgrade to {to}", setting.origin.key);
    about(setting, message)
        .label("not among what the vendor documents as kept")
        .help("the upgrade keeps what was enabled in the ASM console, which git cannot show. Enable this there first,")
        .help("or ask the vendor how to set it afterwards, when no IstioOperator is read")
}

fn lost(mesh: &Mesh, setting: &Node, loss: &Loss, to: MeshVersion) -> Option<Finding> {
    let report = |effect: String| {
        about(setting, format!("on {to}, {} {effect}", setting.origin.key))
            .label("the upgrade changes what this does")
    };
    Some(match loss {
        Loss::Unread { workload, winner: Some(winner) } => report(format!("no longer reaches {workload}, because of {}", winner.key))
            .related(winner, "this wins after the upgrade")
            .help("before the upgrade, keep only one of the two")
            .workload(workload),
        Loss::Unread { workload, winner: None } => report(format!("no longer reaches {workload}"))
            .help("before the upgrade, set it in the component's own entry: under `k8s`, or for a label under `label`")
            .workload(workload),
        Loss::Unused(unused) => super::shadowed_value::explained(mesh, unused, &format!("loses its effect on {to}"))?.label("the upgrade drops this"),
        Loss::NoSuchChoice => report("names something that is gone, so the installation fails".into())
            .help("before the upgrade, name one that the new version has, or set its values yourself"),
        Loss::Moved(namespace) => report(format!("is not read, so the workloads move to {namespace}"))
            .help("before the upgrade, give `spec.values.global.istioNamespace` the same namespace"),
        Loss::GatewayDropped(workload) => report(format!("replaces the profile's list, so {workload} is deleted"))
            .help(format!("before the upgrade, list it too:\n    - {{name: {}, enabled: true}}", workload.name))
            .workload(workload),
        Loss::TurnedOn(workload) => report(format!("is on unless it says otherwise, so {workload} is created"))
            .help("before the upgrade, give it `enabled: false`, or `enabled: true` if it is meant to run")
            .workload(workload),
        Loss::ScaledToZero(workload) => report(format!("is written although it is 0, so {workload} runs no pod"))
            .help("before the upgrade, remove it, or write the count that you want")
            .workload(workload),
    })
}

fn about(setting: &Node, message: String) -> Finding {
    Finding::new(&setting.origin, message).offending_value(setting)
}
