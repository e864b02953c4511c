//! A file that is deployed as it stands.

use super::mention::operator_kind;
use super::rendered::Rendered;
use super::unchecked::{Unchecked, UncheckedKind};
use super::workspace::Workspace;
use crate::files::TreePath;
use crate::kube::object::{deployed, is_operator};
use crate::yaml::{Dialect, Node};

pub fn render(workspace: &Workspace, path: &TreePath, rendered: &mut Rendered) {
    match workspace.documents(path, Dialect::Kubectl) {
        Ok(documents) => {
            for object in deployed(documents) {
                rendered.unchecked.extend(embedded_operator(&object));
                rendered.take(object, path);
            }
        }
        Err(unchecked)
            if unchecked.kind == UncheckedKind::Invalid
                || operator_kind(unchecked.at.source()).is_some() =>
        {
            rendered.unchecked.push(unchecked);
        }
        // Broken files that are about something else are not our business.
        Err(_) => {}
    }
}

/// A whole IstioOperator inside another object, as in a HelmRelease's values. What becomes of it is
/// that object's business.
pub fn embedded_operator(object: &Node) -> Option<Unchecked> {
    if is_operator(object) {
        return None;
    }
    let inner = object
        .descendants()
        .find(|node| is_operator(node) && node.get("spec").is_some_and(Node::is_map))?;
    let outer = object
        .str_at("kind")
        .map_or("another document".into(), |kind| format!("a {kind}"));
    Some(Unchecked::unapplied(
        inner.get("kind")?,
        format!("it is embedded in {outer}"),
    ))
}
