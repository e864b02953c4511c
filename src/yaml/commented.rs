//! A tree to YAML text for people, with the comments that its nodes have where they come from.

use std::collections::HashSet;

use super::emit::{flow_entry, key_text, literal_lines, takes_lines, to_flow};
use super::node::Node;
use super::origin::{Provenance, Style};
use super::source::Span;

/// A list item that fits is written on one line.
const MAX_ITEM_WIDTH: usize = 90;

/// Block style, with a final line break. Each comment is written once.
pub fn to_commented_block(node: &Node) -> String {
    let lines = Writer::default().lines(node);
    lines.into_iter().map(|line| line + "\n").collect()
}

#[derive(Default)]
struct Writer {
    /// The file and the index of each line whose comment is written.
    written: HashSet<(String, usize)>,
}

impl Writer {
    fn lines(&mut self, node: &Node) -> Vec<String> {
        let mut lines = Vec::new();
        for (key, child) in node.entries() {
            let (above, beside) = self.comments(child);
            lines.extend(above);
            if let Some(text) = literal_lines(child, 2) {
                lines.push(format!("{}: |-", key_text(key)));
                lines.extend(text);
            } else if takes_lines(child) {
                lines.push(format!("{}:{beside}", key_text(key)));
                lines.extend(
                    self.lines(child)
                        .into_iter()
                        .map(|line| format!("  {line}")),
                );
            } else if let Some(variable) = bare_variable(child) {
                lines.push(format!("{}: {variable}{beside}", key_text(key)));
            } else {
                lines.push(flow_entry(key, child) + &beside);
            }
        }
        for item in node.items() {
            let (above, beside) = self.comments(item);
            let (own, flow) = (self.lines(item), to_flow(item));
            lines.extend(above);
            if own.is_empty()
                || (flow.len() <= MAX_ITEM_WIDTH
                    && !own.iter().any(|line| line.contains(['#', '$', '|'])))
            {
                lines.push(format!("- {flow}{beside}"));
            } else {
                let bullets = std::iter::once("- ").chain(std::iter::repeat("  "));
                lines.extend(
                    bullets
                        .zip(own)
                        .map(|(bullet, line)| format!("{bullet}{line}")),
                );
            }
        }
        lines
    }

    /// The lines above a node, and the text after it.
    fn comments(&mut self, node: &Node) -> (Vec<String>, String) {
        let origin = &node.origin;
        let Some(span) = origin
            .span
            .as_ref()
            .filter(|_| origin.provenance == Provenance::Written && !origin.is_secret())
        else {
            return Default::default();
        };
        let (source, start) = (
            span.source(),
            origin.label().unwrap_or_else(|| span.clone()),
        );
        let first = source.line_index(start.range().start);
        let mut above = Vec::new();
        if source
            .slice(source.line_range(first).start..start.range().start)
            .trim_matches([' ', '-'])
            .is_empty()
        {
            let comments = (0..first)
                .rev()
                .take_while(|&index| source.line(index).trim_start().starts_with('#'));
            above.extend(
                comments.filter_map(|index| self.take(span, index, source.line(index).trim())),
            );
            above.reverse();
        }
        let end = if origin.style == Style::Block {
            start.range().end
        } else {
            span.range().end
        };
        let last = source.line_index(end);
        let rest = source
            .slice(end..source.line_range(last).end.max(end))
            .trim_start_matches([' ', '\t', ':', ',', '}', ']']);
        let beside = self.take(span, last, rest.trim_end());
        (
            above,
            beside
                .map(|comment| format!("  {comment}"))
                .unwrap_or_default(),
        )
    }

    /// A comment that is meant for iop-lint is about the place where it stood.
    fn take(&mut self, span: &Span, line: usize, text: &str) -> Option<String> {
        let is_for_people = text.starts_with('#')
            && !text.contains("iop-lint:")
            && !text.contains(|letter: char| {
                letter.is_control() || letter.is_whitespace() && letter != ' '
            });
        (is_for_people && self.written.insert((span.path().into(), line))).then(|| text.into())
    }
}

/// Quotes would make a text of the number that is later put in its place.
fn bare_variable(node: &Node) -> Option<&str> {
    let text = node
        .as_str()
        .filter(|_| node.origin.style == Style::Plain)?;
    let name = text.strip_prefix("${")?.strip_suffix('}')?;
    name.chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "_:=-.".contains(letter))
        .then_some(text)
}
