//! A decoded file, and positions in it.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(super) const BOM: char = '\u{feff}';

#[derive(Clone, Copy, PartialEq, Eq)]
enum ByteOrder {
    Little,
    Big,
}

/// What it takes to turn the text back into the bytes that were read.
enum Encoding {
    Utf8,
    /// Mostly UTF-8, as with GBK comments. Each stray byte is one `_` in the text, so offsets agree.
    Mixed {
        original: Vec<u8>,
        strays: Vec<usize>,
    },
    Utf16(ByteOrder),
    /// Cannot be read faithfully; holds the reason.
    Unsupported(&'static str),
}

/// The text of one file.
pub struct Source {
    path: String,
    text: String,
    encoding: Encoding,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Decodes as kubectl does: UTF-8, or UTF-16 with a byte order mark.
    pub fn new(path: impl Into<String>, bytes: Vec<u8>) -> Arc<Self> {
        let (text, encoding) = decode(bytes);
        Arc::new(Self { path: path.into(), text, encoding, line_starts: OnceLock::new() })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let clamp = |offset: usize| u32::try_from(offset.min(self.text.len())).unwrap_or(u32::MAX);
        Span { source: Arc::clone(self), start: clamp(range.start), end: clamp(range.end.max(range.start)) }
    }

    /// The line that holds `offset`, counted from 0.
    pub fn line_index(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset).saturating_sub(1)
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
        let column = self.slice(self.line_range(index).start..offset).chars().count();
        Position { line: index + 1, column: column + 1 }
    }

    /// The text in `range`; empty if the range is not one of this text.
    pub fn slice(&self, range: Range<usize>) -> &str {
        self.text.get(range).unwrap_or_default()
    }

    /// The line break that the file uses.
    pub(super) fn newline(&self) -> &'static str {
        match self.text.find('\n') {
            Some(at) if self.slice(0..at).ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    pub(super) fn encoding_problem(&self) -> Option<&'static str> {
        match self.encoding {
            Encoding::Unsupported(reason) => Some(reason),
            _ => None,
        }
    }

    /// The offset of the first byte in `range` that was not UTF-8.
    pub(super) fn stray_byte_in(&self, range: &Range<usize>) -> Option<usize> {
        let Encoding::Mixed { strays, .. } = &self.encoding else { return None };
        strays.get(strays.partition_point(|&at| at < range.start)).copied().filter(|&at| at < range.end)
    }

    /// Bytes whose offsets are those of the text, with stray bytes as they were read.
    pub(super) fn raw(&self) -> &[u8] {
        match &self.encoding {
            Encoding::Mixed { original, .. } => original,
            _ => self.text.as_bytes(),
        }
    }

    /// Turns an edited copy of [`Self::raw`] into the file's own encoding.
    pub(super) fn encode(&self, raw: Vec<u8>) -> Vec<u8> {
        let Encoding::Utf16(order) = self.encoding else { return raw };
        let unit_bytes = if order == ByteOrder::Little { u16::to_le_bytes } else { u16::to_be_bytes };
        String::from_utf8_lossy(&raw).encode_utf16().flat_map(unit_bytes).collect()
    }

    /// The bytes that were read.
    pub fn bytes(&self) -> Vec<u8> {
        self.encode(self.raw().to_vec())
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

fn decode(bytes: Vec<u8>) -> (String, Encoding) {
    if let Some(order) = byte_order(&bytes) {
        let units = code_units(&bytes, order);
        return match String::from_utf16(&units) {
            Ok(text) if text.starts_with(BOM) && bytes.len().is_multiple_of(2) => {
                (text, Encoding::Utf16(order))
            }
            _ => (
                String::from_utf16_lossy(&units),
                Encoding::Unsupported("the file is UTF-16, but damaged or without a byte order mark"),
            ),
        };
    }
    let original = match String::from_utf8(bytes) {
        Ok(text) => return (text, Encoding::Utf8),
        Err(error) => error.into_bytes(),
    };
    let (mut text, mut strays) = (String::with_capacity(original.len()), Vec::new());
    for chunk in original.utf8_chunks() {
        text.push_str(chunk.valid());
        for _ in chunk.invalid() {
            strays.push(text.len());
            text.push('_');
        }
    }
    (text, Encoding::Mixed { original, strays })
}

/// Recognises UTF-16 by its byte order mark, or by the zero bytes of its first two ASCII characters.
fn byte_order(bytes: &[u8]) -> Option<ByteOrder> {
    match bytes {
        [0xff, 0xfe, ..] | [1..=127, 0, 1..=127, 0, ..] => Some(ByteOrder::Little),
        [0xfe, 0xff, ..] | [0, 1..=127, 0, 1..=127, ..] => Some(ByteOrder::Big),
        _ => None,
    }
}

fn code_units(bytes: &[u8], order: ByteOrder) -> Vec<u16> {
    let unit = if order == ByteOrder::Little { u16::from_le_bytes } else { u16::from_be_bytes };
    bytes.as_chunks().0.iter().copied().map(unit).collect()
}

pub fn is_utf16(bytes: &[u8]) -> bool {
    byte_order(bytes).is_some()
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
