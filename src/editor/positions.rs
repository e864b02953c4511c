//! Offsets in a text, and the lines and columns that the client counts.

use std::ops;

use gen_lsp_types::{Position, Range};
use serde_json::Value as Json;

use crate::yaml::Source;

/// What a column counts.
#[derive(Clone, Copy, Default)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    /// The first that the client offers. Every client knows UTF-16.
    pub fn chosen(offered: &Json) -> Self {
        let named = |name: &Json| {
            [Self::Utf8, Self::Utf16, Self::Utf32]
                .into_iter()
                .find(|one| name == one.name())
        };
        offered
            .as_array()
            .and_then(|names| names.iter().find_map(named))
            .unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Utf16 => "utf-16",
            Self::Utf32 => "utf-32",
        }
    }

    fn width(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }

    pub fn range(self, source: &Source, range: ops::Range<usize>) -> Range {
        let [start, end] = [range.start, range.end].map(|offset| {
            let line = source.line_index(offset);
            let before = source.slice(source.line_range(line).start..offset);
            let [line, character] = [line, before.chars().map(|one| self.width(one)).sum()]
                .map(|count| u32::try_from(count).unwrap_or(u32::MAX));
            Position { line, character }
        });
        Range { start, end }
    }

    /// A position past the end of its line or of the text is at that end.
    pub fn offset(self, source: &Source, position: Position) -> usize {
        let line = position.line as usize;
        if line >= source.line_count() {
            return source.text().len();
        }
        let (range, mut column) = (source.line_range(line), 0);
        for (at, character) in source.line(line).char_indices() {
            if column >= position.character as usize {
                return range.start + at;
            }
            column += self.width(character);
        }
        range.end
    }
}
