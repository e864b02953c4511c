//! Why an IstioOperator that was seen cannot be judged.

use std::sync::Arc;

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
        Self { kind, at, cause: cause.into() }
    }

    pub(super) fn fails(at: &Node, cause: impl Into<String>) -> Self {
        Self::new(UncheckedKind::Fails, span_of(at), cause)
    }

    pub(super) fn unapplied(at: &Node, cause: impl Into<String>) -> Self {
        Self::new(UncheckedKind::Unapplied, span_of(at), cause)
    }
}

/// The start of a file whose text cannot be had.
pub fn start_of(path: &str) -> Span {
    Source::new(path, Vec::new()).span(0..0)
}

pub(super) fn span_of(node: &Node) -> Span {
    node.origin.focus().unwrap_or_else(|| start_of(""))
}

/// The word in the first `kind: IstioOperator` that is neither a comment nor in the definition of that kind.
/// This reads text, so it works on templates and broken files.
pub(super) fn operator_kind(source: &Arc<Source>) -> Option<Span> {
    let (mut found, mut in_definition) = (None, false);
    for index in 0..source.line_count() {
        let line = source.line(index);
        if line.starts_with("---") {
            if found.is_some() && !in_definition {
                break;
            }
            (found, in_definition) = (None, false);
        }
        let code = line.split('#').next().unwrap_or_default();
        for (at, word) in
            ["IstioOperator", "CustomResourceDefinition"].iter().flat_map(|word| code.match_indices(word))
        {
            let (before, after) = (code.split_at(at).0, code.split_at(at + word.len()).1);
            let is_kind = before.trim_end_matches([' ', '\t', '"', '\'', ':']).ends_with("kind");
            if is_kind && !after.starts_with(char::is_alphanumeric) {
                let start = source.line_range(index).start + at;
                in_definition |= word != "IstioOperator";
                found = found.or_else(|| Some(source.span(start..start + word.len())));
            }
        }
    }
    found.filter(|_| !in_definition)
}
