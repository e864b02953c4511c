//! Runs the rules on one root, and keeps the findings that are to be reported.

use std::collections::{HashMap, HashSet};

use super::comparison::Comparison;
use super::edited_line;
use super::result::{Accepted, Hidden, Reported, Suppression};
use super::settings::{Cluster, Settings};
use super::state::Analysis;
use super::suppressions::Suppressions;
use crate::files::TreePath;
use crate::finding::{Finding, Identity, Severity};
use crate::render::{Root, start_of};
use crate::rules::{RULES, Rule, RuleContext};
use crate::yaml::{Position, Span};

pub struct Found {
    rule: &'static Rule,
    severity: Severity,
    identity: Identity,
    finding: Finding,
}

impl Found {
    pub fn new(
        settings: &Settings,
        rule: &'static Rule,
        finding: Finding,
        operator: Option<String>,
    ) -> Self {
        let identity = Identity {
            rule: rule.id,
            operator,
            workload: finding.workload.clone(),
            field: finding.field,
            key: finding.at.key.clone(),
            offending: finding.offending.clone(),
        };
        Self {
            rule,
            severity: settings.severity(rule, &finding),
            identity,
            finding,
        }
    }
}

/// Runs those of the rules that are on, and that `is_wanted` picks.
pub fn run_rules(
    settings: &Settings,
    context: &RuleContext,
    is_wanted: fn(&Rule) -> bool,
) -> Vec<Found> {
    let mut found = Vec::new();
    for rule in RULES
        .iter()
        .filter(|rule| is_wanted(rule) && (rule.is_always_run() || !settings.is_off(rule)))
    {
        for finding in (rule.check)(context) {
            let operator = finding
                .iop
                .and_then(|index| context.installs.get(index)?.name());
            found.push(Found::new(settings, rule, finding, operator));
        }
    }
    found
}

/// A change reports only what it brings.
pub fn drop_known<'a>(
    settings: &Settings,
    found: &mut Vec<Found>,
    old_sides: impl FnOnce() -> Vec<RuleContext<'a>>,
) {
    if found.iter().all(|one| one.finding.always_report) {
        return;
    }
    let known = Known::in_contexts(settings, &old_sides());
    found.retain(|one| one.finding.always_report || !known.has(one));
}

/// The findings that were there before, each at its gravest.
struct Known(HashMap<Identity, Severity>);

impl Known {
    fn in_contexts(settings: &Settings, contexts: &[RuleContext]) -> Self {
        let mut known = HashMap::new();
        for Found {
            identity, severity, ..
        } in contexts
            .iter()
            .flat_map(|context| run_rules(settings, context, |_| true))
        {
            let gravest = known.entry(identity).or_insert(severity);
            *gravest = severity.max(*gravest);
        }
        Self(known)
    }

    /// A warning that becomes an error, as it can when the version moves, is news.
    fn has(&self, found: &Found) -> bool {
        self.0
            .get(&found.identity)
            .is_some_and(|&severity| severity >= found.severity)
    }
}

/// The console edits that `now` shows and `before` did not, as warnings: whoever refreshes a snapshot did not make them.
pub fn add_newly_shown(
    settings: &Settings,
    found: &mut Vec<Found>,
    now: RuleContext,
    before: RuleContext,
) {
    let (known, reported): (_, HashSet<&Identity>) = (
        Known::in_contexts(settings, &[before]),
        found.iter().map(|one| &one.identity).collect(),
    );
    let mut shown = run_rules(settings, &now, Rule::shows_console_edits);
    shown.retain(|one| !known.has(one) && !reported.contains(&one.identity));
    found.extend(shown.into_iter().map(|one| Found {
        severity: Severity::Warning,
        ..one
    }));
}

pub fn drop_warnings(found: &mut Vec<Found>) {
    found.retain(|one| one.severity == Severity::Error);
}

/// An upgrade reports what it loses, what only the new version refuses, and what could not be judged.
pub fn keep_for_upgrade(settings: &Settings, found: &mut Vec<Found>, today: RuleContext) {
    let known = Known::in_contexts(settings, &[today]);
    found.retain(|one| one.finding.limits_plan || (one.rule.bears_on_upgrade() && !known.has(one)));
}

/// What becomes of one root's findings once its comments are heeded.
#[derive(Default)]
pub struct Sorted {
    pub reported: Vec<Reported>,
    pub accepted: Vec<Accepted>,
    pub hidden: Vec<Hidden>,
    /// How many comments silenced, the accepted ones too.
    pub suppressed: usize,
}

pub fn report(
    analysis: &Analysis,
    comparison: &Comparison,
    root: &Root,
    found: Vec<Found>,
) -> Sorted {
    let (mut sorted, mut fields) = (Sorted::default(), HashSet::new());
    if found.is_empty() {
        return sorted;
    }
    let cluster = analysis.cluster_of(root);
    // A comment means the same from any working directory, so a root goes by its path from the top too.
    let names = cluster
        .name
        .clone()
        .into_iter()
        .chain(root.path().map(|path| path.to_string()))
        .chain([root.object_name()]);
    let mut suppressions = Suppressions::new(comparison, names.collect());
    let selection = comparison.new.workspace().files.selection();
    for mut one in found {
        let mut suppression = None;
        if let Some(old) = comparison.parents.first()
            && one.rule.id == "ignored-edit"
            && let Some(edited) = edited_line::behind(&one.finding, root, &comparison.new, old)
        {
            // A comment counts in either place.
            suppression = one
                .finding
                .at
                .focus()
                .and_then(|span| suppressions.cover(one.rule, &span));
            one.finding.move_to(edited);
        }
        let Found { rule, finding, .. } = &one;
        let span = finding
            .at
            .focus()
            .unwrap_or_else(|| start_of(&root.id.file));
        if selection.is_excluded(&TreePath::new(span.path())) {
            continue;
        }
        let (suppression, is_off) = (
            suppression.or_else(|| suppressions.cover(rule, &span)),
            analysis.settings.is_off(rule),
        );
        let is_repeat = suppression.is_none()
            && finding.field.is_some()
            && !fields.insert((
                rule.id,
                finding.iop,
                finding.workload.clone(),
                finding.field,
            ));
        if is_repeat {
            continue;
        }
        sorted.suppressed += usize::from(suppression.is_some() && !is_off);
        let reported = place(analysis, root, &cluster, one, &span);
        match suppression {
            None if !is_off => sorted.reported.push(reported),
            Some(Suppression::Accepted(reason)) if !is_off => {
                sorted.accepted.push(Accepted { reported, reason })
            }
            _ => sorted.hidden.push(Hidden {
                reported,
                suppression,
            }),
        }
    }
    sorted
}

fn place(
    analysis: &Analysis,
    root: &Root,
    cluster: &Cluster,
    found: Found,
    span: &Span,
) -> Reported {
    let Found {
        rule,
        severity,
        identity,
        mut finding,
    } = found;
    finding.aim_commands_at(cluster.context.as_deref());
    let (places, path, start) = (&analysis.places, TreePath::new(span.path()), span.start());
    Reported {
        rule,
        severity,
        path: places.shown(&path),
        repository_path: places.in_repository(&path),
        start,
        end: span.end().max(Position {
            column: start.column + 1,
            ..start
        }),
        related_path: finding
            .related
            .as_ref()
            .map(|(span, _)| places.shown(&TreePath::new(span.path()))),
        root: analysis.root_name(root),
        cluster: cluster.name.clone(),
        fingerprint: identity
            .fingerprint(&places.in_repository(&root.id.file), &root.object_name()),
        operator: identity.operator,
        finding,
    }
}
