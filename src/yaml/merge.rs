//! The ways in which Helm and Istio lay one tree over another.

use indexmap::IndexMap;
use indexmap::map::Entry;

use super::node::Node;

/// Maps merge by key, and anything else replaces. A null stays, and so hides what lay under it.
pub fn merge(base: &mut Node, over: &Node) {
    if base.is_map() && over.is_map() {
        for (key, child) in over.entries() {
            merge(base.slot(key), child);
        }
        if over.origin.is_declared() {
            base.origin = over.origin.clone();
        }
    } else {
        *base = over.clone();
    }
}

/// Takes out every entry that is null.
pub fn strip_nulls(node: &mut Node) {
    // Trees are shared until they are changed, so one without a null is left alone.
    if !node.has_any(Node::is_null) {
        return;
    }
    if let Some(map) = node.map_mut() {
        map.entries.retain(|_, child| !child.is_null());
    }
    node.children_mut().for_each(strip_nulls);
}

/// Merges lists whose items are told apart by `name`.
pub fn merge_by_name(base: &mut Node, over: &Node) {
    let mut items: IndexMap<Option<String>, Node> = IndexMap::new();
    for item in base.items().iter().chain(over.items()) {
        match items.entry(item.text_at("name").map(Into::into)) {
            Entry::Occupied(mut earlier) => merge(earlier.get_mut(), item),
            Entry::Vacant(slot) => drop(slot.insert(item.clone())),
        }
    }
    *base = Node::list(items.into_values()).with_origin(over.origin.clone());
}
