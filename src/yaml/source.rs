//! A decoded file, and positions in it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use encoding_rs::{Encoding, UTF_8, UTF_16LE};

/// Files that were joined end to end have a byte order mark before each part.
pub(super) const BOM: char = '\u{feff}';

/// The text of one file.
pub struct Source {
    path: String,
    text: String,
    encoding: &'static Encoding,
    /// The bytes that were read, unless they are those of `text`.
    original: Option<Vec<u8>>,
    /// Whether some bytes were no text, as in a GBK comment. They read as U+FFFD.
    has_stray_bytes: bool,
    /// Whether its lines may hold secrets, so that no report quotes them.
    is_secret: bool,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Decodes as kubectl does: UTF-8, or UTF-16 with a byte order mark.
    pub fn new(path: impl Into<String>, bytes: Vec<u8>) -> Arc<Self> {
        Self::with_secrecy(path, bytes, false)
    }

    pub fn with_secrecy(path: impl Into<String>, bytes: Vec<u8>, is_secret: bool) -> Arc<Self> {
        let (text, encoding, has_stray_bytes) = UTF_8.decode(&bytes);
        let text = text.into_owned();
        let original = if text.as_bytes() == bytes {
            None
        } else {
            Some(bytes)
        };
        let line_starts = OnceLock::new();
        Arc::new(Self {
            path: path.into(),
            text,
            encoding,
            original,
            has_stray_bytes,
            is_secret,
            line_starts,
        })
    }

    /// The same file, as one whose lines no report quotes.
    pub fn to_secret(&self) -> Arc<Self> {
        Self::with_secrecy(self.path(), self.bytes().to_vec(), true)
    }

    pub fn is_secret(&self) -> bool {
        self.is_secret
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let clamp = |offset: usize| u32::try_from(offset.min(self.text.len())).unwrap_or(u32::MAX);
        Span {
            source: Arc::clone(self),
            start: clamp(range.start),
            end: clamp(range.end.max(range.start)),
        }
    }

    /// The line that holds `offset`, counted from 0.
    pub fn line_index(&self, offset: usize) -> usize {
        self.line_starts()
            .partition_point(|&start| start <= offset)
            .saturating_sub(1)
    }

    pub fn line_count(&self) -> usize {
        self.line_starts().len()
    }

    /// Where a line lies, without its line break or a byte order mark.
    pub fn line_range(&self, index: usize) -> Range<usize> {
        let starts = self.line_starts();
        let start = starts.get(index).copied().unwrap_or(self.text.len());
        let end = starts.get(index + 1).copied().unwrap_or(self.text.len());
        let line = self.slice(start..end).trim_end_matches(['\r', '\n']);
        let end = start + line.len();
        end - line.trim_start_matches(BOM).len()..end
    }

    pub fn line(&self, index: usize) -> &str {
        self.slice(self.line_range(index))
    }

    pub fn position(&self, offset: usize) -> Position {
        let index = self.line_index(offset);
        let column = self
            .slice(self.line_range(index).start..offset)
            .chars()
            .count();
        Position {
            line: index + 1,
            column: column + 1,
        }
    }

    /// The text in `range`; empty if the range is not one of this text.
    pub fn slice(&self, range: Range<usize>) -> &str {
        self.text.get(range).unwrap_or_default()
    }

    /// The line break that the file uses.
    pub fn newline(&self) -> &'static str {
        match self.text.find('\n') {
            Some(at) if self.slice(0..at).ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    /// The offset of the first character in `range` that stands for bytes which were no text.
    pub(super) fn stray_byte_in(&self, range: &Range<usize>) -> Option<usize> {
        if !self.has_stray_bytes {
            return None;
        }
        Some(
            range.start
                + self
                    .slice(range.clone())
                    .find(char::REPLACEMENT_CHARACTER)?,
        )
    }

    /// The bytes that were read.
    pub fn bytes(&self) -> &[u8] {
        self.original.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// Where an offset in the text lies in [`Self::bytes`].
    pub(super) fn byte_offset(&self, offset: usize) -> usize {
        let mark = Encoding::for_bom(self.bytes()).map_or(0, |(_, length)| length);
        if self.encoding != UTF_8 {
            return mark + 2 * self.slice(0..offset).encode_utf16().count();
        } else if !self.has_stray_bytes {
            return mark + offset;
        }
        // Each run of stray bytes became one replacement character.
        let (mut in_bytes, mut left) = (mark, offset);
        for chunk in self.bytes().get(mark..).unwrap_or_default().utf8_chunks() {
            if left <= chunk.valid().len() {
                break;
            }
            left =
                left.saturating_sub(chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8());
            in_bytes += chunk.valid().len() + chunk.invalid().len();
        }
        in_bytes + left
    }

    /// New text in the file's own encoding. encoding_rs does not write UTF-16.
    pub(super) fn encode(&self, text: &str) -> Vec<u8> {
        if self.encoding == UTF_8 {
            return text.into();
        }
        let unit_bytes = if self.encoding == UTF_16LE {
            u16::to_le_bytes
        } else {
            u16::to_be_bytes
        };
        text.encode_utf16().flat_map(unit_bytes).collect()
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| bytes.get(at..at + 2) != Some(b"\r\n"));
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        })
    }
}

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

/// A stretch of one file.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    start: u32,
    end: u32,
}

impl Span {
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    pub fn path(&self) -> &str {
        self.source.path()
    }

    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_at(&self, other: &Self) -> bool {
        self.path() == other.path() && self.range() == other.range()
    }

    pub fn text(&self) -> &str {
        self.source.slice(self.range())
    }

    pub fn start(&self) -> Position {
        self.source.position(self.range().start)
    }

    pub fn end(&self) -> Position {
        self.source.position(self.range().end)
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{:?}", self.path(), self.range())
    }
}
