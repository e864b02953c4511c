//! Characters that get into YAML by pasting or by an input method, and that a parser's message does not name.

use super::tokens::is_code;

const HABITS: [(&str, &str); 6] = [
    ("```", "has a Markdown fence; remove it"),
    ("\u{a0}", "has a no-break space; type a plain one"),
    ("\u{3000}", "has a full-width space; type a plain one"),
    ("\u{200b}", "has a zero-width space; remove it"),
    ("：", "has a full-width colon; type a plain one"),
    ("，", "has a full-width comma; type a plain one"),
];

/// The likely cause of a syntax error at this offset. The parser often stops one line of code after it.
pub fn likely_cause(text: &str, at: usize) -> Option<String> {
    let end = at + text.get(at..)?.find('\n').unwrap_or(text.len() - at);
    let lines = text[..end].rsplit('\n').filter(|line| is_code(line));
    for (line, which) in lines.zip(["this line", "the line before"]) {
        let code = line.split(" #").next().unwrap_or(line);
        if let Some((_, cause)) = HABITS.iter().find(|(habit, _)| code.contains(habit)) {
            return Some(format!("{which} {cause}"));
        }
    }
    None
}
