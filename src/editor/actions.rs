//! Code actions: a finding's fix, and an `accept` or `ignore` comment.

use std::ops;
use std::path::Path;

use gen_lsp_types::{Range, TextEdit};
use serde_json::{Value as Json, json};

use super::diagnostics::{file_of, range_of};
use super::positions::Encoding;
use super::workspace::Workspace;
use crate::analysis::Reported;
use crate::commands::fix;
use crate::files::TreePath;
use crate::finding::comments::REASON_PLACEHOLDER;
use crate::rules::Tag;
use crate::yaml::Source;

/// For the findings on the lines of `range`.
pub fn at(
    workspace: &Workspace,
    file: &Path,
    range: Range,
    encoding: Encoding,
) -> Option<Vec<Json>> {
    let audit = workspace.folder_of(file)?.audit.as_ref()?;
    let is_here = |reported: &&Reported| {
        let own = range_of(reported, encoding);
        own.start.line <= range.end.line
            && range.start.line <= own.end.line
            && file_of(audit, &reported.path) == file
    };
    let action = |title: &str, source: &Source, edits: &[(ops::Range<usize>, String)]| {
        let uri = workspace.uri_of(&audit.places().on_disk(&TreePath::new(source.path())))?;
        let edit = |(range, text): &(ops::Range<usize>, String)| TextEdit {
            range: encoding.range(source, range.clone()),
            new_text: text.clone(),
        };
        Some(
            json!({"title": title, "kind": "quickfix", "edit": {"changes": {uri: edits.iter().map(edit).collect::<Vec<_>>()}}}),
        )
    };
    let (mut fixes, mut comments) = (Vec::new(), Vec::new());
    for reported in audit.findings().filter(is_here) {
        for remedy in &reported.finding.remedies {
            if let Some(splice) = remedy
                .fix
                .as_ref()
                .map(|fix| &fix.splice)
                .filter(|splice| fix::is_safe(splice))
            {
                fixes.extend(action(
                    &format!("Fix: {}", remedy.advice.lines().next().unwrap_or_default()),
                    splice.source(),
                    splice.edits(),
                ));
            }
        }
        // JSON has no comments.
        let Some(span) = reported
            .finding
            .at
            .focus()
            .filter(|span| !TreePath::new(span.path()).has_extension(&["json"]))
        else {
            continue;
        };
        let comment = |title: &str, words: &str| {
            action(
                title,
                span.source(),
                &[comment_above(span.source(), span.start().line - 1, words)],
            )
        };
        // An `accept` counts only against a baseline, and what went unjudged is no edit.
        if audit.has_baseline() && !reported.rule.has(Tag::LimitsPlan) {
            comments.extend(comment(
                "Accept this change, with a reason",
                &format!("accept {REASON_PLACEHOLDER}"),
            ));
        }
        let rule = reported.rule.id;
        comments.extend(comment(
            &format!("Ignore {rule} here"),
            &format!("ignore[{rule}]"),
        ));
    }
    let mut actions = Vec::new();
    // Each cluster repeats the findings of a base.
    for action in fixes.into_iter().chain(comments) {
        if !actions.contains(&action) {
            actions.push(action);
        }
    }
    Some(actions)
}

fn comment_above(source: &Source, line: usize, words: &str) -> (ops::Range<usize>, String) {
    let (start, text) = (source.line_range(line).start, source.line(line));
    let indent = text.strip_suffix(text.trim_start()).unwrap_or_default();
    let newline = source.newline();
    let comment = format!("{indent}# iop-lint: {words}{newline}");
    (start..start, comment)
}
