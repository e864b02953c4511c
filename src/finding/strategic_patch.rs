//! The strategic merge patch that sets some leaves of one field.

use std::collections::{BTreeSet, HashSet};

use indexmap::IndexSet;

use crate::istio::{Field, LeafPath, Leaves, ManifestStep};
use crate::kube::WorkloadKind;
use crate::yaml::{Node, Text, Value};

/// The sources of a variable, each with the keys that it may leave out.
const SOURCES: [(&str, &[&str]); 5] = [
    ("configMapKeyRef", &["optional"]),
    ("fieldRef", &[]),
    ("fileKeyRef", &["optional"]),
    ("resourceFieldRef", &["containerName", "divisor"]),
    ("secretKeyRef", &["optional"]),
];

/// Gives each of `paths` its value in `target`, or removes it. `remaining` is the field afterwards, if that is known.
pub fn of(
    kind: WorkloadKind,
    field: Field,
    paths: &BTreeSet<LeafPath>,
    target: &Leaves,
    remaining: Option<&Leaves>,
) -> Node {
    let mut patch = Node::empty_map();
    for path in paths {
        let value = target.get(path).map(|leaf| &leaf.node);
        let reached = if value.is_some() {
            path
        } else {
            removal(field, path, target, remaining)
        };
        let slot = field
            .address(kind, reached)
            .iter()
            .fold(&mut patch, descend);
        match value {
            _ if field == Field::Env && path.len() > 1 => set_variable(slot, value),
            Some(value) => *slot = typed(path.last().map_or("", |key| key), value, field),
            None => *slot = Node::default(),
        }
    }
    patch
}

/// The path to delete so that this leaf goes, with no parent left empty and no other leaf lost.
fn removal<'a>(
    field: Field,
    path: &'a [Text],
    target: &Leaves,
    remaining: Option<&Leaves>,
) -> &'a [Text] {
    let first_empty = |leaves: &Leaves| {
        let is_empty =
            |&depth: &usize| !leaves.keys().any(|other| other.starts_with(&path[..depth]));
        &path[..(1..path.len()).find(is_empty).unwrap_or(path.len())]
    };
    match (field, remaining, path) {
        (Field::Strategy | Field::UpdateStrategy | Field::Affinity, Some(remaining), _) => {
            first_empty(remaining)
        }
        // The API server refuses an empty `rollingUpdate` beside `Recreate`, and a node selector without terms.
        (Field::Strategy | Field::UpdateStrategy, None, _) => first_empty(target),
        (Field::Affinity, None, [parent @ .., last]) if &**last == "nodeSelectorTerms" => parent,
        _ => path,
    }
}

/// A patch merges into what the variable has, so it clears all that git's value does not say.
fn set_variable(slot: &mut Node, value: Option<&Node>) {
    match value {
        None => *slot.slot("$patch") = "delete".into(),
        Some(reference) if reference.is_map() => {
            slot.slot("value");
            let from = slot.slot("valueFrom");
            *from = reference.clone();
            for (source, optional) in SOURCES {
                let source = from.slot(source);
                for key in optional {
                    if source.is_map() {
                        source.slot(key);
                    }
                }
            }
        }
        Some(text) => {
            *slot.slot("value") = text.clone();
            slot.slot("valueFrom");
        }
    }
}

/// The operator takes numbers and strings for each other in places where the API server does not.
fn typed(key: &str, node: &Node, field: Field) -> Node {
    if node.is_map() {
        let set = node.entries().filter(|(_, child)| !child.is_null());
        return Node::map(set.map(|(key, child)| (key.clone(), typed(key, child, field))));
    } else if node.is_list() {
        return Node::list(node.items().iter().map(|item| typed(key, item, field)));
    }
    let is_count = matches!(
        key,
        "maxSurge" | "maxUnavailable" | "partition" | "weight" | "tolerationSeconds"
    ) && !matches!(field, Field::NodeSelector | Field::PodAnnotations);
    match node.text() {
        Some(text) if is_count => text
            .parse()
            .map_or_else(|_| node.clone(), |count| Node::new(Value::Int(count))),
        Some(text) => Node::from(&*text),
        None => node.clone(),
    }
}

/// The paths come in order, so a list's item is either its last or new.
fn descend<'a>(node: &'a mut Node, step: &ManifestStep) -> &'a mut Node {
    match step {
        ManifestStep::Key(key) => node.slot(key),
        ManifestStep::Named(name) => {
            if node
                .items()
                .last()
                .is_none_or(|last| last.str_at("name") != Some(name))
            {
                node.push(Node::map([("name", Node::from(&**name))]));
            }
            node.named_slot(name)
        }
    }
}

/// A patch puts a new variable first, and Kubernetes expands `$(NAME)` only if NAME comes earlier. So where
/// variables refer to each other, the patch states git's order. `variables` are git's, by container.
pub fn order_variables(patch: &mut Node, kind: WorkloadKind, variables: &Node) {
    let containers = patch
        .at_mut(Field::Env.location(kind))
        .and_then(Node::items_mut);
    for container in containers.into_iter().flatten() {
        let Some(all) = container
            .str_at("name")
            .and_then(|name| variables.get(name))
        else {
            continue;
        };
        let mut linked: HashSet<&str> = HashSet::new();
        for (name, value) in all.entries() {
            for rest in value.as_str().unwrap_or_default().split("$(").skip(1) {
                if let Some((other, _)) = rest.split_once(')') {
                    linked.extend([&**name, other]);
                }
            }
        }
        let is_set = |item: &&Node| item.get("$patch").is_none();
        let patched: HashSet<&str> = container
            .items_at("env")
            .iter()
            .filter(is_set)
            .filter_map(|item| item.str_at("name"))
            .collect();
        if patched.is_disjoint(&linked) {
            continue;
        }
        let names = all.entries().map(|(name, _)| &**name);
        let order: IndexSet<&str> = names
            .filter(|name| patched.contains(name) || linked.contains(name))
            .collect();
        // The patch has to list its variables in that same order, with those that it deletes last.
        if let Some(items) = container.slot("env").items_mut() {
            items.sort_by_key(|item| {
                item.str_at("name")
                    .and_then(|name| order.get_index_of(name))
                    .unwrap_or(usize::MAX)
            });
        }
        *container.slot("$setElementOrder/env") = Node::list(
            order
                .into_iter()
                .map(|name| Node::map([("name", name.into())])),
        );
    }
}
