//! The `kubectl` command that gives a workload git's values by hand.

use super::remedy::ShellCommand;
use crate::istio::{Field, ManifestStep};
use crate::kube::{WorkloadId, WorkloadKind};
use crate::plan::{FieldPlan, LeafPlan};
use crate::yaml::{Node, Value};

impl ShellCommand {
    /// It changes only these leaves, so other console edits to the same field stay.
    pub fn setting(workload: &WorkloadId, plan: &FieldPlan, leaves: &[&LeafPlan]) -> Self {
        if plan.field == Field::Replicas {
            let count = leaves
                .iter()
                .find_map(|leaf| leaf.after.as_ref()?.node.text());
            return Self::Scale {
                workload: workload.clone(),
                replicas: count.unwrap_or_default().into(),
            };
        }
        let mut patch = Node::empty_map();
        for leaf in leaves {
            add_leaf(&mut patch, workload.kind, plan, leaf);
        }
        Self::Patch {
            workload: workload.clone(),
            patch,
        }
    }
}

fn add_leaf(patch: &mut Node, kind: WorkloadKind, plan: &FieldPlan, leaf: &LeafPlan) {
    let value = leaf.after.as_ref().map(|after| &after.node);
    // The API server refuses an empty `rollingUpdate` beside `Recreate`, and an empty node affinity term.
    let takes_parent = value.is_none()
        && matches!(
            plan.field,
            Field::Strategy | Field::UpdateStrategy | Field::Affinity
        );
    let path = if takes_parent {
        leaf.removal(plan.after.as_ref())
    } else {
        &leaf.path
    };
    let slot = plan.field.address(kind, path).iter().fold(patch, descend);
    match (plan.field, value) {
        (Field::Env, None) if path.len() > 1 => *slot.slot("$patch") = "delete".into(),
        (Field::Env, Some(value)) if path.len() > 1 => {
            let (set, cleared) = if value.is_map() {
                ("valueFrom", "value")
            } else {
                ("value", "valueFrom")
            };
            *slot.slot(set) = value.clone();
            if leaf
                .before
                .as_ref()
                .is_some_and(|before| before.node.is_map() != value.is_map())
            {
                *slot.slot(cleared) = Node::default();
            }
        }
        (Field::NodeSelector, Some(value)) => {
            *slot = value
                .text()
                .map_or_else(|| value.clone(), |text| Node::from(&*text))
        }
        // A count in quotes would be read as a percentage.
        (Field::Strategy | Field::UpdateStrategy, Some(value)) => {
            *slot = value
                .as_str()
                .and_then(|text| text.parse().ok())
                .map_or_else(|| value.clone(), |count| Node::new(Value::Int(count)));
        }
        _ => *slot = value.cloned().unwrap_or_default(),
    }
}

fn descend<'a>(node: &'a mut Node, step: &ManifestStep) -> &'a mut Node {
    match step {
        ManifestStep::Key(key) => node.slot(key),
        ManifestStep::Named(name) => node.named_slot(name),
    }
}
