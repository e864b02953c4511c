//! Phrases that several rules and reports share.

use crate::istio::{Field, Leaf, is_main_container};
use crate::plan::{LeafPlan, Live};
use crate::yaml::{Node, Text};

const MAX_VALUE_CHARS: usize = 72;
const MAX_LISTED: usize = 3;

/// A value in flow style, however it was quoted.
pub fn spelt_out(node: &Node) -> String {
    node.detached().to_string()
}

/// A value on one short line.
pub fn brief(node: &Node) -> String {
    let text = spelt_out(node);
    match text.char_indices().nth(MAX_VALUE_CHARS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

pub fn value(leaf: Option<&Leaf>) -> String {
    leaf.map_or_else(|| "unset".into(), |leaf| brief(&leaf.node))
}

/// Such as `resources.limits.cpu`. The name of a chart's main container would only be noise.
pub fn leaf_name(field: Field, path: &[Text]) -> String {
    let keys = match path {
        [container, rest @ ..] if field.is_per_container() && is_main_container(container) => rest,
        _ => path,
    };
    keys.iter()
        .fold(field.name().to_owned(), |name, key| name + "." + key)
}

/// The first few items, and a count of the rest.
pub fn listed(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(MAX_LISTED).collect();
    let rest = items.count();
    if rest > 0 {
        shown.push(format!("and {rest} more"));
    }
    shown.join(separator)
}

/// Git's value and the cluster's for each leaf, with who wrote the latter.
pub fn conflicts(field: Field, leaves: &[&LeafPlan]) -> String {
    let describe = |leaf: &&LeafPlan| {
        let source = if leaf.is_declared() || leaf.after.is_none() {
            "in git"
        } else {
            "by default"
        };
        let (name, ours) = (leaf_name(field, &leaf.path), value(leaf.after.as_ref()));
        format!(
            "{name} is {ours} {source} and {}",
            in_cluster(leaf).unwrap_or_default()
        )
    };
    listed(leaves.iter().map(describe), "; ")
}

/// The cluster's value, if it is known to differ.
pub fn in_cluster(leaf: &LeafPlan) -> Option<String> {
    let Live::Other(found) = &leaf.live else {
        return None;
    };
    let writer = leaf
        .manager
        .as_ref()
        .map(|manager| format!(" (written by {manager})"))
        .unwrap_or_default();
    Some(format!("{} in the cluster{writer}", value(found.as_ref())))
}

/// `3 errors`, `1 error`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How many edits turn one word into the other, whatever their letter case.
pub fn distance(one: &str, other: &str) -> usize {
    // The measure is quadratic, and no name is anywhere near this long.
    let clip = |text: &str| text.chars().take(100).collect::<String>().to_lowercase();
    strsim::osa_distance(&clip(one), &clip(other))
}

pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    known
        .into_iter()
        .min_by_key(|candidate| distance(word, candidate))
}
