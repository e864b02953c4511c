//! Text to documents, split and read as kubectl does.

use std::ops::Range;
use std::sync::Arc;

use super::build::{Budget, Fault, TreeBuilder};
use super::node::Node;
use super::placement::Placement;
use super::scalar::Dialect;
use super::source::{BOM, Source, Span};
use super::tokens::{is_code, scan_tokens};
use super::typing::likely_cause;

/// Why a text is not valid YAML, and where.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct ParseError {
    pub cause: String,
    pub span: Span,
}

/// The documents of a file, without the empty ones.
pub fn parse(source: &Arc<Source>, dialect: Dialect) -> Result<Vec<Node>, ParseError> {
    parse_text(source.text(), &Placement::File(source), dialect)
}

/// The same, without even reading the documents whose text `is_left_out` picks.
pub fn parse_except(
    source: &Arc<Source>,
    dialect: Dialect,
    is_left_out: fn(&str) -> bool,
) -> Result<Vec<Node>, ParseError> {
    parse_chunks(
        source.text(),
        &Placement::File(source),
        dialect,
        is_left_out,
    )
}

/// The documents inside a string, such as an inline patch. Their spans lie in the string's own file.
pub fn parse_embedded(text: &str, host: &Span, dialect: Dialect) -> Result<Vec<Node>, ParseError> {
    match verbatim_lines(text, host) {
        Some(lines) => parse_text(text, &Placement::Lines(host.source(), lines), dialect),
        None => parse_rendered(text, host, dialect),
    }
}

/// The documents in a program's output. Every node points at `from`.
pub fn parse_rendered(text: &str, from: &Span, dialect: Dialect) -> Result<Vec<Node>, ParseError> {
    parse_text(text, &Placement::Rendered(from), dialect)
}

/// The documents in a stretch of a file that a tool fills in. Each `{{ ... }}` or `${ ... }` becomes a placeholder of
/// the same length. A line that holds nothing else may stand for any YAML, and is left out: the first of those is returned too.
pub fn parse_template(
    host: &Span,
    dialect: Dialect,
) -> Result<(Vec<Node>, Option<Span>), ParseError> {
    let (mut text, mut left_out) = (String::new(), None);
    for line in host.text().split_inclusive('\n') {
        let (masked, is_alone) = mask_actions(line);
        if is_alone {
            let start = host.range().start + text.len();
            let code = start + line.len() - line.trim_start().len()..start + line.trim_end().len();
            left_out.get_or_insert_with(|| host.source().span(code));
            text.extend(
                line.bytes()
                    .map(|byte| if byte == b'\n' { '\n' } else { ' ' }),
            );
        } else {
            text.push_str(&masked);
        }
    }
    let placement = Placement::Lines(host.source(), vec![(0, host.range().start)]);
    Ok((parse_text(&text, &placement, dialect)?, left_out))
}

/// Also says whether the line has nothing but actions.
fn mask_actions(line: &str) -> (String, bool) {
    let (mut masked, mut rest, mut is_alone) = (String::new(), line, true);
    while let Some(start) = ["{{", "${", "%{"]
        .iter()
        .filter_map(|opening| rest.find(opening))
        .min()
    {
        let closing = if rest[start..].starts_with("{{") {
            "}}"
        } else {
            "}"
        };
        let Some(length) = rest[start..].find(closing).map(|at| at + closing.len()) else {
            break;
        };
        is_alone &= rest[..start].trim().is_empty();
        let inside = rest[start + 2..start + length - 1].bytes();
        masked.extend([&rest[..start], "${"]);
        masked.extend(inside.map(|byte| {
            if byte.is_ascii_alphanumeric() || byte == b'.' {
                char::from(byte)
            } else {
                '_'
            }
        }));
        masked.push('}');
        rest = &rest[start + length..];
    }
    let is_alone = is_alone && !masked.is_empty() && rest.trim().is_empty();
    (masked + rest, is_alone)
}

fn verbatim_lines(text: &str, host: &Span) -> Option<Vec<(usize, usize)>> {
    let source = host.source();
    if !text.contains('\n') || text == host.text() {
        return host
            .text()
            .find(text)
            .map(|at| vec![(0, host.range().start + at)]);
    }
    // The span of a block scalar starts at its first line of content.
    let blank_lines = text
        .lines()
        .take_while(|line| line.trim().is_empty())
        .count();
    let content = host.range().start + host.text().len() - host.text().trim_start().len();
    let first = source.line_index(content).checked_sub(blank_lines)?;
    let (mut lines, mut offset) = (Vec::new(), 0);
    for (index, line) in text.split_terminator('\n').enumerate() {
        let range = source.line_range(first + index);
        source.slice(range.clone()).strip_suffix(line)?;
        lines.push((offset, range.end - line.len()));
        offset += line.len() + 1;
    }
    Some(lines)
}

fn parse_text(
    text: &str,
    placement: &Placement,
    dialect: Dialect,
) -> Result<Vec<Node>, ParseError> {
    parse_chunks(text, placement, dialect, |_| false)
}

fn parse_chunks(
    text: &str,
    placement: &Placement,
    dialect: Dialect,
    is_left_out: fn(&str) -> bool,
) -> Result<Vec<Node>, ParseError> {
    let error = |fault: Fault| {
        let next = text.get(fault.at..).and_then(|rest| rest.chars().next());
        let width = next.filter(|next| !next.is_control());
        let cause = match likely_cause(text, fault.at).filter(|_| fault.is_syntax) {
            Some(likely) => format!("{} ({likely})", fault.cause),
            None => fault.cause,
        };
        let span = placement.span(fault.at..fault.at + width.map_or(0, char::len_utf8));
        ParseError { cause, span }
    };
    let mut budget = Budget::default();
    let mut documents = Vec::new();
    for range in split_documents(text).map_err(error)? {
        let raw = text.get(range.clone()).unwrap_or_default();
        let chunk = raw.trim_start_matches(BOM);
        let offset = range.end - chunk.len();
        if is_left_out(chunk) {
            continue;
        } else if let Some(at) = break_in_comment(chunk) {
            let cause = "kubectl takes this character for a line break, so the comment ends here; remove it";
            return Err(error(Fault::syntax(offset + at, cause)));
        }
        let spent = budget;
        let mut read = TreeBuilder::new(chunk, offset, placement, dialect, &mut budget).run();
        if read.as_ref().is_err_and(|fault| fault.is_syntax)
            && let Some(repaired) = blank_harmless(chunk)
        {
            budget = spent;
            read = TreeBuilder::new(&repaired, offset, placement, dialect, &mut budget).run();
        }
        documents.extend(
            read.map_err(error)?
                .into_iter()
                .filter(|document| !document.is_null()),
        );
    }
    Ok(documents)
}

/// kubectl cuts at every line that starts with `---` before it parses, so anchors and errors stay in their document.
fn split_documents(text: &str) -> Result<Vec<Range<usize>>, Fault> {
    let (mut chunks, mut start) = (Vec::new(), 0);
    for at in memchr::memmem::find_iter(text.as_bytes(), b"---") {
        let (before, rest) = text.split_at(at);
        let before = before.strip_suffix(BOM).unwrap_or(before);
        if !before.is_empty() && !before.ends_with(['\n', '\r']) {
            continue;
        }
        let line = rest.split_inclusive(['\n', '\r']).next().unwrap_or(rest);
        let trailer = line.strip_prefix("---").unwrap_or(line).trim();
        if !trailer.is_empty() && !trailer.starts_with('#') {
            return Err(Fault::syntax(
                at,
                "only a comment may follow `---` on its line",
            ));
        }
        chunks.push(start..before.len().max(start));
        start = at + line.len();
    }
    chunks.push(start..text.len());
    Ok(chunks)
}

/// YAML 1.1 has three more line breaks than the parser, which would skip the text after one as a comment.
fn break_in_comment(chunk: &str) -> Option<usize> {
    const BREAKS: [char; 3] = ['\u{85}', '\u{2028}', '\u{2029}'];
    if chunk.is_ascii() || !chunk.contains(BREAKS) {
        return None;
    }
    scan_tokens(chunk).comments.into_iter().find_map(|range| {
        let comment = chunk.get(range.clone())?;

        comment
            .split(BREAKS)
            .any(is_code)
            .then_some(range.start + comment.find(BREAKS)?)
    })
}

/// Blanks what kubectl accepts and the parser does not: `"a"# comment`, and tabs in flow collections.
/// Offsets stay as they are.
fn blank_harmless(chunk: &str) -> Option<String> {
    let found = scan_tokens(chunk);
    if found.comments.is_empty() && found.flow_tabs.is_empty() {
        return None;
    }
    let mut bytes = chunk.as_bytes().to_vec();
    let comments = found.comments.into_iter();
    for range in comments.chain(found.flow_tabs.into_iter().map(|at| at..at + 1)) {
        bytes.get_mut(range)?.fill(b' ');
    }
    String::from_utf8(bytes).ok()
}
