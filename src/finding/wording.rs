//! Phrases that several rules and reports share.

use std::time::Duration;

use crate::istio::{Field, Leaf, is_main_container};
use crate::plan::{LeafPlan, Live};
use crate::secret;
use crate::yaml::{Node, Text};

const MAX_VALUE_CHARS: usize = 72;
/// How much of what long values share is shown before their first difference.
const LEAD_IN_CHARS: usize = 24;
const MAX_LISTED: usize = 3;

/// A value in flow style, however it was quoted.
pub fn spelt_out(node: &Node) -> String {
    secret::shown(&node.detached().to_string()).replace("'<secret>'", "<secret>")
}

/// A value on one short line.
pub fn brief(node: &Node) -> String {
    let [text] = contrasted([Some(node)]);
    text
}

/// Each value on one short line. Where they are long and start alike, the line starts near where they part.
pub fn contrasted<const N: usize>(nodes: [Option<&Node>; N]) -> [String; N] {
    let texts: [Option<Vec<char>>; N] = nodes.map(|node| Some(spelt_out(node?).chars().collect()));
    let parts_at = |one: &Vec<char>, other: &Vec<char>| {
        (one != other).then(|| one.iter().zip(other).take_while(|(a, b)| a == b).count())
    };
    let all = || texts.iter().flatten();
    let partings = all().flat_map(|one| all().filter_map(|other| parts_at(one, other)));
    let shared = partings.min();
    let is_long = texts
        .iter()
        .flatten()
        .any(|text| text.len() > MAX_VALUE_CHARS);
    let start = shared
        .filter(|&shared| is_long && shared > MAX_VALUE_CHARS / 2)
        .map_or(0, |shared| shared - LEAD_IN_CHARS);
    // From the start of a word, where there is one before the difference.
    let lead_in = texts
        .iter()
        .flatten()
        .next()
        .filter(|_| start > 0)
        .and_then(|text| text.get(start..start + LEAD_IN_CHARS));
    let start = start
        + lead_in
            .and_then(|text| text.iter().position(|&letter| letter == ' '))
            .map_or(0, |at| at + 1);
    texts.map(|text| {
        let Some(text) = text else {
            return "unset".into();
        };
        let shown: String = text.iter().skip(start).take(MAX_VALUE_CHARS).collect();
        let dots = |is_cut| if is_cut { "…" } else { "" };
        format!(
            "{}{shown}{}",
            dots(start > 0),
            dots(text.len() > start + MAX_VALUE_CHARS)
        )
    })
}

pub fn values<const N: usize>(leaves: [Option<&Leaf>; N]) -> [String; N] {
    contrasted(leaves.map(|leaf| leaf.map(|leaf| &leaf.node)))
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
    first_few(items, MAX_LISTED).join(separator)
}

/// At most this many of the items, and then a count of the rest.
pub fn first_few(items: impl IntoIterator<Item = String>, most: usize) -> Vec<String> {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).collect();
    let rest = items.count();
    if rest > 0 {
        shown.push(format!("and {rest} more"));
    }
    shown
}

/// Git's value and the cluster's for each leaf, with who wrote the latter.
pub fn conflicts(field: Field, leaves: &[&LeafPlan]) -> String {
    let describe = |leaf: &&LeafPlan| {
        let is_in_git = leaf.is_declared() || leaf.after.is_none();
        let source = if is_in_git { "in git" } else { "by default" };
        let name = leaf_name(field, &leaf.path);
        let [ours, _] = values([leaf.after.as_ref(), leaf.live_value()]);
        let theirs = in_cluster(leaf).unwrap_or_default();
        format!("{name} is {ours} {source} and {theirs}")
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
    let [_, theirs] = values([leaf.after.as_ref(), found.as_ref()]);
    Some(format!("{theirs} in the cluster{writer}"))
}

/// `3 errors`, `1 error`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Such as `3 days`.
pub fn roughly(age: Duration) -> String {
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    let (size, unit) = units
        .into_iter()
        .find(|&(size, _)| age.as_secs() >= size)
        .unwrap_or((1, "second"));
    counted(
        usize::try_from(age.as_secs() / size).unwrap_or(usize::MAX),
        unit,
    )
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

/// A few names, or for many their number and the first ones.
pub fn named_or_counted(names: Vec<String>) -> String {
    const MOST_NAMED: usize = 8;
    match &names[..] {
        [first, second, third, rest @ ..] if names.len() > MOST_NAMED => {
            format!("{first}, {second}, {third} and {} more", rest.len())
        }
        _ => names.join(", "),
    }
}
