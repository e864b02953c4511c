//! Markdown, for a step summary or a comment.

use std::cmp::Reverse;

use super::cause::Cause;
use super::text::printable;
use super::{Report, history};

/// GitHub drops a step summary of over 1 MiB whole, and one summary holds both a report and a plan.
const MAX_BYTES: usize = 400_000;

pub fn render(report: &Report) -> String {
    let mut causes = report.causes();
    causes.sort_by_key(|cause| Reverse(cause.first().severity));
    causes.extend(report.accepted_causes());
    let notes: String = report
        .summary
        .not_checked()
        .iter()
        .map(|note| format!("- Not checked: {}.\n", escape(note)))
        .collect();
    let notes = if notes.is_empty() {
        notes
    } else {
        notes + "\n"
    };
    format!(
        "## iop-lint\n\n**{}**\n\n{notes}{}{}",
        report.verdict(),
        report
            .summary
            .history
            .as_ref()
            .map(history::markdown)
            .unwrap_or_default(),
        within_limit(causes.iter().map(section))
    )
}

fn section(cause: &Cause) -> String {
    let first = cause.first();
    let level = if cause.reason.is_some() {
        "accepted"
    } else {
        first.severity.name()
    };
    let mut out = format!(
        "**{level}** `{}` at {}\n\n{}\n\n",
        first.rule.id,
        escape(&first.location()),
        escape(&cause.message)
    );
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

/// Escapes only what could be markup where it stands, so that the raw text stays readable.
pub(super) fn escape(text: &str) -> String {
    let letters: Vec<char> = printable(text).chars().collect();
    let mut escaped = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let (before, after) = (
            index.checked_sub(1).map(|at| letters[at]),
            letters.get(index + 1).copied(),
        );
        let is_markup = match letter {
            '_' => {
                !(before.is_some_and(char::is_alphanumeric)
                    && after.is_some_and(char::is_alphanumeric))
            }
            // A link, or an emoji.
            ':' => after.is_some_and(|next| next == '/' || next.is_alphabetic()),
            '-' | '+' => index == 0 && after.is_some(),
            _ => "\\`*[]<>#|~&$@".contains(letter),
        };
        if is_markup {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}
