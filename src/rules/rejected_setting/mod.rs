//! Settings that are each valid, and whose merged result the API server or the operator refuses.

mod companions;
mod operator;
mod overlay_values;
mod pod;

use crate::finding::OffendingValue;
use crate::finding::wording::brief;
use crate::istio::{Field, Leaf, Workload};
use crate::kube::WorkloadKind;
use crate::kube::template::{is_placeholder, is_truthy};
use crate::plan::ClusterContext;
use crate::rules::{Finding, InstallChange, RuleContext};
use crate::yaml::Node;

const REFUSED: &str = "the API server refuses the result";

pub fn check(context: &RuleContext) -> Vec<Finding> {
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
        findings.extend(overlay_values::findings(mesh));
        findings.extend(operator::findings(context.root, iop, mesh));
        findings
    })
}

/// Something in a workload's objects that the API server refuses.
struct Refusal {
    /// As in "it would have ...".
    what: String,
    help: String,
    field: Option<Field>,
    /// The values that cannot stand together.
    parts: Vec<Node>,
    is_doubtful: bool,
}

impl Refusal {
    fn new<'a>(
        what: impl Into<String>,
        help: impl Into<String>,
        field: Option<Field>,
        parts: impl IntoIterator<Item = &'a Node>,
    ) -> Self {
        Self {
            what: what.into(),
            help: help.into(),
            field,
            parts: parts.into_iter().cloned().collect(),
            is_doubtful: false,
        }
    }

    /// It points at the part that the change edits, else at the first that is declared.
    fn finding(self, iop: &InstallChange, workload: &Workload) -> Option<Finding> {
        if self.parts.iter().any(is_placeholder) {
            return None;
        }
        let parts = self.parts.iter();
        let mut declared: Vec<&Node> = parts.filter(|part| part.origin.is_declared()).collect();
        let key = declared.first()?.origin.key.clone();
        declared.sort_by_key(|part| !iop.edits(|model| model.node(&part.origin.key)));
        let mut at = declared.first()?.origin.clone();
        at.key = key;
        let mut finding = Finding::new(&at, format!("{} would have {}", workload.id, self.what))
            .label(REFUSED)
            .help(self.help);
        if let Some(other) = declared.get(1) {
            finding = finding.related(&other.origin, "beside this");
        }
        // Another spelling of the same values is the same finding.
        let meaning =
            |part| Node::from(Leaf::new(self.field.unwrap_or(Field::Service), part).canonical());
        let finding = finding
            .workload(&workload.id)
            .offending(OffendingValue::tree(&Node::list(
                self.parts.iter().map(meaning),
            )));
        Some(Finding {
            field: self.field,
            is_doubtful: self.is_doubtful,
            ..finding
        })
    }
}

/// A value, and where it comes from if the IstioOperator does not say it.
fn sourced(node: &Node) -> String {
    let source = if node.origin.is_declared() {
        ""
    } else {
        " by default"
    };
    format!("{}{source}", brief(node))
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

fn relabelled(iop: &InstallChange, workload: &Workload) -> Option<Finding> {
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
        let mut workloads = iop.plan.workloads.iter();
        workloads.any(|plan| plan.is_created && plan.id == workload.id)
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
                or delete the Deployment so that it is recreated";
    Some(
        finding
            .label(REFUSED)
            .help(help)
            .workload(&workload.id)
            .offending(OffendingValue::tree(labels)),
    )
}
