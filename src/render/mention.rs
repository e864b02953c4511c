//! Whether a text or a tree has to do with an IstioOperator.

use std::sync::Arc;

use crate::kube::object::{OPERATOR_KIND, istiod_kind};
use crate::yaml::{Node, Source, Span};

/// The word in the first `kind: IstioOperator` that is neither a comment nor in the definition of that
/// kind. This reads text, so it works on templates and broken files.
pub fn operator_kind(source: &Arc<Source>) -> Option<Span> {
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
        in_definition |= find_kind(code, "CustomResourceDefinition").is_some();
        if let (None, Some(at)) = (&found, find_kind(code, OPERATOR_KIND)) {
            let start = source.line_range(index).start + at;
            found = Some(source.span(start..start + OPERATOR_KIND.len()));
        }
    }
    if in_definition { None } else { found }
}

fn find_kind(code: &str, kind: &str) -> Option<usize> {
    code.match_indices(kind).map(|(at, _)| at).find(|&at| {
        code[..at]
            .trim_end_matches([' ', '\t', '"', '\'', ':'])
            .ends_with("kind")
            && !code[at + kind.len()..].starts_with(char::is_alphanumeric)
    })
}

/// Whether anything in the tree, an inline patch included, names the kind IstioOperator or Istiod.
pub fn mentions_mesh(node: &Node) -> bool {
    let in_text = |text: &str| {
        text.contains(OPERATOR_KIND) || text.to_ascii_lowercase().contains("kind: istiod")
    };
    node.descendants()
        .any(|inner| inner.as_str().is_some_and(in_text) || istiod_kind(inner).is_some())
}
