//! The line that was edited, for a value that a program rendered.
//!
//! Helm and commands report no lines, and an ApplicationSet fills in strings, so their values point
//! at a template or at the config. The change itself tells more.

use similar::{ChangeTag, TextDiff};

use super::side::{OldSide, Side};
use crate::files::TreePath;
use crate::finding::Finding;
use crate::render::{Root, RootKind, Use};
use crate::yaml::{Node, Provenance, Span};

/// `None` if the finding is in the right place already.
pub fn behind(finding: &Finding, root: &Root, new: &Side, old: &OldSide) -> Option<Span> {
    let is_by_program = root.kind == RootKind::Command
        || (root.kind != RootKind::Chart && !root.releases.is_empty());
    let is_indirect = match finding.at.provenance {
        Provenance::Written => false,
        Provenance::Rendered => is_by_program || root.kind == RootKind::Argo,
        Provenance::Default => is_by_program,
    };
    if !is_indirect {
        return None;
    }
    let mut inputs: Vec<(&TreePath, Use)> = root.inputs.among(&old.changed).collect();
    // A command's own file is the config, which holds none of its values.
    inputs.retain(|&(path, _)| root.kind != RootKind::Command || *path != root.id.file);
    inputs.sort_by_key(|&(_, how)| how != Use::Read);
    let lines: Vec<Span> = inputs
        .iter()
        .flat_map(|(path, _)| edited_lines(path, new, old))
        .collect();
    let own = finding.at.focus();
    if own.is_some_and(|own| {
        lines
            .iter()
            .any(|line| line.path() == own.path() && line.start().line == own.start().line)
    }) {
        return None;
    }
    let values: Vec<_> = finding
        .after
        .iter()
        .flat_map(Node::descendants)
        .filter_map(Node::text)
        .collect();
    let has_value = |line: &&Span| {
        let mut words = line
            .text()
            .split(|letter: char| !letter.is_alphanumeric() && !"-._/%".contains(letter));
        words.any(|word| values.iter().any(|value| value == word))
    };
    lines.iter().find(has_value).or(lines.first()).cloned()
}

/// The lines of code that are new, then those that follow a deletion.
fn edited_lines(path: &TreePath, new: &Side, old: &OldSide) -> Vec<Span> {
    let Ok(after) = new.workspace().files.source(path) else {
        return Vec::new();
    };
    let before = old.side.workspace().files.source(old.path_of(path));
    let diff = TextDiff::from_lines(
        before.as_ref().map_or("", |source| source.text()),
        after.text(),
    );
    let (mut inserted, mut after_deletion, mut index) = (Vec::new(), Vec::new(), 0);
    for change in diff.iter_all_changes() {
        let code = change.value().trim();
        let is_code = !code.is_empty() && !code.starts_with('#');
        match change.tag() {
            ChangeTag::Insert if is_code => inserted.push(index),
            ChangeTag::Delete if is_code => after_deletion.push(index),
            _ => {}
        }
        index += usize::from(change.tag() != ChangeTag::Delete);
    }
    let span = |line: usize| {
        let line = line.min(after.line_count().saturating_sub(1));
        let (start, text) = (after.line_range(line).start, after.line(line));
        let indent = text.len() - text.trim_start().len();
        after.span(start + indent..start + indent + text.trim().len())
    };
    inserted
        .into_iter()
        .chain(after_deletion)
        .map(span)
        .collect()
}
