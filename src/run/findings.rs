//! Runs the rules on one root, and keeps the findings that are to be reported.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::scenes::Case;
use super::session::{OldSide, Session};
use crate::finding::comments::{self, Comment, Directive, Silenced};
use crate::finding::{Finding, Identity, Severity};
use crate::output::Entry;
use crate::render::start_of;
use crate::rules::{Mode, Rule, RuleContext};
use crate::yaml::{Position, Source, Span};

#[derive(Default)]
pub struct Found {
    pub entries: Vec<Entry>,
    pub suppressed: usize,
}

pub fn of(session: &Session, case: &Case, rules: &[&'static Rule]) -> Found {
    let (settings, context) = (&session.request.settings, &case.context);
    let rules: Vec<&Rule> =
        rules.iter().copied().filter(|rule| settings.severity(rule, false).is_some()).collect();
    let mut findings = run(&rules, context);
    if context.mode == Mode::Change && findings.iter().any(|(_, finding)| !finding.always_report) {
        let of_old = |old: &RuleContext| {
            run(&rules, old).iter().map(|(rule, finding)| identity(rule, old, finding)).collect::<Vec<_>>()
        };
        let known: HashSet<Identity> = case.old_scenes().iter().flat_map(of_old).collect();
        findings.retain(|(rule, finding)| {
            finding.always_report || !known.contains(&identity(rule, context, finding))
        });
    }

    let (mut found, mut suppressions, mut reported) =
        (Found::default(), Suppressions { session, files: HashMap::new() }, HashSet::new());
    for (rule, finding) in findings {
        let Some(severity) = settings.severity(rule, finding.is_doubtful) else { continue };
        let span = finding.at.focus().unwrap_or_else(|| start_of(&context.root.id.file));
        if (case.errors_only && severity != Severity::Error)
            || settings.is_excluded(&session.project.root, span.path())
        {
            continue;
        }
        if suppressions.cover(rule, &span) {
            found.suppressed += 1;
        } else if finding.field.is_none()
            || reported.insert((rule.id, finding.iop, finding.workload.clone(), finding.field))
        {
            found.entries.push(entry(session, context, (rule, severity), finding, &span));
        }
    }
    found
}

fn run(rules: &[&'static Rule], context: &RuleContext) -> Vec<(&'static Rule, Finding)> {
    rules
        .iter()
        .flat_map(|&rule| (rule.check)(context).into_iter().map(move |finding| (rule, finding)))
        .collect()
}

fn operator_name(context: &RuleContext, finding: &Finding) -> Option<String> {
    context.iops.get(finding.iop?)?.name()
}

/// What makes two findings of one root the same: never a line or a message.
fn identity(rule: &Rule, context: &RuleContext, finding: &Finding) -> Identity {
    Identity {
        rule: rule.id,
        operator: operator_name(context, finding),
        workload: finding.workload.clone(),
        field: finding.field,
        key: finding.at.key.clone(),
        offending: finding.offending.clone(),
    }
}

fn entry(
    session: &Session,
    context: &RuleContext,
    (rule, severity): (&'static Rule, Severity),
    finding: Finding,
    span: &Span,
) -> Entry {
    let root = &context.root.id;
    let fingerprint =
        identity(rule, context, &finding).fingerprint(&session.repository_path(&root.file), &root.object);
    let (start, end) = (span.start(), span.end());
    Entry {
        rule,
        severity,
        path: session.shown(span.path()),
        repository_path: session.repository_path(span.path()),
        start,
        end: end.max(Position { column: start.column + 1, ..start }),
        related_path: finding.related.as_ref().map(|(span, _)| session.shown(span.path())),
        operator: operator_name(context, &finding),
        root: session.root_name(context.root),
        fingerprint,
        finding,
    }
}

/// The comments that count in each file, read when a finding first lands there.
struct Suppressions<'a> {
    session: &'a Session<'a>,
    files: HashMap<String, (Vec<Comment>, HashMap<&'static str, Silenced>)>,
}

impl Suppressions<'_> {
    fn cover(&mut self, rule: &Rule, span: &Span) -> bool {
        let (comments, by_rule) = self
            .files
            .entry(span.path().into())
            .or_insert_with(|| (effective_comments(self.session, span.source()), HashMap::new()));
        let silenced = by_rule.entry(rule.id).or_insert_with(|| Silenced::new(comments, rule.id));
        silenced.contains(span.source().line_index(span.range().start))
    }
}

/// An `accept` counts only in the change that adds or rewords it, so last month's cannot hide today's edit.
fn effective_comments(session: &Session, source: &Arc<Source>) -> Vec<Comment> {
    let mut all = comments::of(source);
    if all.iter().any(|comment| matches!(comment.directive, Directive::Accept(_))) {
        let fresh = |side: &OldSide| {
            comments::fresh_accepts(
                side.workspace.files.source(side.path_of(source.path())).ok().as_ref(),
                source,
            )
        };
        let in_change = session.parents.iter().map(fresh).reduce(|a, b| &a & &b).unwrap_or_default();
        let counted = &in_change | &session.shipped.as_ref().map(fresh).unwrap_or_default();
        all.retain(|comment| {
            !matches!(comment.directive, Directive::Accept(_)) || counted.contains(comment.covers.start())
        });
    }
    all
}
