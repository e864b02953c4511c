//! Markdown, for a step summary or a comment.

use super::text::{printable, printable_lines};
use super::{Report, history};
use crate::analysis::Reported;

/// GitHub drops a step summary of over 1 MiB whole, and one summary holds both a report and a plan.
const MAX_BYTES: usize = 400_000;

pub fn render(report: &Report) -> String {
    let notes: String = report
        .summary
        .not_checked()
        .iter()
        .map(|note| format!("- Not checked: {}.\n", escape(note)))
        .collect();
    format!(
        "## iop-lint\n\n**{}**\n\n{notes}\n{}{}",
        report.verdict(),
        report
            .summary
            .history
            .as_ref()
            .map(history::markdown)
            .unwrap_or_default(),
        within_limit(report.worst_first().map(section))
    )
}

fn section(reported: &Reported) -> String {
    let help = printable_lines(&reported.finding.help_text()).replace('\n', "\n    ");
    format!(
        "**{}** `{}` at {}\n\n{}\n\n    {help}\n\n",
        reported.severity.name(),
        reported.rule.id,
        escape(&reported.location()),
        escape(&reported.headline())
    )
}

pub(super) fn within_limit(mut sections: impl Iterator<Item = String>) -> String {
    let mut out = String::new();
    while let Some(section) = sections.next() {
        if out.len() + section.len() > MAX_BYTES {
            return out
                + &format!(
                    "{} more are left out here; run iop-lint to see them.\n",
                    sections.count() + 1
                );
        }
        out += &section;
    }
    out
}

pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in printable(text).chars() {
        if "\\`*_{}[]<>()#!|~&$@:".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}
