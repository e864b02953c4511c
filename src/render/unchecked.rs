//! Why an install that was seen cannot be judged.

use std::fmt;

use crate::files::TreePath;
use crate::install::lookalike::Lookalike;
use crate::yaml::{Node, Source, Span};

/// Something that cannot be judged: where it is, and why.
#[derive(Clone, Debug)]
pub struct Unchecked {
    pub kind: UncheckedKind,
    pub at: Span,
    pub cause: String,
}

/// The kinds of obstacle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UncheckedKind {
    /// A file that mentions an install is not YAML, or is past a limit.
    Invalid,
    /// The same for the values of one of Istio's charts, or for a file that installs one.
    InvalidValues,
    /// Some of the values of such a chart are not to be had. The others are judged.
    UnseenValues,
    /// The source of a chart cannot be found, and its name suggests one of Istio's.
    UnknownChart,
    Template,
    /// A chart, and Helm is not installed or is turned off.
    ChartNotRun,
    /// The real renderer would stop too.
    Fails,
    /// The folder that a Flux or Argo CD object names does not exist.
    NoSuchPath,
    /// It could not be rendered here, for a limit or for a lack that the deployer may not have.
    GaveUp,
    /// The real renderer does something that ours does not.
    Unapplied,
    /// A field of a deployer that `rules/deployers.yaml` lacks.
    UnknownField,
    /// An edit to the revision or the folder that is deployed, where the result cannot be worked out.
    Redirected,
    /// Something that looks like an install, where we cannot tell what becomes of it.
    Lookalike,
    /// A file that may be the values of a chart, though nothing that we know of passes it.
    StrayValues,
    /// A variable of a templated install, in a file that names the template.
    TemplateVariable,
    /// Its content is not to be had.
    Unreadable,
    /// A command of the config, and `--exec` was not given.
    CommandNotRun,
    /// An entry of `overrides` in the config that matches no root.
    DeadOverride,
}

impl UncheckedKind {
    /// Whether the deployer cannot build it either.
    pub fn is_broken(self) -> bool {
        self.is_invalid() || matches!(self, Self::Fails | Self::NoSuchPath)
    }

    pub fn is_invalid(self) -> bool {
        matches!(self, Self::Invalid | Self::InvalidValues)
    }
    /// Fingerprints hash it.
    pub fn id(self) -> &'static str {
        match self {
            Self::Invalid | Self::InvalidValues => "invalid",
            Self::UnseenValues => "unseen-values",
            Self::Template => "template",
            Self::ChartNotRun => "chart-not-run",
            Self::Fails | Self::GaveUp => "fails",
            Self::Unapplied | Self::NoSuchPath | Self::UnknownChart => "unapplied",
            Self::UnknownField => "unknown-field",
            Self::Redirected => "redirected",
            Self::Lookalike => "lookalike",
            Self::StrayValues => "stray-values",
            Self::TemplateVariable => "template-variable",
            Self::Unreadable => "unreadable",
            Self::CommandNotRun => "command-not-run",
            Self::DeadOverride => "dead-override",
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

    pub fn unreadable(path: &TreePath, cause: impl fmt::Display) -> Self {
        Self::new(
            UncheckedKind::Unreadable,
            start_of(path),
            format!("{path} cannot be read: {cause}"),
        )
    }

    pub fn fails(at: &Node, cause: impl Into<String>) -> Self {
        Self::new(UncheckedKind::Fails, span_of(at), cause)
    }

    pub fn no_such_path(path: &Node) -> Self {
        Self::new(
            UncheckedKind::NoSuchPath,
            span_of(path),
            "its `path` is not in this repository",
        )
    }

    pub fn gave_up(at: &Node, cause: impl Into<String>) -> Self {
        Self::new(UncheckedKind::GaveUp, span_of(at), cause)
    }

    pub fn unapplied(at: &Node, cause: impl Into<String>) -> Self {
        Self::new(UncheckedKind::Unapplied, span_of(at), cause)
    }
}

impl From<Lookalike> for Unchecked {
    fn from(Lookalike { at, cause }: Lookalike) -> Self {
        Self::new(
            UncheckedKind::Lookalike,
            at.unwrap_or_else(|| start_of(&TreePath::default())),
            cause,
        )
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
