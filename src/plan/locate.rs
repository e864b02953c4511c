//! The place in the new side's files to point at.

use std::collections::HashSet;

use super::Model;
use crate::istio::{Field, Leaf, Workload};
use crate::yaml::{KeyPath, Node, Origin, Removal, Step};

/// Settings that bear on every field, tried last.
const BROAD: [&str; 7] = [
    "spec.version",
    "spec.profile",
    "spec.revision",
    "spec.values.profile",
    "spec.values",
    "spec.unvalidatedValues",
    "spec",
];

/// The setting whose change made this leaf change. That need not be where the value comes from:
/// removing one setting can uncover another, and a profile brings values of its own.
pub fn edit(
    old: (&Model, &Workload),
    new: (&Model, &Workload),
    field: Field,
    leaves: [Option<&Leaf>; 2],
) -> Origin {
    let sources = leaves
        .into_iter()
        .flatten()
        .map(|leaf| leaf.declared_at().unwrap_or(&leaf.node.origin).key.clone());
    let influences = [new, old]
        .into_iter()
        .flat_map(|(model, workload)| workload.influences(&model.document, field));
    let broad = BROAD
        .iter()
        .flat_map(|path| {
            [new.0, old.0].map(|model| Some(model.document.at(path)?.origin.key.clone()))
        })
        .flatten();
    let changed = sources
        .chain(influences)
        .chain(broad)
        .find(|key| !key.is_empty() && old.0.node(key) != new.0.node(key));
    match changed.as_ref().map(|key| (key, new.0.node(key))) {
        Some((key, Some(node))) => first_difference(old.0.node(key), node),
        Some((key, None)) => removal(new.0, key),
        None => undeclared(new.0, new.1, field),
    }
}

/// The nearest place where the field is, or could be, declared.
pub fn undeclared(model: &Model, workload: &Workload, field: Field) -> Origin {
    let entry = workload
        .component
        .as_ref()
        .map(|component| &component.declared)
        .filter(|entry| !entry.is_null());
    let k8s = entry.and_then(|entry| entry.get("k8s"));
    let own = k8s.and_then(|k8s| k8s.get(field.k8s_key()?));
    let document = &model.document;
    own.or(k8s)
        .or(entry)
        .or_else(|| document.get("spec"))
        .unwrap_or(document)
        .origin
        .clone()
}

/// The first value below `new` that differs from `old`.
pub fn first_difference(old: Option<&Node>, new: &Node) -> Origin {
    let Some(old) = old else {
        return new.origin.clone();
    };
    if let Some((key, child)) = new
        .entries()
        .find(|(key, child)| old.entry(key) != Some(child))
    {
        return first_difference(old.entry(key), child);
    }
    // Most items are spelt as before, and searching the list for each would be quadratic.
    let spelt: HashSet<String> = old.items().iter().map(Node::to_string).collect();
    let is_new = |item: &Node| !spelt.contains(&item.to_string()) && !old.items().contains(item);
    if let Some((index, item)) = new
        .items()
        .iter()
        .enumerate()
        .find(|(_, item)| is_new(item))
    {
        return first_difference(
            old.items()
                .get(index)
                .filter(|replaced| !new.items().contains(replaced)),
            item,
        );
    }
    let gone = old
        .entries()
        .find(|(key, _)| new.is_map() && new.entry(key).is_none());
    gone.map_or_else(
        || new.origin.clone(),
        |(key, child)| gone_from(new, Some(key), &child.origin.key),
    )
}

/// The nearest parent that is left, or the patch that deleted the key.
fn removal(model: &Model, key: &KeyPath) -> Origin {
    let left = key
        .ancestors()
        .find_map(|ancestor| model.node(ancestor))
        .unwrap_or(&model.document);
    let name = match key.steps().get(left.origin.key.steps().len()) {
        Some(Step::Key(name)) => Some(&**name),
        _ => None,
    };
    gone_from(left, name, key)
}

fn gone_from(parent: &Node, name: Option<&str>, key: &KeyPath) -> Origin {
    let deletion = parent
        .removed_entries()
        .iter()
        .rfind(|removed| removed.kind == Removal::Deleted && Some(&*removed.key) == name);
    let mut origin = deletion
        .map_or(&parent.origin, |removed| &removed.origin)
        .clone();
    origin.key = key.clone();
    origin
}
