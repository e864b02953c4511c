//! Whether a text has to do with an IstioOperator. This reads no YAML, so it works on templates,
//! scripts and broken files.

use std::iter;
use std::sync::Arc;

use super::kinds::{OPERATOR_KIND, SAIL_GROUP, SAIL_KINDS, is_install, mistaken_kind};
use crate::yaml::{Node, Source, Span};

pub const COMPONENTS: [&str; 6] = [
    "pilot",
    "ingressGateways",
    "egressGateways",
    "cni",
    "ztunnel",
    "istiodRemote",
];
/// How far from a `kind` its sibling keys are looked for.
const REACH: usize = 4096;

/// The word in the first `kind: IstioOperator` that is neither a comment nor in the definition of that kind.
pub fn install_kind_in(source: &Arc<Source>) -> Option<Span> {
    let text = source.text();
    let at = definition_in(text).or_else(|| kinds_in(text).find(|&at| !is_in_crd(text, at)))?;
    Some(source.span(at..at + OPERATOR_KIND.len()))
}

/// The first `kind: IstioOperator` that has a `spec` or `metadata` beside it. A patch target, a health
/// check or an owner reference only names the kind.
pub fn definition_in(text: &str) -> Option<usize> {
    operator_in(text).or_else(|| sail_resource_in(text))
}

/// The API group of the first one. It is about as long as the word IstioOperator, so spans fit both.
fn sail_resource_in(text: &str) -> Option<usize> {
    let has_kind = |line: &str| {
        let kind = line
            .strip_prefix("kind:")
            .unwrap_or_default()
            .trim()
            .trim_matches(['"', '\'']);
        SAIL_KINDS.iter().any(|(own, _)| *own == kind)
    };
    text.match_indices(SAIL_GROUP)
        .map(|(at, _)| at)
        .find(|&at| {
            let mut nearby = window(text, at.saturating_sub(40), at + 80).lines();
            text[..at]
                .trim_end_matches([' ', '"', '\''])
                .ends_with("apiVersion:")
                && !is_commented(text, at)
                && nearby.any(has_kind)
        })
}

fn operator_in(text: &str) -> Option<usize> {
    kinds_in(text).find(|&at| {
        let before = &text[..at];
        let key = before.rfind("kind").unwrap_or(at);
        let lead = before[..key].rsplit('\n').next().unwrap_or_default();
        if lead.is_empty() {
            true
        } else if lead.chars().all(|character| " \t-".contains(character))
            && !line_at(text, at).trim_end().ends_with(',')
        {
            has_sibling_lines(text, key - lead.len(), lead.len())
        } else {
            has_sibling_keys(text, at)
        }
    })
}

/// The first place with an IstioOperator's shape: `components`, a component, and then its `k8s`. They
/// may be keys, or steps of a path as in `--set components.pilot.k8s.replicaCount=3`.
pub fn shape_in(text: &str) -> Option<usize> {
    let is_key = |at: usize, word: &str| {
        let after = text[at + word.len()..].trim_start_matches(['"', '\'', ' ', '+', '\\']);
        let is_word = !text[..at].ends_with(|last: char| last.is_alphanumeric());
        is_word
            && after.starts_with([':', '=', '.', '/', '[', '{'])
            && !after.starts_with(".io")
            && !is_commented(text, at)
    };
    let key_after = |start: usize, word: &str| {
        let mut places = window(text, start, start + REACH)
            .match_indices(word)
            .map(|(at, _)| start + at);
        places.find(|&at| is_key(at, word))
    };
    text.match_indices("components")
        .map(|(at, _)| at)
        .filter(|&at| is_key(at, "components"))
        .find(|&at| {
            COMPONENTS
                .iter()
                .filter_map(|name| key_after(at, name))
                .any(|component| key_after(component, "k8s").is_some())
        })
}

fn kinds_in(text: &str) -> impl Iterator<Item = usize> {
    let is_kind = move |&at: &usize| {
        let padding = [' ', '\t', '"', '\'', '\\'];
        let before = text[..at].trim_end_matches(padding);
        let key = before.strip_suffix([':', '=']);
        key.is_some_and(|key| key.trim_end_matches(padding).ends_with("kind"))
            && !text[at + OPERATOR_KIND.len()..].starts_with(char::is_alphanumeric)
            && !is_commented(text, at)
    };
    let places = text.match_indices(OPERATOR_KIND).map(|(at, _)| at);
    places.filter(is_kind)
}

fn is_commented(text: &str, at: usize) -> bool {
    let lead = window(text, at.saturating_sub(REACH), at)
        .rsplit('\n')
        .next()
        .unwrap_or_default();
    lead.trim_start().starts_with("//")
        || lead.starts_with('#')
        || lead.contains(" #")
        || lead.contains("\t#")
}

fn is_in_crd(text: &str, at: usize) -> bool {
    let start = text[..at].rfind("\n---").unwrap_or(0);
    let end = text[at..]
        .find("\n---")
        .map_or(text.len(), |length| at + length);
    text[start..end].contains("CustomResourceDefinition")
}

/// For block style, where the siblings of the key on the line at `start` stand in its `column`.
fn has_sibling_lines(text: &str, start: usize, column: usize) -> bool {
    let is_code =
        |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with(['#', '{', '%']);
    let key_column = |line: &str| line.len() - line.trim_start_matches([' ', '\t', '-']).len();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_sibling =
        |line: &str| key_column(line) == column && starts_with_sibling(&line[column..]);
    let mut below = window(text, start, start + REACH)
        .lines()
        .skip(1)
        .filter(is_code)
        .take_while(|line| indent(line) >= column);
    if below.any(is_sibling) {
        return true;
    }
    // Upwards, the mapping ends with the line that has its dash.
    let above = window(text, start.saturating_sub(REACH), start).lines();
    for line in iter::once(line_at(text, start)).chain(above.rev().filter(is_code)) {
        if is_sibling(line) || indent(line) < column {
            return is_sibling(line);
        }
    }
    false
}

/// For braces, or a manifest in one quoted string.
fn has_sibling_keys(text: &str, at: usize) -> bool {
    let before = window(text, at.saturating_sub(REACH), at);
    let after = window(text, at, at + REACH);
    let has_one = |part: &str,
                   characters: &mut dyn Iterator<Item = (usize, char)>,
                   [opens, closes]: [char; 2]| {
        let mut depth = 0;
        for (index, character) in characters {
            depth += i32::from(character == opens) - i32::from(character == closes);
            if depth < 0 {
                return false;
            } else if depth == 0 && starts_with_sibling(&part[index..]) {
                return true;
            }
        }
        false
    };
    has_one(after, &mut after.char_indices(), ['{', '}'])
        || (before.contains('{') && has_one(before, &mut before.char_indices().rev(), ['}', '{']))
}

fn starts_with_sibling(text: &str) -> bool {
    let rest = text
        .strip_prefix("spec")
        .or_else(|| text.strip_prefix("metadata"));
    rest.is_some_and(|rest| {
        rest.trim_start_matches(['"', '\'', '\\', ' ', '+'])
            .starts_with([':', '='])
    })
}

fn line_at(text: &str, at: usize) -> &str {
    window(text, at, at + REACH)
        .lines()
        .next()
        .unwrap_or_default()
}

/// The text between two offsets, each moved back to the start of a character.
fn window(text: &str, start: usize, end: usize) -> &str {
    let boundary = |at: usize| {
        (0..=at.min(text.len()))
            .rev()
            .find(|&at| text.is_char_boundary(at))
            .unwrap_or(0)
    };
    &text[boundary(start)..boundary(end)]
}

/// Whether a `kind`, or a pattern for one, names the kind of an install.
pub fn names_install_kind(kind: &str) -> bool {
    kind.contains(OPERATOR_KIND) || SAIL_KINDS.iter().any(|(own, _)| *own == kind)
}

/// Whether anything in the tree, an inline patch included, names the kind IstioOperator or Istiod.
pub fn mentions_install(node: &Node) -> bool {
    let in_text = |text: &str| {
        text.contains(OPERATOR_KIND) || text.to_ascii_lowercase().contains("kind: istiod")
    };
    node.has_any(|inner| {
        inner.as_str().is_some_and(in_text) || mistaken_kind(inner).is_some() || is_install(inner)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defining_the_kind_is_told_from_naming_it() {
        let definitions = [
            "kind: IstioOperator",
            "  - apiVersion: x\n    kind: IstioOperator\n    {{- if .a }}\n    spec: {}",
            "  - metadata: {}\n    kind: IstioOperator\n",
            "{\n  kind: 'IstioOperator',\n  spec+: {},\n}",
            "manifest = {\n  \"kind\" = \"IstioOperator\"\n  \"spec\" = {}\n}",
            r"printf 'apiVersion: x\nkind: IstioOperator\nspec:\n'",
        ];
        assert_eq!(
            definitions.map(|text| definition_in(text).is_some()),
            [true; 6]
        );
        let names = [
            "# kind: IstioOperator",
            "spec:\n  names:\n    kind: IstioOperator\n  scope: x\nmetadata: {}",
            "  - spec: {}\n  - kind: IstioOperator\n    name: a\n  - spec: {}",
            "{target: {kind: 'IstioOperator'}, spec: {}}",
            "kubectl get IstioOperator -o jsonpath={.spec}",
        ];
        assert_eq!(names.map(definition_in), [None; 5]);
    }

    #[test]
    fn a_shape_takes_all_three_steps() {
        assert!(shape_in("istioctl install --set components.pilot.k8s.replicaCount=3").is_some());
        assert!(shape_in("components:\n  {{ if .a }}\n  ingressGateways:\n  - k8s: {}").is_some());
        assert_eq!(
            shape_in("components:\n  cni: {image: registry.k8s.io/a}\n  cart: {}"),
            None
        );
    }
}
