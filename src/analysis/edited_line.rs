//! The line that was edited, for a value that a program rendered.
//!
//! Helm and commands report no lines, and an ApplicationSet fills in strings, so their values point
//! at a template or at the config. The change itself tells more.

use std::sync::Arc;

use similar::{ChangeTag, TextDiff};

use super::side::{OldSide, Side};
use crate::files::TreePath;
use crate::finding::{Finding, OffendingValue};
use crate::render::{Root, RootKind, UncheckedKind, Use};
use crate::yaml::{Node, Provenance, Source, Span, is_code};

/// `None` if the finding is in the right place already.
pub fn behind(finding: &Finding, root: &Root, new: &Side, old: &OldSide) -> Option<Span> {
    // A chart that was not rendered is reported at one of its templates, which the change may have left alone.
    let is_elsewhere = match &finding.offending {
        OffendingValue::Unchecked { kind, file, .. } => {
            *kind == UncheckedKind::ChartNotRun && !old.changed.contains(file.as_str())
        }
        OffendingValue::Leaves(_) | OffendingValue::Value(_) => is_indirect(finding, root),
        _ => false,
    };
    if !is_elsewhere {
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
    let line = lines.iter().find(has_value).or(lines.first())?;
    Some(hidden_if_secret(line.clone(), root))
}

/// Where the line that `then` pointed at in its commit is on today's side, if `finding` needs that and it is still there.
pub fn again(finding: &Finding, then: &Finding, root: &Root, today: &Side) -> Option<Span> {
    let old = then.at.focus().filter(|_| is_indirect(finding, root))?;
    let source = today.files().source(&TreePath::new(old.path())).ok()?;
    let old_line = old.start().line - 1;
    let same = (0..source.line_count())
        .filter(|&line| source.line(line).trim() == old.source().line(old_line).trim());
    let line = code_on(&source, same.min_by_key(|line| line.abs_diff(old_line))?);
    Some(hidden_if_secret(line, root))
}

fn hidden_if_secret(line: Span, root: &Root) -> Span {
    if root.takes_secrets_from(line.path()) {
        line.source().to_secret().span(line.range())
    } else {
        line
    }
}

fn is_indirect(finding: &Finding, root: &Root) -> bool {
    let is_by_program = root.kind == RootKind::Command
        || (root.kind != RootKind::Chart && !root.releases.is_empty());
    match finding.at.provenance {
        Provenance::Written => false,
        Provenance::Rendered => is_by_program || root.kind == RootKind::Argo,
        Provenance::Default => is_by_program,
    }
}

/// A line without its indentation.
fn code_on(source: &Arc<Source>, line: usize) -> Span {
    let line = line.min(source.line_count().saturating_sub(1));
    let (start, text) = (source.line_range(line).start, source.line(line));
    let indent = text.len() - text.trim_start().len();
    source.span(start + indent..start + indent + text.trim().len())
}

/// The lines of code that are new, then those that follow a deletion.
pub fn edited_lines(path: &TreePath, new: &Side, old: &OldSide) -> Vec<Span> {
    let Ok(after) = new.files().source(path) else {
        return Vec::new();
    };
    let before = old.side.files().source(old.path_of(path));
    // Without their line breaks, which git may have changed on the way to the disk.
    let [old_lines, new_lines]: [Vec<&str>; 2] = [
        before.as_ref().map_or("", |source| source.text()),
        after.text(),
    ]
    .map(|text| text.lines().collect());
    let diff = TextDiff::from_slices(&old_lines, &new_lines);
    let (mut inserted, mut after_deletion, mut index) = (Vec::new(), Vec::new(), 0);
    for change in diff.iter_all_changes() {
        match change.tag() {
            ChangeTag::Insert if is_code(change.value()) => inserted.push(index),
            ChangeTag::Delete if is_code(change.value()) => after_deletion.push(index),
            _ => {}
        }
        index += usize::from(change.tag() != ChangeTag::Delete);
    }

    inserted
        .into_iter()
        .chain(after_deletion)
        .map(|line| code_on(&after, line))
        .collect()
}
