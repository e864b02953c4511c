//! Where a node came from. Equality of nodes ignores it.

use std::ops::Range;

use super::key_path::KeyPath;
use super::source::Span;

/// Who chose a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Provenance {
    /// A chart or profile. The span and key, if any, are those of the setting that brought it in.
    #[default]
    Default,
    /// A person, and the span holds its very text. Only such a value can be edited.
    Written,
    /// A person, through a template or variable. The span is the nearest place that they can change.
    Rendered,
}

/// How a node is spelled in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Plain,
    /// Nothing follows the colon or dash.
    Empty,
    SingleQuoted,
    DoubleQuoted,
    BlockScalar,
    Alias,
    Block,
    Flow,
}

impl Style {
    pub fn is_quoted(self) -> bool {
        matches!(self, Self::SingleQuoted | Self::DoubleQuoted)
    }
}

/// Where a value came from: its text, its key path, and who chose it.
#[derive(Clone, Debug, Default)]
pub struct Origin {
    pub provenance: Provenance,
    pub style: Style,
    /// The value.
    pub span: Option<Span>,
    /// The value's key, in the same file; empty for a list item.
    pub(super) label: Range<u32>,
    /// The place in the IstioOperator, once [`super::Node::with_keys`] has recorded it.
    pub key: KeyPath,
}

impl Origin {
    pub fn rendered(span: Span) -> Self {
        Self {
            provenance: Provenance::Rendered,
            span: Some(span),
            ..Self::default()
        }
    }

    /// For a value that is written in another language than YAML, under this key of the same file.
    pub fn under_key(self, key: Range<usize>, is_collection: bool) -> Self {
        let style = if is_collection {
            Style::Block
        } else {
            self.style
        };
        Self {
            label: key.start as u32..key.end as u32,
            style,
            ..self
        }
    }

    /// The file that it is written in.
    pub fn path(&self) -> Option<&str> {
        self.span.as_ref().map(Span::path)
    }

    /// What tells one written value from every other.
    pub fn place(&self) -> Option<(&str, Range<usize>)> {
        self.span.as_ref().map(|span| (span.path(), span.range()))
    }

    pub fn is_declared(&self) -> bool {
        self.provenance != Provenance::Default
    }

    /// Whether it lies in a file whose lines no report quotes.
    pub fn is_secret(&self) -> bool {
        self.span
            .as_ref()
            .is_some_and(|span| span.source().is_secret())
    }

    /// The origin of a default that this setting selects or feeds.
    pub fn as_cause(&self) -> Self {
        Self {
            provenance: Provenance::Default,
            ..self.clone()
        }
    }

    /// The origin of a value that is computed from this setting.
    pub fn derived(&self) -> Self {
        let provenance = if self.is_declared() {
            Provenance::Rendered
        } else {
            Provenance::Default
        };
        Self {
            provenance,
            ..self.clone()
        }
    }

    /// The key that the value stands under.
    pub fn label(&self) -> Option<Span> {
        if self.label.is_empty() {
            return None;
        }
        Some(
            self.span
                .as_ref()?
                .source()
                .span(self.label.start as usize..self.label.end as usize),
        )
    }

    /// The same place, with [`Self::focus`] on the key instead of the value.
    pub fn at_label(&self) -> Self {
        match self.label() {
            Some(label) => Self {
                span: Some(label),
                style: Style::Plain,
                ..self.derived()
            },
            None => self.clone(),
        }
    }

    /// What to underline: a scalar itself, else its key, else its first line.
    pub fn focus(&self) -> Option<Span> {
        let span = self.span.as_ref()?;
        if matches!(
            self.style,
            Style::Block | Style::Flow | Style::BlockScalar | Style::Empty
        ) && let Some(label) = self.label()
        {
            return Some(label);
        }
        let start = span.range().start;
        let length = span.text().find(['\r', '\n']).unwrap_or(span.range().len());
        Some(span.source().span(start..start + length))
    }
}
