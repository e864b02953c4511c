//! The ways in which Istio lays one tree over another.

use indexmap::IndexMap;
use indexmap::map::Entry;

use crate::yaml::Node;

/// Maps merge by key, and anything else replaces. A null stays, and so hides what lay under it.
pub fn merge(base: &mut Node, over: &Node) {
    merge_with(base, over, true);
}

/// [`merge`] for typed fields, where a null is the same as leaving the field out.
pub fn merge_set(base: &mut Node, over: &Node) {
    merge_with(base, over, false);
}

fn merge_with(base: &mut Node, over: &Node, keep_nulls: bool) {
    if base.is_map() && over.is_map() {
        for (key, child) in over
            .entries()
            .filter(|(_, child)| keep_nulls || !child.is_null())
        {
            merge_with(base.slot(key), child, keep_nulls);
        }
        if over.origin.is_declared() {
            base.origin = over.origin.clone();
        }
    } else if keep_nulls || !over.is_null() {
        *base = over.clone();
    }
}

/// Merges lists whose items are told apart by `name`.
pub fn merge_by_name(base: &mut Node, over: &Node) {
    let mut items: IndexMap<Option<String>, Node> = IndexMap::new();
    for item in base.items().iter().chain(over.items()) {
        match items.entry(item.text_at("name").map(Into::into)) {
            Entry::Occupied(mut earlier) => merge_set(earlier.get_mut(), item),
            Entry::Vacant(slot) => drop(slot.insert(item.clone())),
        }
    }
    *base = Node::list(items.into_values()).with_origin(over.origin.clone());
}
