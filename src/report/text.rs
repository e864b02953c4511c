//! Colour, and text that is safe to show.

use crate::checks::Severity;

#[derive(Clone, Copy)]
pub struct Palette {
    pub is_colored: bool,
}

#[derive(Clone, Copy)]
pub enum Ink {
    Red,
    Yellow,
    Green,
    Cyan,
    Bold,
    Dim,
}

impl From<Severity> for Ink {
    fn from(severity: Severity) -> Self {
        if severity == Severity::Error { Self::Red } else { Self::Yellow }
    }
}

impl Palette {
    pub(super) fn paint(self, ink: impl Into<Ink>, text: &str) -> String {
        let code = match ink.into() {
            Ink::Red => "1;31",
            Ink::Yellow => "1;33",
            Ink::Green => "32",
            Ink::Cyan => "36",
            Ink::Bold => "1",
            Ink::Dim => "2",
        };
        if self.is_colored { format!("\x1b[{code}m{text}\x1b[0m") } else { text.into() }
    }
}

/// Controls, and the characters that reorder or hide text.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(character, '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// One line, with whatever a terminal would act on spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
    }
    shown
}

/// [`printable`], keeping line breaks.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

pub fn pretty_json(value: &impl serde::Serialize) -> String {
    // Our values have only strings for keys, so this cannot fail.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
