//! Runs the rules on one root, and tells which findings are new.

use std::collections::{HashMap, HashSet};

use super::settings::Settings;
use crate::finding::{Finding, Identity, Severity};
use crate::rules::{RULES, Rule, RuleContext, Tag};

/// A finding with its rule and level, before it is placed in a file.
pub struct Found {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub identity: Identity,
    pub finding: Finding,
    /// The name and the chart of the release that it is about.
    pub release: Option<(String, &'static str)>,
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
            release: None,
        }
    }
}

/// Runs the rules that have the tag, or all. A rule that is off runs only if a plan needs its findings.
pub fn run_rules(settings: &Settings, context: &RuleContext, tag: Option<Tag>) -> Vec<Found> {
    let mut found = Vec::new();
    for rule in RULES {
        if tag.is_some_and(|tag| !rule.has(tag))
            || (settings.is_off(rule) && !rule.has(Tag::LimitsPlan))
        {
            continue;
        }
        for mut finding in (rule.check)(context) {
            finding.is_doubtful |= context.root.is_guess;
            let install = finding.iop.and_then(|index| context.installs.get(index));
            if install.is_none_or(|install| rule.kinds.contains(&install.document().kind())) {
                let name = install.and_then(|install| install.document().identity());
                let mut one = Found::new(settings, rule, finding, name);
                one.release = install.and_then(|own| own.name().zip(own.document().chart()));
                found.push(one);
            }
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
        for context in contexts {
            for found in run_rules(settings, context, None) {
                let gravest = known.entry(found.identity).or_insert(found.severity);
                *gravest = found.severity.max(*gravest);
            }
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
    let mut shown = run_rules(settings, &now, Some(Tag::ConsoleEdit));
    shown.retain(|one| !known.has(one) && !reported.contains(&one.identity));
    found.extend(shown.into_iter().map(|one| Found {
        severity: Severity::Warning,
        ..one
    }));
}

/// Of the findings about the releases with these indices, keeps those that each of the other contexts has too.
pub fn keep_common<'a>(
    settings: &Settings,
    found: &mut Vec<Found>,
    releases: &[usize],
    others: impl Iterator<Item = RuleContext<'a>>,
) {
    let is_in_doubt = |one: &Found| {
        one.finding
            .iop
            .is_some_and(|index| releases.contains(&index))
    };
    for context in others {
        if !found.iter().any(is_in_doubt) {
            return;
        }
        let known = Known::in_contexts(settings, &[context]);
        found.retain_mut(|one| {
            let severity = known.0.get(&one.identity).filter(|_| is_in_doubt(one));
            one.severity = severity.map_or(one.severity, |&other| other.min(one.severity));
            severity.is_some() || !is_in_doubt(one)
        });
    }
}

/// An upgrade reports what it loses, what only the new version refuses, and what could not be judged.
pub fn keep_for_upgrade(settings: &Settings, found: &mut Vec<Found>, today: RuleContext) {
    let known = Known::in_contexts(settings, &[today]);
    found.retain(|one| {
        one.rule.has(Tag::LimitsPlan) || (one.rule.has(Tag::Upgrade) && !known.has(one))
    });
}
