//! Markdown that stays text whatever it holds: escaping, tables and a size limit.

use super::text::printable;

/// GitHub drops a step summary of over 1 MiB whole, and one summary holds both a report and a plan.
pub const MAX_BYTES: usize = 400_000;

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

/// Escapes only what could be markup where it stands, so that the raw text stays readable.
pub(super) fn escape(text: &str) -> String {
    let letters: Vec<char> = printable(text).chars().collect();
    let mut escaped = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let before = index.checked_sub(1).map(|at| letters[at]);
        let after = letters.get(index + 1).copied();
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
