//! Runs the rules on one root, and keeps the findings that are to be reported.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::scenes::Case;
use super::session::{OldSide, Session};
use crate::checks::comments::{self, Comment, Directive, Silenced};
use crate::checks::{Finding, Mode, Rule, Scene, Severity};
use crate::render::start_of;
use crate::report::Entry;
use crate::source::hexadecimal;
use crate::yaml::{Position, Source, Span};

#[derive(Default)]
pub struct Found {
    pub entries: Vec<Entry>,
    pub suppressed: usize,
}

pub fn of(session: &Session, case: &Case, rules: &[&'static Rule]) -> Found {
    let (settings, scene) = (&session.request.settings, &case.scene);
    let rules: Vec<&Rule> =
        rules.iter().copied().filter(|rule| settings.severity(rule, false).is_some()).collect();
    let mut findings = run(&rules, scene);
    if scene.mode == Mode::Change && findings.iter().any(|(_, finding)| !finding.repeats) {
        let of_old = |old: &Scene| {
            run(&rules, old).iter().map(|(rule, finding)| identity(rule, old, finding)).collect::<Vec<_>>()
        };
        let known: HashSet<String> = case.old_scenes().iter().flat_map(of_old).collect();
        findings
            .retain(|(rule, finding)| finding.repeats || !known.contains(&identity(rule, scene, finding)));
    }

    let (mut found, mut suppressions, mut reported) =
        (Found::default(), Suppressions { session, files: HashMap::new() }, HashSet::new());
    for (rule, finding) in findings {
        let Some(severity) = settings.severity(rule, finding.is_doubtful) else { continue };
        let span = finding.at.focus().unwrap_or_else(|| start_of(&scene.root.id.file));
        if (case.errors_only && severity != Severity::Error)
            || settings.is_excluded(&session.project.root, span.path())
        {
            continue;
        }
        if suppressions.cover(rule, &span) {
            found.suppressed += 1;
        } else if finding.field.is_none()
            || reported.insert((rule.id, finding.subject, finding.workload.clone(), finding.field))
        {
            found.entries.push(entry(session, scene, (rule, severity), finding, &span));
        }
    }
    found
}

fn run(rules: &[&'static Rule], scene: &Scene) -> Vec<(&'static Rule, Finding)> {
    rules
        .iter()
        .flat_map(|&rule| (rule.check)(scene).into_iter().map(move |finding| (rule, finding)))
        .collect()
}

fn operator_name(scene: &Scene, finding: &Finding) -> Option<String> {
    scene.subjects.get(finding.subject?)?.name()
}

/// What makes two findings of one root the same: never a line or a message.
fn identity(rule: &Rule, scene: &Scene, finding: &Finding) -> String {
    let workload = finding.workload.as_ref().map(|id| format!("{}/{id}", id.namespace));
    let field = finding.field.map(|field| field.name().to_owned());
    let parts =
        [operator_name(scene, finding), workload, field, finding.key()].map(Option::unwrap_or_default);
    format!("{}\0{}\0{}", rule.id, parts.join("\0"), finding.offending)
}

fn entry(
    session: &Session,
    scene: &Scene,
    (rule, severity): (&'static Rule, Severity),
    finding: Finding,
    span: &Span,
) -> Entry {
    let root = &scene.root.id;
    let place = format!("{}\0{}", session.repository_path(&root.file), root.object);
    let digest = Sha256::new()
        .chain_update(place)
        .chain_update([0])
        .chain_update(identity(rule, scene, &finding))
        .finalize();
    let (start, end) = (span.start(), span.end());
    Entry {
        rule,
        severity,
        path: session.shown(span.path()),
        repository_path: session.repository_path(span.path()),
        start,
        end: end.max(Position { column: start.column + 1, ..start }),
        related_path: finding.related.as_ref().map(|(span, _)| session.shown(span.path())),
        operator: operator_name(scene, &finding),
        root: session.root_name(scene.root),
        fingerprint: hexadecimal(&digest[..16]),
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
