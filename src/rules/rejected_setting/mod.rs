//! Settings that are each valid, and whose merged result the API server or the operator refuses.

mod companions;
mod mesh_config;
mod names;
mod operator;
mod overlay_values;
mod pod;
mod refusal;

use crate::finding::OffendingValue;
use crate::istio::{Field, Mesh, Workload};
use crate::kube::WorkloadKind;
use crate::kube::template::is_truthy;
use crate::plan::ClusterContext;
use crate::rules::{Finding, InstallChange, RuleContext};
use crate::yaml::Node;
use refusal::REFUSED;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    if context.successors.is_some() {
        return super::lost_in_migration::changed_selectors(context);
    }
    context.each(|iop| {
        let mut findings = Vec::new();
        if !iop.plan.has_operator() {
            return findings;
        }
        // A change that moves the version can bring a refusal, so its old side is judged on its own version.
        let version = iop.version_of_names();
        let remodelled = (version != iop.cluster.version).then(|| {
            ClusterContext {
                version,
                ..iop.cluster.clone()
            }
            .model(iop.document())
        });
        let mesh = &remodelled.as_ref().unwrap_or(&iop.new).mesh;
        for workload in &mesh.workloads {
            for field in [Field::Replicas, Field::Strategy] {
                findings.extend(not_for_daemon_sets(workload, field));
            }
            findings.extend(recreate(workload));
            findings.extend(relabelled(iop, workload));
            let refusals = pod::refusals(workload, version)
                .into_iter()
                .chain(companions::refusals(workload, version));
            findings.extend(refusals.filter_map(|refusal| refusal.finding(iop, workload)));
        }
        findings.extend(mesh_config::findings(iop, mesh));
        findings.extend(removed_values(mesh));
        if let Some(spec) = iop
            .document()
            .get("spec")
            .filter(|_| iop.document().is_operator())
        {
            findings.extend(names::findings(spec, mesh, version));
            findings.extend(overlay_values::findings(mesh));
            findings.extend(operator::findings(context.root, iop, mesh));
        } else if iop.document().is_partial() {
            // The values that are not known here may mend it.
            findings = findings.into_iter().map(Finding::doubtful).collect();
        }
        findings
    })
}

fn removed_values(mesh: &Mesh) -> Vec<Finding> {
    let mut findings = Vec::new();
    for chart in &mesh.charts {
        for setting in chart
            .table()
            .removed
            .iter()
            .filter_map(|path| chart.get(path))
        {
            if setting.origin.is_declared() && setting.as_str() != Some("") {
                let message = format!(
                    "the charts of {} no longer allow {}",
                    mesh.version(),
                    setting.origin.key
                );
                findings.push(
                    Finding::new(&setting.origin.at_label(), message)
                        .label("the chart refuses to render")
                        .help("remove it, even if it is empty"),
                );
            }
        }
    }
    findings
}

fn not_for_daemon_sets(workload: &Workload, field: Field) -> Option<Finding> {
    let given = workload
        .manifest
        .at(field.location(WorkloadKind::Deployment))?;
    // A count of zero never reaches the manifest.
    if workload.id.kind != WorkloadKind::DaemonSet
        || !given.origin.is_declared()
        || !is_truthy(given)
    {
        return None;
    }
    let help = match field {
        Field::Replicas => "remove it: a DaemonSet runs one pod on each node",
        _ if workload.component.is_none() => {
            "remove it, and patch `spec.updateStrategy` after rendering"
        }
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
    let help = if workload.component.is_some() {
        help
    } else {
        "remove `rollingUpdate`".into()
    };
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

/// The operator refuses a misspelt `label`, so no Deployment was made with the selector that it would have had.
fn has_refused_label(gateway: &Workload) -> bool {
    let mut entries = gateway
        .component
        .iter()
        .flat_map(|component| component.declared.entries());
    entries.any(|(key, _)| (1..=2).contains(&crate::finding::wording::distance(key, "label")))
}

fn relabelled(iop: &InstallChange, workload: &Workload) -> Option<Finding> {
    let labels = &workload.labels;
    let olds: Vec<&Node> = iop
        .parents
        .iter()
        .filter_map(|parent| parent.counterpart(&workload.id))
        .filter(|old| !has_refused_label(old))
        .map(|old| &old.labels)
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
        let mut workloads = iop.plan.workloads.iter();
        workloads.any(|plan| plan.is_created && plan.id == workload.id)
    };
    let old = olds.first()?;
    if !olds.iter().all(differs) || is_created() {
        return None;
    }
    let nothing = Node::default();
    let entry = workload
        .component
        .as_ref()
        .map_or(&nothing, |component| &component.declared);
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
                or delete the Deployment so that it is recreated";
    let finding = finding.label(REFUSED).help(help).workload(&workload.id);
    Some(finding.offending(OffendingValue::tree(labels)))
}
