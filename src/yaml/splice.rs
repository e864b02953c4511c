//! Edits that change only the bytes that they must.
//!
//! A splice is worked out from spans and the text around them, and can be wrong for unusual layouts.
//! Callers parse the result and compare it with what they meant before they save it.

use std::ops::Range;
use std::sync::Arc;

use super::emit::{block_lines, flow_entry, literal_lines, takes_lines, to_flow};
use super::node::Node;
use super::origin::{Origin, Provenance, Style};
use super::source::{Source, Span};
use super::tokens::{is_code, scan_tokens};

/// Replacements in one file. Constructors return `None` where the text cannot be edited in place.
#[derive(Clone)]
pub struct Splice {
    source: Arc<Source>,
    edits: Vec<(Range<usize>, String)>,
}

impl Splice {
    /// Gives a scalar, an empty value, an alias or a flow collection a new value.
    pub fn replace(old: &Node, new: &Node) -> Option<Self> {
        let span = written(&old.origin)?;
        if old.origin.style == Style::BlockScalar
            && let Some(lines) = literal_lines(new, 2)
        {
            let (mut splice, label) = (Self::of(span), old.origin.label()?);
            let end = span.range().start + span.text().trim_end().len();
            splice.edits.push((after_colon(&label)?..end, " |-".into()));
            splice.insert_lines(end, label.start().column - 1, lines);
            return Some(splice);
        }
        let mut new = new.clone();
        match span.text().chars().next() {
            Some('\'') => new.origin.style = Style::SingleQuoted,
            Some('"') => new.origin.style = Style::DoubleQuoted,
            _ => {}
        }
        let mut splice = Self::of(span);
        let text = splice.inline(&new);
        match old.origin.style {
            Style::Block | Style::BlockScalar => {
                let colon = after_colon(&old.origin.label()?)?;
                splice.insert(colon, format!(" {text}"));
                splice.cut_lines(colon..span.range().end);
            }
            Style::Empty => {
                let label = old.origin.label()?;
                let colon = after_colon(&label)?;
                if takes_lines(&new)
                    && splice.starts_line(label.range().start)
                    && splice.ends_line(colon)
                {
                    let step = splice.indent_step();
                    splice.insert_lines(
                        colon,
                        label.start().column - 1 + step,
                        block_lines(&new, step),
                    );
                } else {
                    splice.insert(colon, format!(" {text}"));
                }
            }
            _ => splice.edits.push((span.range(), text)),
        }
        Some(splice)
    }

    pub fn rename_key(entry: &Node, key: &str) -> Option<Self> {
        let mut splice = Self::of(written(&entry.origin)?);
        let label = entry.origin.label()?;
        let quote = label
            .text()
            .get(..1)
            .filter(|first| matches!(*first, "'" | "\""))
            .unwrap_or_default();
        splice
            .edits
            .push((label.range(), format!("{quote}{key}{quote}")));
        Some(splice)
    }

    /// Adds a last entry to a mapping, or without a key a last item to a list.
    pub fn append(parent: &Node, key: Option<&str>, value: &Node) -> Option<Self> {
        let span = written(&parent.origin)?;
        let mut splice = Self::of(span);
        match parent.origin.style {
            Style::Block => {
                let (addition, indent) = match key {
                    Some(key) => (Node::map([(key, value.clone())]), span.start().column - 1),
                    None => {
                        let dash = splice.dash_before(parent.items().first()?)?;
                        let indent = splice.source.position(dash).column - 1;
                        (Node::list([value.clone()]), indent)
                    }
                };
                splice.insert_lines(
                    span.range().end,
                    indent,
                    block_lines(&addition, splice.indent_step()),
                );
            }
            Style::Flow => {
                let text = match key {
                    Some(key) if splice.is_json() => {
                        format!("{}: {}", Node::from(key).to_json(), value.to_json())
                    }
                    Some(key) => flow_entry(key, value),
                    None => splice.inline(value),
                };
                splice.append_to_flow(span, &text)?;
            }
            _ => return None,
        }
        Some(splice)
    }

    /// Takes an entry or item out of `parent`. Comments among its lines stay.
    pub fn remove(parent: &Node, child: &Node) -> Option<Self> {
        let span = written(&child.origin)?;
        let mut splice = Self::of(span);
        let label = child.origin.label();
        let end = label
            .as_ref()
            .and_then(after_colon)
            .unwrap_or_default()
            .max(span.range().end);
        match (parent.origin.style, label) {
            (Style::Flow, label) => {
                splice.cut_from_flow(label.unwrap_or_else(|| span.clone()).range().start..end)
            }
            (Style::Block, Some(label)) => splice.cut_lines(label.range().start..end),
            (Style::Block, None) => splice.cut_lines(splice.dash_before(child)?..end),
            _ => return None,
        }
        Some(splice)
    }

    /// Each a range of the source's text, and what takes its place.
    pub fn edits(&self) -> &[(Range<usize>, String)] {
        &self.edits
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// With the edits of another splice of the same file.
    pub fn and(mut self, other: Self) -> Self {
        self.edits.extend(other.edits);
        self
    }

    /// The edited file, in its own encoding. Of edits that overlap, the first counts.
    pub fn apply(&self) -> Vec<u8> {
        let mut edits: Vec<_> = self.edits.iter().collect();
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (original, mut edited, mut copied) = (self.source.bytes(), Vec::new(), 0);
        for (range, text) in edits {
            if let Some(kept) = original.get(copied..self.source.byte_offset(range.start)) {
                edited.extend_from_slice(kept);
                edited.extend(self.source.encode(text));
                copied = self.source.byte_offset(range.end);
            }
        }
        edited.extend_from_slice(original.get(copied..).unwrap_or_default());
        edited
    }

    fn of(span: &Span) -> Self {
        Self {
            source: Arc::clone(span.source()),
            edits: Vec::new(),
        }
    }

    fn insert(&mut self, at: usize, text: String) {
        self.edits.push((at..at, text));
    }

    fn cut(&mut self, range: Range<usize>) {
        self.edits.push((range, String::new()));
    }

    /// Adds lines below the one that holds `after`.
    fn insert_lines(&mut self, after: usize, indent: usize, lines: Vec<String>) {
        let newline = self.source.newline();
        let text = lines
            .iter()
            .map(|line| format!("{newline}{:indent$}{line}", ""))
            .collect();
        self.insert(self.line_of(after).end, text);
    }

    fn append_to_flow(&mut self, collection: &Span, text: &str) -> Option<()> {
        let Range { start, end } = collection.range();
        let mut inside = collection.text().strip_suffix([']', '}'])?.trim_end();
        for comment in scan_tokens(inside).comments.iter().rev() {
            if comment.end >= inside.len() {
                inside = inside.get(..comment.start)?.trim_end();
            }
        }
        let at = start + inside.len();
        let (before, after) = match inside.chars().next_back()? {
            '[' | '{' => {
                self.insert(at, text.into());
                return Some(());
            }
            ',' => ("", ","),
            _ => (",", ""),
        };
        let last_line = self.line_of(at);
        if last_line.end < end {
            let line = self.source.slice(last_line.clone());
            let indent = line.strip_suffix(line.trim_start())?;
            let addition = format!("{}{indent}{text}{after}", self.source.newline());
            self.insert(at, before.into());
            self.insert(last_line.end, addition);
        } else {
            self.insert(at, format!("{before} {text}{after}"));
        }
        Some(())
    }

    /// Cuts a flow entry with the comma after it or, for the last one, the comma before it.
    fn cut_from_flow(&mut self, mut range: Range<usize>) {
        let source = Arc::clone(&self.source);
        let before = source.slice(0..range.start).trim_end();
        let after = source.slice(range.end..source.text().len());
        if let Some(rest) = after.trim_start().strip_prefix(',') {
            range.end = source.text().len() - rest.trim_start_matches(' ').len();
        } else if before.ends_with(',') {
            let comma = before.len() - 1;
            if self.starts_line(range.start) {
                self.cut(comma..comma + 1)
            } else {
                range.start = comma
            }
        }
        self.cut_lines(range);
    }

    /// Cuts `range`, and with it each line that is left blank. Comments stay where they are.
    fn cut_lines(&mut self, range: Range<usize>) {
        let source = Arc::clone(&self.source);
        let comments = scan_tokens(source.slice(range.start..self.line_of(range.end).end)).comments;
        for index in source.line_index(range.start)..=source.line_index(range.end) {
            let line = source.line_range(index);
            let indented = line.end - source.line(index).trim_start().len();
            let comment = comments
                .iter()
                .map(|comment| range.start + comment.start)
                .find(|at| line.contains(at))
                .filter(|&at| at < range.end || self.ends_line(range.end));
            let start = range.start.max(indented);
            let end = comment.unwrap_or(range.end.min(line.end)).max(start);
            if comment.is_none() && start == indented && self.ends_line(end) && index > 0 {
                self.cut(source.line_range(index - 1).end..line.end);
            } else if start != indented && comment.is_some() {
                self.cut(start..start + source.slice(start..end).trim_end().len());
            } else {
                self.cut(start..end);
            }
        }
    }

    fn line_of(&self, offset: usize) -> Range<usize> {
        self.source.line_range(self.source.line_index(offset))
    }

    fn starts_line(&self, offset: usize) -> bool {
        self.source
            .slice(self.line_of(offset).start..offset)
            .trim()
            .is_empty()
    }

    /// Whether nothing but a comment follows on the line.
    fn ends_line(&self, offset: usize) -> bool {
        let rest = self.source.slice(offset..self.line_of(offset).end).trim();
        rest.is_empty() || rest.starts_with('#')
    }

    fn dash_before(&self, item: &Node) -> Option<usize> {
        let before = self.source.slice(0..written(&item.origin)?.range().start);
        before.trim_end().strip_suffix('-').map(str::len)
    }

    /// How far the file first indents a mapping under a key, which is taken as its habit.
    fn indent_step(&self) -> usize {
        let indent = |line: &str| line.len() - line.trim_start().len();
        let code = self.source.text().lines().filter(|line| is_code(line));
        let mut steps = code.clone().zip(code.skip(1)).filter_map(|(key, under)| {
            let is_mapping = key.trim_end().ends_with(':')
                && [key, under]
                    .iter()
                    .all(|line| !line.trim_start().starts_with('-'));
            indent(under)
                .checked_sub(indent(key))
                .filter(|&step| is_mapping && step > 0)
        });
        steps.next().unwrap_or(2)
    }

    fn is_json(&self) -> bool {
        let opening = self.source.text().trim_start();
        opening
            .strip_prefix(['{', '['])
            .is_some_and(|rest| rest.trim_start().starts_with(['"', '{']))
    }

    fn inline(&self, node: &Node) -> String {
        if self.is_json() {
            node.to_json().to_string()
        } else {
            to_flow(node)
        }
    }
}

fn written(origin: &Origin) -> Option<&Span> {
    if origin.provenance == Provenance::Written {
        origin.span.as_ref()
    } else {
        None
    }
}

fn after_colon(label: &Span) -> Option<usize> {
    let text = label.source().text();
    let rest = text
        .get(label.range().end..)?
        .trim_start()
        .strip_prefix(':')?;
    Some(text.len() - rest.len())
}
