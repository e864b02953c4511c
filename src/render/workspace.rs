//! One side's files as documents, with what rendering may use besides.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::mention::{mentions_mesh, operator_kind};
use super::programs::Programs;
use super::unchecked::{Unchecked, UncheckedKind, span_of, start_of};
use crate::files::TreePath;
use crate::kube::object::deployed;
use crate::prefilter::IndexedFiles;
use crate::yaml::{Dialect, Node, Source, Span, parse, parse_embedded, scan_tokens};

/// What the user has said about roots.
#[derive(Default)]
pub struct RenderOptions {
    pub run_helm: bool,
    /// The folders of kustomizations that are deployed although another root builds on them.
    pub roots: BTreeSet<TreePath>,
    pub charts: Vec<ChartUse>,
}

pub struct ChartUse {
    pub chart: TreePath,
    pub values: Vec<TreePath>,
}

pub struct Workspace {
    pub files: IndexedFiles,
    pub options: Arc<RenderOptions>,
    pub programs: Arc<dyn Programs>,
}

impl Workspace {
    /// The documents of a file, or why there are none to be had.
    pub fn documents(&self, path: &TreePath, dialect: Dialect) -> Result<Vec<Node>, Unchecked> {
        let unreadable = |at: Span, cause: String| {
            if self.files.mentions_operator(path) {
                Unchecked::new(UncheckedKind::Invalid, at, cause)
            } else {
                Unchecked::new(
                    UncheckedKind::Fails,
                    at,
                    format!("{path} cannot be read: {cause}"),
                )
            }
        };
        let source = self
            .files
            .source(path)
            .map_err(|error| unreadable(start_of(path), error.to_string()))?;
        let template = |marker: Span| {
            Unchecked::new(
                UncheckedKind::Template,
                operator_kind(&source).unwrap_or(marker),
                "the file is a template",
            )
        };
        if let Some(marker) = template_marker(path, &source) {
            return Err(template(marker));
        }
        parse(&source, dialect).map_err(|error| {
            // Quotes inside a quoted action, as in "{{ include "name" . }}", hide it from the search above.
            let line = source.line(error.span.start().line - 1);
            if line.contains("\"{{") || line.contains("'{{") {
                template(error.span)
            } else {
                unreadable(error.span, error.cause)
            }
        })
    }

    /// The objects that a file deploys; none if it cannot be read.
    pub fn objects(&self, path: &TreePath, dialect: Dialect) -> impl Iterator<Item = Node> + use<> {
        deployed(self.documents(path, dialect).unwrap_or_default())
    }

    /// Whether a rule may have something to say about the file itself.
    pub fn holds_mesh(&self, path: &TreePath) -> bool {
        if !self.files.may_hold_mesh(path) {
            return false;
        }
        self.files.mentions_operator(path)
            || self
                .objects(path, Dialect::Kubectl)
                .any(|object| mentions_mesh(&object))
    }
}

fn template_marker(path: &TreePath, source: &Arc<Source>) -> Option<Span> {
    let text = source.text();
    if path.has_template_suffix() {
        return Some(source.span(0..0));
    } else if !text.contains("{{") && !text.contains("{%") {
        return None;
    }
    let marker = scan_tokens(text).template_marker?;
    Some(source.span(marker..marker + 2))
}

/// The documents in a string, such as an inline patch. Older Flux objects give a patch as YAML instead.
pub fn embedded_documents(inline: &Node, dialect: Dialect) -> Result<Vec<Node>, Unchecked> {
    let Some(text) = inline.as_str() else {
        return Ok(vec![inline.clone()]);
    };
    let host = inline
        .origin
        .span
        .clone()
        .unwrap_or_else(|| span_of(inline));
    parse_embedded(text, &host, dialect).map_err(|error| {
        Unchecked::new(
            UncheckedKind::Fails,
            error.span,
            format!("the inline YAML cannot be read: {}", error.cause),
        )
    })
}
