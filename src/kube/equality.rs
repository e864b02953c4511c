//! When two spellings are one value to the API server.

use super::quantity::thousandths;
use super::template::is_truthy;
use crate::yaml::Node;

/// To the API server, a null and an empty list are both the same as no value.
pub fn is_set(node: &Node) -> bool {
    !(node.is_null() || (node.is_list() && node.is_empty()))
}

/// The value as text without order, empty parts or defaults. In no compared field does the order of
/// a list matter to the scheduler.
///
/// Fingerprints are made from this text, so its form must not change.
pub fn canonical(node: &Node) -> String {
    if let Some(text) = node.text() {
        return format!("{text:?}");
    }
    let mut parts: Vec<String> = node.items().iter().map(canonical).collect();
    for (key, value) in node.entries() {
        if !is_default(key, value) {
            parts.push(format!("{key:?}:{}", canonical(value)));
        }
    }
    parts.sort_unstable();
    parts.dedup();
    format!("({})", parts.join(","))
}

fn is_default(key: &str, value: &Node) -> bool {
    match (key, value.text().as_deref()) {
        ("operator", Some("Equal")) | ("apiVersion", Some("v1")) | ("divisor", Some("0" | "1")) => {
            true
        }
        // An empty selector matches everything, and an absent one nothing.
        _ if key.ends_with("Selector") && value.is_map() => false,
        (_, text) => text == Some("") || pruned(value).is_none(),
    }
}

/// Without nulls and empty collections; `None` if nothing else is left.
pub fn pruned(node: &Node) -> Option<Node> {
    if !node.is_map() {
        return is_set(node).then(|| node.clone());
    }
    let kept = Node::map(
        node.entries()
            .filter_map(|(key, child)| Some((key.clone(), pruned(child)?))),
    );
    if kept.is_empty() {
        None
    } else {
        Some(kept.with_origin(node.origin.clone()))
    }
}

/// Whether `live` has all that is `declared`, whatever the server has added to it.
pub fn covers(live: &Node, declared: &Node) -> bool {
    if declared.is_list() {
        // An item is nearly always in its own place, and searching the list for each would be quadratic.
        let is_present = |(item, in_place): (&Node, &Node)| {
            covers(in_place, item) || live.items().iter().any(|candidate| covers(candidate, item))
        };
        return live.items().len() == declared.items().len()
            && declared.items().iter().zip(live.items()).all(is_present);
    }
    let Some(text) = declared.text() else {
        return declared
            .entries()
            .all(|(key, value)| covers_entry(live, key, value));
    };
    let Some(found) = live.text() else {
        return false;
    };
    found == text || (thousandths(&found).is_some() && thousandths(&found) == thousandths(&text))
}

/// The server reports the metrics of autoscaling/v2beta1 in the shape of v2.
fn covers_entry(live: &Node, key: &str, declared: &Node) -> bool {
    let found = match (live.get(key), key) {
        (Some(found), _) => Some(found),
        (None, "targetAverageUtilization") => live.at("target.averageUtilization"),
        (None, "targetAverageValue") => live.at("target.averageValue"),
        (None, "metricName" | "metricSelector" | "targetValue" | "selector" | "averageValue") => {
            return true;
        }
        (None, _) => return !is_truthy(declared),
    };
    found.is_some_and(|found| covers(found, declared))
}
