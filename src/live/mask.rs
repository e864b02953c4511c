//! Finds the values in the cluster's copy of an IstioOperator that git keeps out.

use std::collections::{HashMap, HashSet};

use crate::kube::template::is_placeholder;
use crate::yaml::Node;

/// Replaces with `hide` each value in `live` for which `git` has a placeholder, a reference or only a variable's name.
pub fn mask(live: &mut Node, git: &Node, hide: fn(&Node) -> Node) {
    mask_in_place(live, git, hide);

    // Whoever pastes a value over a reference may do so in another of the places that set variables.
    let mut names = HashSet::new();
    for env in git.descendants().filter_map(|node| node.get("env")) {
        names.extend(
            env.items()
                .iter()
                .filter(|item| is_kept_out(item))
                .filter_map(|item| item.str_at("name")),
        );
        names.extend(
            env.entries()
                .filter(|(_, value)| is_placeholder(value))
                .map(|(name, _)| &**name),
        );
    }
    if !names.is_empty() {
        mask_variables(live, &names, hide);
    }
}

fn is_kept_out(variable: &Node) -> bool {
    variable
        .get("value")
        .is_none_or(|value| value.is_empty() || is_placeholder(value))
}

fn mask_in_place(live: &mut Node, git: &Node, hide: fn(&Node) -> Node) {
    if is_placeholder(git) {
        *live = hide(live);
        return;
    }
    if git.get("valueFrom").is_some()
        && let Some(pasted) = live.get_mut("value")
    {
        *pasted = hide(pasted);
    }
    for (key, ours) in git.entries() {
        if let Some(theirs) = live.get_mut(key) {
            mask_in_place(theirs, ours, hide);
        }
    }

    // Items go by their names. One that has none may be any of those that git keeps something out of.
    let has_gap =
        |item: &&Node| item.has_any(|node| is_placeholder(node) || node.get("valueFrom").is_some());
    let mut with_gaps: HashMap<Option<&str>, Vec<&Node>> = HashMap::new();
    for item in git.items().iter().filter(has_gap) {
        with_gaps.entry(name_of(item)).or_default().push(item);
    }
    if with_gaps.is_empty() {
        return;
    }
    let names: HashSet<&str> = git.items().iter().filter_map(name_of).collect();
    for theirs in live.items_mut().into_iter().flatten() {
        let name = name_of(theirs).and_then(|name| names.get(name).copied());
        if name.is_some() || !git.items().contains(theirs) {
            for ours in with_gaps.get(&name).into_iter().flatten() {
                mask_in_place(theirs, ours, hide);
            }
        }
    }
}

fn name_of(item: &Node) -> Option<&str> {
    item.get("name")
        .or(item.get("path"))
        .filter(|name| !is_placeholder(name))?
        .as_str()
}

fn mask_variables(node: &mut Node, names: &HashSet<&str>, hide: fn(&Node) -> Node) {
    let is_named = node.str_at("name").is_some_and(|name| names.contains(name));
    for (key, value) in node.entries_mut() {
        if !value.is_collection() && (names.contains(&**key) || (is_named && &**key == "value")) {
            *value = hide(value);
        }
    }
    for child in node.children_mut() {
        mask_variables(child, names, hide);
    }
}
