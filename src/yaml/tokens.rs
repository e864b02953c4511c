//! A forgiving scan for what the parser does not report. It works on text that is not YAML, such as templates.

use std::ops::Range;

/// Offsets in the scanned text.
#[derive(Debug, Default)]
pub struct Tokens {
    /// From `#` to the end of the line.
    pub comments: Vec<Range<usize>>,
    /// The first `{{`, `{%` or `%{` outside quotes, comments and block scalars.
    pub template_marker: Option<usize>,
    /// Tabs between the tokens of a flow collection.
    pub(super) flow_tabs: Vec<usize>,
}

#[derive(Default)]
struct Scanner {
    found: Tokens,
    quote: Option<u8>,
    flow_depth: usize,
    block_scalar: Option<BlockScalar>,
}

struct BlockScalar {
    /// The column of the key or dash that owns the scalar.
    parent: usize,
    /// Set by the first line of content.
    indent: Option<usize>,
}

/// Whether a line is neither blank nor only a comment.
pub fn is_code(line: &str) -> bool {
    line.trim_start().starts_with(|first| first != '#')
}

pub fn scan_tokens(text: &str) -> Tokens {
    let mut scanner = Scanner::default();
    let mut offset = 0;
    for raw in text.split_inclusive(['\n', '\r']) {
        let line = raw.trim_start_matches(super::source::BOM);
        let start = offset + raw.len() - line.len();
        let line = line.trim_end_matches(['\n', '\r']).as_bytes();
        if line.starts_with(b"---") {
            scanner = Scanner {
                found: scanner.found,
                ..Scanner::default()
            };
        }
        if !scanner.continues_block_scalar(line) {
            scanner.scan(line, start);
        }
        offset += raw.len();
    }
    scanner.found
}

impl Scanner {
    fn continues_block_scalar(&mut self, line: &[u8]) -> bool {
        let Some(block) = &mut self.block_scalar else {
            return false;
        };
        let Some(indent) = line.iter().position(|&byte| byte != b' ') else {
            return true;
        };
        if indent > block.parent && indent >= *block.indent.get_or_insert(indent) {
            return true;
        }
        self.block_scalar = None;
        false
    }

    fn scan(&mut self, line: &[u8], offset: usize) {
        let mut in_plain = false;
        let mut token_start = 0;
        let mut parent = line
            .iter()
            .take_while(|&&byte| byte == b' ')
            .count()
            .saturating_sub(1);
        let mut at = 0;
        while let Some(&byte) = line.get(at) {
            let next = line.get(at + 1).copied();
            let ends_token = next.is_none_or(|next| next.is_ascii_whitespace());
            if let Some(quote) = self.quote {
                match byte {
                    b'\\' if quote == b'"' => at += 1,
                    _ if byte == quote => self.quote = None,
                    _ => {}
                }
                at += 1;
                continue;
            }
            if matches!((byte, next), (b'{', Some(b'{' | b'%')) | (b'%', Some(b'{'))) {
                self.found.template_marker.get_or_insert(offset + at);
            }
            let after_space = at
                .checked_sub(1)
                .and_then(|at| line.get(at))
                .is_none_or(u8::is_ascii_whitespace);
            match byte {
                b'#' if after_space || !in_plain => {
                    self.found.comments.push(offset + at..offset + line.len());
                    return;
                }
                b'\t' if self.flow_depth > 0 && !in_plain => self.found.flow_tabs.push(offset + at),
                b' ' | b'\t' => {}
                b'"' | b'\'' if !in_plain => (self.quote, token_start) = (Some(byte), at),
                b'[' | b'{' if !in_plain => self.flow_depth += 1,
                b']' | b'}' if self.flow_depth > 0 => {
                    (self.flow_depth, in_plain) = (self.flow_depth - 1, false)
                }
                b',' if self.flow_depth > 0 => in_plain = false,
                b':' if ends_token || (self.flow_depth > 0 && !in_plain) => {
                    (in_plain, parent) = (false, token_start)
                }
                b'-' if ends_token && !in_plain => parent = at,
                b'|' | b'>' if !in_plain && self.flow_depth == 0 => {
                    self.block_scalar = Some(BlockScalar {
                        parent,
                        indent: None,
                    });
                }
                // An anchor or tag stands before the value and is no part of it.
                b'&' | b'!' if !in_plain => {
                    at += line
                        .iter()
                        .skip(at + 1)
                        .take_while(|byte| !byte.is_ascii_whitespace())
                        .count();
                }
                _ if !in_plain => (in_plain, token_start) = (true, at),
                _ => {}
            }
            at += 1;
        }
    }
}
