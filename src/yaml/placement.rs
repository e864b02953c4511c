//! Where parsed text lies in the file that a person edits.

use std::ops::Range;
use std::sync::Arc;

use super::origin::{Origin, Provenance, Style};
use super::source::{Source, Span};

/// Maps offsets in the parsed text to the file that a person edits.
pub(super) enum Placement<'a> {
    /// The text is the file.
    File(&'a Arc<Source>),
    /// Each line of the text stands verbatim in the file; the pairs hold where it starts in each.
    Lines(&'a Arc<Source>, Vec<(usize, usize)>),
    /// The text was produced from this span.
    Rendered(&'a Span),
}

impl Placement<'_> {
    pub(super) fn span(&self, range: Range<usize>) -> Span {
        match self {
            Self::File(source) => source.span(range),
            Self::Lines(source, lines) => {
                let in_file = |offset: usize| {
                    let line = lines
                        .partition_point(|&(start, _)| start <= offset)
                        .saturating_sub(1);
                    lines
                        .get(line)
                        .map_or(0, |&(inner, outer)| outer + offset.saturating_sub(inner))
                };
                source.span(in_file(range.start)..in_file(range.end))
            }
            Self::Rendered(span) => (*span).clone(),
        }
    }

    pub(super) fn origin(&self, range: Range<usize>, style: Style) -> Origin {
        let provenance = if matches!(self, Self::Rendered(_)) {
            Provenance::Rendered
        } else {
            Provenance::Written
        };
        Origin {
            provenance,
            style,
            span: Some(self.span(range)),
            ..Origin::default()
        }
    }

    pub(super) fn stray_byte_in(&self, range: &Range<usize>) -> Option<usize> {
        match self {
            Self::File(source) => source.stray_byte_in(range),
            _ => None,
        }
    }
}
