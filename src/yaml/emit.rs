//! A tree to YAML text that every dialect reads back as the same tree.

use std::fmt;

use super::node::{Node, Value};
use super::origin::Style;
use super::scalar::{Dialect, resolve_plain};

/// One line. A string whose origin is quoted stays quoted.
pub(super) fn to_flow(node: &Node) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match &node.value {
        Value::Null => "null".into(),
        Value::Str(text) => string(text, node.origin.style),
        Value::Float(value) => format!("{value:?}"),
        Value::Bool(value) => value.to_string(),
        Value::Int(value) => value.to_string(),
        Value::List(items) => format!("[{}]", joined(items.iter().map(to_flow).collect())),
        Value::Map(_) => {
            let entries = node.entries().map(|(key, node)| flow_entry(key, node));
            format!("{{{}}}", joined(entries.collect()))
        }
    }
}

pub(super) fn flow_entry(key: &str, node: &Node) -> String {
    format!("{}: {}", key_text(key), to_flow(node))
}

pub(super) fn key_text(key: &str) -> String {
    string(key, Style::Plain)
}

/// Block style, with a final line break.
pub fn to_block(node: &Node) -> String {
    block_lines(node, 2)
        .into_iter()
        .map(|line| line + "\n")
        .collect()
}

/// Block style, indenting each level by `step` spaces.
pub(super) fn block_lines(node: &Node, step: usize) -> Vec<String> {
    if !takes_lines(node) {
        return vec![to_flow(node)];
    }
    let mut lines = Vec::new();
    for (key, child) in node.entries() {
        if let Some(text) = literal_lines(child, step) {
            lines.push(format!("{}: |-", string(key, Style::Plain)));
            lines.extend(text);
        } else if takes_lines(child) {
            lines.push(format!("{}:", string(key, Style::Plain)));
            lines.extend(
                block_lines(child, step)
                    .into_iter()
                    .map(|line| format!("{:step$}{line}", "")),
            );
        } else {
            lines.push(flow_entry(key, child));
        }
    }
    for item in node.items() {
        let bullets = std::iter::once("- ").chain(std::iter::repeat("  "));
        lines.extend(
            bullets
                .zip(block_lines(item, step))
                .map(|(bullet, line)| format!("{bullet}{line}")),
        );
    }
    lines
}

/// The lines under `|-`, for a string that was made to be a block scalar and can be one.
pub(super) fn literal_lines(node: &Node, step: usize) -> Option<Vec<String>> {
    let text = node
        .as_str()
        .filter(|_| node.origin.style == Style::BlockScalar && node.origin.span.is_none())?;
    let is_safe = text.trim() == text
        && text
            .chars()
            .all(|character| character == '\n' || is_printable(character));
    is_safe.then(|| {
        text.lines()
            .map(|line| format!("{:step$}{line}", ""))
            .collect()
    })
}

pub(super) fn takes_lines(node: &Node) -> bool {
    node.children().next().is_some()
}

fn string(text: &str, wanted: Style) -> String {
    let printable = text.chars().all(is_printable);
    match wanted {
        Style::DoubleQuoted => double_quoted(text),
        _ if !printable => double_quoted(text),
        _ if wanted != Style::SingleQuoted && is_safe_plain(text) => text.into(),
        _ => format!("'{}'", text.replace('\'', "''")),
    }
}

fn is_printable(character: char) -> bool {
    !character.is_control()
        && !matches!(
            character,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}

fn double_quoted(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".into(),
        _ if is_printable(character) => character.into(),
        _ => format!("\\u{:04x}", u32::from(character)),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// Cautious on purpose: it must hold in flow style too, and for readers that know dates.
fn is_safe_plain(text: &str) -> bool {
    let looks_like_date =
        text.starts_with(|first: char| first.is_ascii_digit()) && text.matches('-').count() > 1;
    text.starts_with(|first: char| first.is_alphanumeric() || first == '/')
        && text
            .chars()
            .all(|character| character.is_alphanumeric() || "-_./%".contains(character))
        && !looks_like_date
        && matches!(resolve_plain(text, Dialect::Kubectl), Value::Str(_))
}

/// One line of flow-style YAML.
impl fmt::Display for Node {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&to_flow(self))
    }
}
