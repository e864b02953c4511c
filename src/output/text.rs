//! Colour, and text that is safe to show.

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

use crate::finding::Severity;
use crate::secret;

/// Colours text, if colour is on, and breaks its lines.
#[derive(Clone, Copy)]
pub struct Palette {
    pub is_colored: bool,
    /// In columns.
    pub width: usize,
}

/// A colour or weight on a terminal.
#[derive(Clone, Copy)]
pub enum Color {
    Red,
    Yellow,
    Green,
    Cyan,
    Bold,
    Dim,
}

impl From<Severity> for Color {
    fn from(severity: Severity) -> Self {
        if severity == Severity::Error {
            Self::Red
        } else {
            Self::Yellow
        }
    }
}

impl Palette {
    /// For a file or a pipe. A wider terminal gets no longer lines.
    pub const PLAIN: Self = Self {
        is_colored: false,
        width: 120,
    };

    /// Breaks long lines between words, and indents what follows. A command is left whole, so that it can be copied.
    pub fn wrap(self, text: &str, indent: usize) -> String {
        let indent = " ".repeat(indent);
        let options = textwrap::Options::new(self.width)
            .subsequent_indent(&indent)
            .break_words(false)
            .word_separator(textwrap::WordSeparator::AsciiSpace)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        let is_command = |line: &str| {
            line.starts_with(' ')
                && ["kubectl ", "iop-lint "]
                    .iter()
                    .any(|word| line.trim_start().starts_with(word))
        };
        let wrap = |line: &str| {
            if line.width() <= self.width || is_command(line) {
                line.into()
            } else {
                textwrap::fill(line, &options)
            }
        };
        Vec::from_iter(text.split('\n').map(wrap)).join("\n")
    }
    pub(super) fn paint(self, color: impl Into<Color>, text: &str) -> String {
        let style = match color.into() {
            Color::Red => AnsiColor::Red.on_default().bold(),
            Color::Yellow => AnsiColor::Yellow.on_default().bold(),
            Color::Green => AnsiColor::Green.on_default(),
            Color::Cyan => AnsiColor::Cyan.on_default(),
            Color::Bold => Style::new().bold(),
            Color::Dim => Style::new().dimmed(),
        };
        if self.is_colored {
            format!("{style}{text}{style:#}")
        } else {
            text.into()
        }
    }
}

/// Controls, the characters that reorder or hide text, and the spaces that pass for a plain one or for none.
pub fn is_unprintable(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{a0}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
        )
        || matches!(
            character,
            '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}

/// One line, with whatever a terminal would act on spelled out.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in secret::shown(text).chars() {
        if is_unprintable(character) {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
    }
    shown
}

/// [`printable`], keeping line breaks. A CI runner obeys a line that starts with `::`, so none does.
pub fn printable_lines(text: &str) -> String {
    let safe = |line: &str| match printable(line) {
        text if line.trim_start().starts_with("::") => text.replacen("::", r"\::", 1),
        text => text,
    };
    Vec::from_iter(text.split('\n').map(safe)).join("\n")
}

pub fn pretty_json(value: &impl serde::Serialize) -> String {
    // Our values have only strings for keys, so this cannot fail.
    let text = serde_json::to_string_pretty(value).unwrap_or_default() + "\n";
    if secret::is_in_text(&text) {
        secret::shown(&text).into()
    } else {
        text
    }
}

/// In terminal columns, of which a Chinese character takes two.
pub fn column_widths<'a, const N: usize>(
    rows: impl IntoIterator<Item = &'a [String; N]>,
) -> [usize; N] {
    let mut widths = [0; N];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.width().max(*width);
        }
    }
    widths
}

/// Each cell filled to its column's width, with a gap after it.
pub fn padded(cells: &[impl AsRef<str>], widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, width) in cells.iter().map(AsRef::as_ref).zip(widths) {
        line += cell;
        line += &" ".repeat(width.saturating_sub(cell.width()) + 2);
    }
    line
}
