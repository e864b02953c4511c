use crate::finding::Offending;
use crate::istio::{Field, Workload};
use crate::kube::WorkloadKind;
use crate::kube::template::is_truthy;
use crate::rules::{Finding, IopChange, RuleContext};
use crate::yaml::Node;

const REFUSED: &str = "the API server refuses the result";

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        iop.new.mesh.workloads.iter().flat_map(move |workload| {
            let on_daemon_set = [Field::Replicas, Field::Strategy]
                .map(|field| not_for_daemon_sets(workload, field));
            on_daemon_set
                .into_iter()
                .chain([recreate(workload), relabelled(iop, workload)])
                .flatten()
        })
    })
}

fn not_for_daemon_sets(workload: &Workload, field: Field) -> Option<Finding> {
    let given = workload
        .manifest
        .at(&field.location(WorkloadKind::Deployment))?;
    // A count of zero never reaches the manifest.
    if workload.id.kind != WorkloadKind::DaemonSet
        || !given.origin.is_declared()
        || !is_truthy(given)
    {
        return None;
    }
    let help = match field {
        Field::Replicas => "remove it: a DaemonSet runs one pod on each node",
        _ => "set `spec.updateStrategy` with an overlay instead",
    };
    let finding = Finding::new(&given.origin, format!("{} has no `{field}`", workload.id));
    Some(finding.label(REFUSED).help(help).field(&workload.id, field))
}

fn recreate(workload: &Workload) -> Option<Finding> {
    let strategy = workload
        .field(Field::Strategy)
        .filter(|strategy| strategy.get("rollingUpdate").is_some())?;
    let kind = strategy
        .get("type")
        .filter(|kind| kind.as_str() == Some("Recreate"))?;
    let help = format!(
        "delete `rollingUpdate` with an overlay:\n    overlays:\n      - kind: Deployment\n        \
         name: {}\n        patches: [{{path: spec.strategy.rollingUpdate}}]",
        workload.rendered_name()
    );
    let finding = Finding::new(
        &kind.origin,
        format!(
            "{} would have `Recreate` beside `rollingUpdate`, which its chart always writes",
            workload.id
        ),
    );
    Some(
        finding
            .label(REFUSED)
            .help(help)
            .field(&workload.id, Field::Strategy),
    )
}

fn relabelled(iop: &IopChange, workload: &Workload) -> Option<Finding> {
    let labels = &workload.labels;
    let olds: Vec<&Node> = iop
        .parents
        .iter()
        .filter_map(|parent| Some(&parent.counterpart(&workload.id)?.labels))
        .collect();
    let is_new = |old: &Node, key: &str| {
        old.get(key).and_then(Node::text) != labels.get(key).and_then(Node::text)
    };
    let differs = |old: &&Node| {
        old.entries()
            .chain(labels.entries())
            .any(|(key, _)| is_new(old, key))
    };
    let is_created = || {
        iop.plan
            .workloads
            .iter()
            .any(|plan| plan.is_created && plan.id == workload.id)
    };
    let old = olds.first()?;
    if !olds.iter().all(differs) || is_created() {
        return None;
    }
    let entry = &workload.component.as_ref()?.declared;
    let changed = labels
        .entries()
        .find(|(key, value)| value.origin.is_declared() && is_new(old, key))
        .map(|(_, value)| value);
    let at = changed
        .or(entry.get("label"))
        .or(Some(entry).filter(|entry| !entry.is_null()))
        .map_or(iop.heading(), |node| &node.origin);
    let finding = Finding::new(
        at,
        format!(
            "a gateway's labels are its selector, and that of {} cannot change",
            workload.id
        ),
    );
    let help = "add a gateway of another name with the new labels and move the traffic, \
                or delete the Deployment so that it is made anew";
    Some(
        finding
            .label(REFUSED)
            .help(help)
            .workload(&workload.id)
            .offending(Offending::tree(labels)),
    )
}
