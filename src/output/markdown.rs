//! Markdown, for a step summary or a comment.

use std::cmp::Reverse;

use super::cause::Cause;
use super::links::Links;
use super::text::printable;
use super::{Report, history};

/// GitHub drops a step summary of over 1 MiB whole, and one summary holds both a report and a plan.
pub const MAX_BYTES: usize = 400_000;

pub fn render(report: &Report, max_bytes: usize) -> String {
    let mut causes = report.causes();
    causes.sort_by_key(|cause| Reverse(cause.first().severity));
    causes.extend(report.accepted_causes());
    let mut notes = String::new();
    for note in report.summary.not_checked() {
        notes += &format!("- Not checked: {}.\n", escape(&note));
    }
    for note in report.summary.policy_notes() {
        notes += &format!("- {}\n", escape(&note));
    }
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
        within_limit(
            causes.iter().map(|cause| section(cause, &report.links)),
            max_bytes
        )
    )
}

fn section(cause: &Cause, links: &Links) -> String {
    let first = cause.first();
    let level = if cause.reason.is_some() {
        "accepted"
    } else {
        first.severity.name()
    };
    let mut out = format!(
        "**{level}** `{}` at {}\n\n{}\n\n",
        first.rule.id,
        links.around(
            escape(&first.location()),
            &first.repository_path,
            first.start.line
        ),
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

/// As many of the sections as fit, and a count of the rest.
pub(super) fn within_limit(sections: impl Iterator<Item = String>, max_bytes: usize) -> String {
    let (mut out, mut left_out) = (String::new(), 0);
    for section in sections {
        if out.len() + section.len() > max_bytes {
            left_out += 1;
        } else {
            out += &section;
        }
    }
    if left_out > 0 {
        out += &format!("\n{left_out} more are left out here; run iop-lint to see them.\n\n");
    }
    out
}

/// The cells are Markdown already.
pub(super) fn row(cells: impl IntoIterator<Item = String>) -> String {
    format!(
        "| {} |\n",
        cells.into_iter().collect::<Vec<_>>().join(" | ")
    )
}

/// The first two lines of a table.
pub(super) fn heading(names: &[&str]) -> String {
    format!(
        "| {} |\n|{}\n",
        names.join(" | "),
        "---|".repeat(names.len())
    )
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
        // In a comment, GitHub notifies `@name` and links `#12` even after a backslash. A word joiner stops that.
        if "@#".contains(letter)
            && after.is_some_and(char::is_alphanumeric)
            && !before.is_some_and(char::is_alphanumeric)
        {
            escaped += "&#8288;";
        }
    }
    escaped
}
