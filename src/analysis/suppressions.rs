//! Which findings the `ignore` and `accept` comments silence.

use std::collections::HashMap;
use std::sync::Arc;

use super::comparison::Comparison;
use super::side::OldSide;
use crate::files::TreePath;
use crate::finding::comments::{self, Comment, Directive, Silenced};
use crate::rules::Rule;
use crate::yaml::{Source, Span};

/// The comments that count in each file, read when a finding first lands there.
pub struct Suppressions<'a> {
    comparison: &'a Comparison,
    /// What an `accept` may call the cluster.
    names: Vec<String>,
    files: HashMap<String, FileComments>,
}

struct FileComments {
    comments: Vec<Comment>,
    accepted: Silenced,
    /// By rule.
    ignored: HashMap<&'static str, Silenced>,
}

impl<'a> Suppressions<'a> {
    pub fn new(comparison: &'a Comparison, names: Vec<String>) -> Self {
        Self {
            comparison,
            names,
            files: HashMap::new(),
        }
    }

    pub fn cover(&mut self, rule: &Rule, span: &Span) -> Option<Suppression> {
        let read = || {
            let comments = effective_comments(self.comparison, span.source());
            FileComments {
                accepted: Silenced::new(&comments, |directive| {
                    directive.acceptance(&self.names).is_some()
                }),
                ignored: HashMap::new(),
                comments,
            }
        };
        let FileComments {
            comments,
            accepted,
            ignored,
        } = self.files.entry(span.path().into()).or_insert_with(read);
        let line = span.source().line_index(span.range().start);
        if let Some(reason) = accepted
            .by(line)
            .and_then(|index| comments[index].directive.acceptance(&self.names))
        {
            return Some(Suppression::Accepted(reason.into()));
        }
        let ignored = ignored
            .entry(rule.id)
            .or_insert_with(|| Silenced::new(comments, |directive| directive.ignores(rule.id)));
        ignored.by(line).map(|_| Suppression::Ignored)
    }
}

/// An `accept` counts only in the change that adds or rewords it, so last month's cannot hide today's edit.
fn effective_comments(comparison: &Comparison, source: &Arc<Source>) -> Vec<Comment> {
    let is_accept = |comment: &Comment| matches!(comment.directive, Directive::Accept { .. });
    let mut all = comments::of(source);
    if !all.iter().any(is_accept) {
        return all;
    }
    let path = TreePath::new(source.path());
    let fresh = |old: &OldSide| {
        comments::fresh_accepts(
            old.side.files().source(old.path_of(&path)).ok().as_ref(),
            source,
        )
    };
    let mut counted = comparison
        .parents
        .iter()
        .map(fresh)
        .reduce(|a, b| &a & &b)
        .unwrap_or_default();
    counted.extend(comparison.shipped.iter().flat_map(fresh));
    all.retain(|comment| !is_accept(comment) || counted.contains(comment.covers.start()));
    all
}

/// How a comment answers a finding.
pub enum Suppression {
    Ignored,
    /// Holds the reason.
    Accepted(String),
}
