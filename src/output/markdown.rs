//! Markdown, for a step summary or a comment.

use std::cmp::Reverse;

use super::cause::Cause;
use super::links::Links;
use super::markup::{escape, within_limit};
use super::{Report, history};

pub fn render(report: &Report, max_bytes: usize) -> String {
    let mut causes = report.causes();
    causes.sort_by_key(|cause| Reverse(cause.first().severity));
    let verdict = report.verdict_on(causes.iter().map(|cause| cause.first().severity));
    causes.extend(report.accepted_causes());
    let mut notes = String::new();
    for note in report.summary.not_checked() {
        notes += &format!("- Not checked: {}.\n", escape(&note));
    }
    for note in report.summary.policy_notes() {
        notes += &format!("- {}\n", escape(&note));
    }
    if !notes.is_empty() {
        notes.push('\n');
    }
    let history = report.summary.history.as_ref().map(history::markdown);
    let sections = causes.iter().map(|cause| section(cause, &report.links));
    let body = history.unwrap_or_default() + &within_limit(sections, max_bytes);
    format!("## iop-lint\n\n**{verdict}**\n\n{notes}{body}")
}

fn section(cause: &Cause, links: &Links) -> String {
    let first = cause.first();
    let level = if cause.reason.is_some() {
        "accepted"
    } else {
        first.severity.name()
    };
    let place = escape(&first.location());
    let link = links.around(place, &first.repository_path, first.start.line);
    let (rule, message) = (first.rule.id, escape(&cause.message));
    let mut out = format!("**{level}** `{rule}` at {link}\n\n{message}\n\n");
    let clusters = cause
        .clusters()
        .iter()
        .map(|(word, names)| format!("{word}: {names}"))
        .collect::<Vec<_>>();
    let reason = cause
        .reason
        .as_ref()
        .map(|reason| format!("reason: {reason}"));
    let items: String = cause
        .details
        .iter()
        .chain(&clusters)
        .chain(&reason)
        .map(|item| format!("- {}\n", escape(item)))
        .collect();
    if !items.is_empty() {
        out += &format!("{items}\n");
    }
    let help = if cause.reason.is_some() {
        cause.commands().join("\n")
    } else {
        cause.help()
    };
    if !help.is_empty() {
        // A fence ends only at a run of backticks that is as long as its own.
        let longest = help
            .split(|letter| letter != '`')
            .map(str::len)
            .max()
            .unwrap_or_default();
        let fence = "`".repeat(longest.max(2) + 1);
        out += &format!("{fence}text\n{help}\n{fence}\n\n");
    }
    out
}
