use super::context::{InstallChange, Mode, RuleContext};
use crate::finding::wording::listed;
use crate::finding::{Finding, ShellCommand};
use crate::istio::Field;
use crate::plan::Model;
use crate::policy::{AnnotationState, Protection};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| finding(context.mode, iop))
}

fn finding(mode: Mode, iop: &InstallChange) -> Option<Finding> {
    let is_on =
        |model: &Model| iop.cluster.policy.annotation_state(&model.document) == AnnotationState::On;
    // An IstioOperator that is new to the repository probably exists in the cluster already.
    let is_changed = mode == Mode::Change || !iop.parents.is_empty();
    if !is_changed || !iop.plan.has_operator() || !is_on(&iop.new) || iop.parents.iter().any(is_on)
    {
        return None;
    }
    let mut at_risk = Vec::new();
    for workload in &iop.plan.workloads {
        let is_key = |field| {
            iop.cluster
                .policy
                .protection(&workload.id, field, iop.cluster.version)
                == Protection::Key
        };
        let is_shown = workload.is_in_snapshot && iop.staleness.is_none();
        if Field::ALL.into_iter().any(is_key) && !workload.is_created && !is_shown {
            at_risk.push(workload.id.to_string());
        }
    }
    if at_risk.is_empty() {
        return None;
    }
    let names = listed(at_risk, ", ");
    let message =
        format!("the operator will overwrite any console edits to the key fields of {names}");
    let commands = [
        ShellCommand::Export {
            has_operator: true,
            namespaces: iop.namespaces(),
            file: "live.yaml".into(),
            is_trimmed: false,
        },
        ShellCommand::Lint(&["plan", "--live", "live.yaml"]),
        ShellCommand::Lint(&["adopt", "--live", "live.yaml"]),
    ];
    let finding = Finding::new(
        &iop.cluster.policy.annotation_of(iop.document())?.origin,
        message,
    )
    .label("turned on, and no fresh snapshot shows what it overwrites")
    .run(
        "see what will be overwritten, and write the cluster's values into git first:",
        commands,
    );
    Some(finding)
}
