//! Why an IstioOperator that was seen cannot be judged.

use crate::files::TreePath;
use crate::yaml::{Node, Source, Span};

#[derive(Clone, Debug)]
pub struct Unchecked {
    pub kind: UncheckedKind,
    pub at: Span,
    pub cause: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UncheckedKind {
    /// A file that mentions IstioOperator is not YAML, or is past a limit.
    Invalid,
    Template,
    /// A chart, and `--helm` was not given.
    ChartNotRun,
    /// The real renderer would stop too.
    Fails,
    /// The real renderer does something that ours does not.
    Unapplied,
}

impl UncheckedKind {
    /// Fingerprints hash it.
    pub fn id(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Template => "template",
            Self::ChartNotRun => "chart-not-run",
            Self::Fails => "fails",
            Self::Unapplied => "unapplied",
        }
    }
}

impl Unchecked {
    pub fn new(kind: UncheckedKind, at: Span, cause: impl Into<String>) -> Self {
        Self {
            kind,
            at,
            cause: cause.into(),
        }
    }

    pub fn fails(at: &Node, cause: impl Into<String>) -> Self {
        Self::new(UncheckedKind::Fails, span_of(at), cause)
    }

    pub fn unapplied(at: &Node, cause: impl Into<String>) -> Self {
        Self::new(UncheckedKind::Unapplied, span_of(at), cause)
    }
}

/// The start of a file whose text cannot be had.
pub fn start_of(path: &TreePath) -> Span {
    Source::new(path.as_str(), Vec::new()).span(0..0)
}

pub(super) fn span_of(node: &Node) -> Span {
    node.origin
        .focus()
        .unwrap_or_else(|| start_of(&TreePath::default()))
}
