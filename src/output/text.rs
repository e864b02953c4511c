//! Colour, and text that is safe to show.

use anstyle::{AnsiColor, Style};

use crate::finding::Severity;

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
        if severity == Severity::Error {
            Self::Red
        } else {
            Self::Yellow
        }
    }
}

impl Palette {
    pub(super) fn paint(self, ink: impl Into<Ink>, text: &str) -> String {
        let style = match ink.into() {
            Ink::Red => AnsiColor::Red.on_default().bold(),
            Ink::Yellow => AnsiColor::Yellow.on_default().bold(),
            Ink::Green => AnsiColor::Green.on_default(),
            Ink::Cyan => AnsiColor::Cyan.on_default(),
            Ink::Bold => Style::new().bold(),
            Ink::Dim => Style::new().dimmed(),
        };
        if self.is_colored {
            format!("{style}{text}{style:#}")
        } else {
            text.into()
        }
    }
}

/// Controls, and the characters that reorder or hide text.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(
            character,
            '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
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
    text.split('\n')
        .map(printable)
        .collect::<Vec<_>>()
        .join("\n")
}

pub fn pretty_json(value: &impl serde::Serialize) -> String {
    // Our values have only strings for keys, so this cannot fail.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}
