//! Things that look like an install, although no renderer makes one of them. They are reported as unchecked.

use std::sync::Arc;

use super::kinds::{OPERATOR_KIND, is_operator, mistaken_kind};
use super::mention::{COMPONENTS, definition_in, shape_in};
use crate::kube::object::{DeployerKind, api_group};
use crate::yaml::{Node, Source, Span};

/// Something that may be an install, and why that is not certain.
pub struct Lookalike {
    pub at: Option<Span>,
    pub cause: String,
}

/// For a file that is not YAML. `what` says what it is instead.
pub fn in_text(source: &Arc<Source>, what: &str) -> Option<Lookalike> {
    let text = source.text();
    let (at, word) = definition_in(text)
        .map(|at| (at, OPERATOR_KIND))
        .or_else(|| Some((shape_in(text)?, "components")))?;
    Some(Lookalike {
        at: Some(source.span(at..at + word.len())),
        cause: format!("it is in {what}"),
    })
}

/// For an object that is no IstioOperator itself. What becomes of one inside it is that object's business.
pub fn in_object(object: &Node) -> Vec<Lookalike> {
    let mut found = Vec::new();
    if is_operator(object) || mistaken_kind(object).is_some() {
        return found;
    }
    if is_misspelt(object) {
        let at = object
            .get("kind")
            .or(object.get("apiVersion"))
            .unwrap_or(object);
        return vec![lookalike(
            at,
            format!("its `kind` is not exactly `{OPERATOR_KIND}`"),
        )];
    }
    let outer = object.str_at("kind").map(|kind| format!("a {kind}"));
    search(
        object,
        outer.as_deref(),
        DeployerKind::of(object).is_some(),
        &mut found,
    );
    found
}

fn is_misspelt(object: &Node) -> bool {
    let letters: String = object
        .str_at("kind")
        .unwrap_or_default()
        .chars()
        .filter(char::is_ascii_alphabetic)
        .collect();
    let starts_alike = object
        .str_at("kind")
        .is_some_and(|kind| kind.to_ascii_lowercase().contains("istiooperator"));
    (starts_alike && letters.eq_ignore_ascii_case(OPERATOR_KIND))
        || api_group(object) == "install.istio.io"
}

/// A deployer's patches are left out, since its root applies them or says that it cannot.
fn search(node: &Node, outer: Option<&str>, is_deployer: bool, found: &mut Vec<Lookalike>) {
    let embedded = || format!("it is embedded in {}", outer.unwrap_or("another document"));
    let has_k8s = |entry: &Node| {
        entry.get("k8s").is_some() || entry.items().iter().any(|item| item.get("k8s").is_some())
    };
    if let Some(kind) = node.get("kind")
        && (is_operator(node) || is_misspelt(node))
        && node.get("spec").is_some()
    {
        found.push(lookalike(kind, embedded()));
    } else if let Some(components) = node.get("components")
        && COMPONENTS
            .iter()
            .filter_map(|name| components.get(name))
            .any(has_k8s)
    {
        found.push(lookalike(
            components,
            "this has the shape of one, but no `kind: IstioOperator`".into(),
        ));
    } else if let Some(text) = node.as_str() {
        // Without a `spec`, it is a sentence that names the kind.
        if (definition_in(text).is_some() && text.contains("spec")) || shape_in(text).is_some() {
            found.push(lookalike(node, format!("{}, as a string", embedded())));
        }
    } else {
        for (key, child) in node.entries() {
            let is_patch = is_deployer && (key.starts_with("patches") || &**key == "templatePatch");
            if !is_patch && !key.ends_with("/last-applied-configuration") {
                search(child, outer, is_deployer, found);
            }
        }
        for item in node.items() {
            search(item, outer, is_deployer, found);
        }
    }
}

fn lookalike(at: &Node, cause: String) -> Lookalike {
    Lookalike {
        at: at.origin.focus(),
        cause,
    }
}
