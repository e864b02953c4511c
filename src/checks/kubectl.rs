//! The `kubectl` command that gives a workload git's values by hand.

use crate::mesh::{Field, Hop, Kind, WorkloadId};
use crate::plan::{FieldPlan, LeafPlan};
use crate::yaml::{Node, Value};

/// It changes only these leaves, so other console edits to the same field stay.
pub fn command(workload: &WorkloadId, plan: &FieldPlan, leaves: &[&LeafPlan]) -> String {
    let (start, target) =
        (format!("kubectl -n {}", quote(&workload.namespace)), quote(&workload.to_string()));
    if plan.field == Field::Replicas {
        let count = leaves.iter().find_map(|leaf| leaf.after.as_ref()?.node.text()).unwrap_or_default();
        return format!("{start} scale {target} --replicas={}", quote(&count));
    }
    let mut patch = Node::empty_map();
    leaves.iter().for_each(|leaf| add_leaf(&mut patch, workload.kind, plan, leaf));
    let command = format!("{start} patch {target} -p {}", quote(&patch.to_json().to_string()));
    // These fields of a running Pod cannot change.
    if workload.kind == Kind::Pod {
        format!("{command} --dry-run=client -o yaml | kubectl replace --force -f -")
    } else {
        command
    }
}

fn add_leaf(patch: &mut Node, kind: Kind, plan: &FieldPlan, leaf: &LeafPlan) {
    let value = leaf.after.as_ref().map(|after| &after.node);
    // The API server refuses an empty `rollingUpdate` beside `Recreate`, and an empty node affinity term.
    let takes_parent =
        value.is_none() && matches!(plan.field, Field::Strategy | Field::UpdateStrategy | Field::Affinity);
    let path = if takes_parent { leaf.removal(plan.after.as_ref()) } else { &leaf.path };
    let slot = plan.field.address(kind, path).iter().fold(patch, descend);
    match (plan.field, value) {
        (Field::Env, None) if path.len() > 1 => *slot.slot("$patch") = "delete".into(),
        (Field::Env, Some(value)) if path.len() > 1 => {
            let (set, cleared) = if value.is_map() { ("valueFrom", "value") } else { ("value", "valueFrom") };
            *slot.slot(set) = value.clone();
            if leaf.before.as_ref().is_some_and(|before| before.node.is_map() != value.is_map()) {
                *slot.slot(cleared) = Node::default();
            }
        }
        (Field::NodeSelector, Some(value)) => {
            *slot = value.text().map_or_else(|| value.clone(), |text| Node::from(&*text))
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

fn descend<'a>(node: &'a mut Node, hop: &Hop) -> &'a mut Node {
    match hop {
        Hop::Key(key) => node.slot(key),
        Hop::Named(name) => node.named_slot(name),
    }
}

/// One word for a POSIX shell.
pub fn quote(word: &str) -> String {
    let is_safe = |character: char| character.is_ascii_alphanumeric() || "-_./".contains(character);
    if !word.is_empty() && word.chars().all(is_safe) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
