//! How istioctl merges several files and `--set` flags into one IstioOperator.

mod merge;
mod set;

use super::kinds::{Install, OPERATOR_KIND, is_operator, traceable};
use crate::yaml::{Node, Origin};
use merge::Engine;

pub use set::FlagError;

/// Whether istioctl takes this document as a layer. Only the first needs a `kind`.
pub fn is_layer(document: &Node) -> bool {
    document.is_map() && (document.get("kind").is_none() || is_operator(document))
}

/// Later documents win, and flags win over all. The mesh's version is not known yet, so the result is made both ways.
pub fn merge(first: &Node, later: &[Node], flags: &[(&str, Origin)]) -> Result<Install, FlagError> {
    let merged = |engine| {
        let mut result = first.clone();
        for document in later {
            merge::over(&mut result, document, "", engine);
        }
        if result.get("kind").is_none() {
            *result.slot("kind") = Node::from(OPERATOR_KIND).with_origin(first.origin.derived());
        }
        for (flag, origin) in flags {
            set::apply(result.slot("spec"), flag, origin, engine)?;
        }
        Ok(traceable(result))
    };
    Ok(Install::Operator {
        document: merged(Engine::Old)?,
        from_1_24: Some(merged(Engine::New)?),
    })
}
