//! What Flux does to each object after the build: `postBuild` variables, then `commonMetadata`
//! (`kustomize/kustomize_varsub.go` in fluxcd/pkg).

use super::kustomize::set_pairs;
use super::unchecked::{Unchecked, span_of};
use crate::yaml::{Dialect, Node, parse_rendered};

#[derive(Clone)]
pub struct PostBuild {
    /// The `spec` of the Flux Kustomization.
    spec: Node,
}

impl PostBuild {
    pub fn new(spec: &Node) -> Self {
        Self { spec: spec.clone() }
    }

    pub fn apply(&self, object: &mut Node) -> Result<(), Unchecked> {
        let opts_out = ["metadata.labels", "metadata.annotations"]
            .iter()
            .any(|path| {
                object.at(path).and_then(|pairs| {
                    pairs
                        .get("kustomize.toolkit.fluxcd.io/substitute")?
                        .as_str()
                }) == Some("disabled")
            });
        let has_variables = self
            .spec
            .entries_at("postBuild.substitute")
            .next()
            .is_some();
        if !opts_out
            && (has_variables || self.spec.str_at("postBuild.substituteStrategy") == Some("Always"))
        {
            self.substitute(object)?;
        }
        set_pairs(
            object,
            "metadata.labels",
            self.spec.at("commonMetadata.labels"),
        );
        set_pairs(
            object,
            "metadata.annotations",
            self.spec.at("commonMetadata.annotations"),
        );
        Ok(())
    }

    fn substitute(&self, node: &mut Node) -> Result<(), Unchecked> {
        if node.entries().any(|(key, _)| key.contains("${")) {
            let mut entries = Vec::new();
            for (key, value) in node.entries() {
                entries.push((self.expand(key, value)?.0, value.clone()));
            }
            node.value = Node::map(entries).value;
        }
        for child in node.children_mut() {
            self.substitute(child)?;
        }
        let Some(text) = node.as_str().filter(|text| text.contains("${")) else {
            return Ok(());
        };
        let (expanded, first_used) = self.expand(text, node)?;
        let cause = first_used.unwrap_or(node);
        // Flux substitutes in printed YAML, where such a string has lost its quotes, and parses that again.
        let needs_quotes = [": ", " #", "\n"].iter().any(|part| text.contains(part))
            || text.starts_with(['{', '[', '*', '&', '!', '%', '@']);
        let value = match parse_rendered(&expanded, &span_of(cause), Dialect::Kubectl) {
            Ok(documents) if !needs_quotes => documents.into_iter().next().unwrap_or_default(),
            _ => Node::from(expanded),
        };
        *node = value.with_origin(cause.origin.derived());
        Ok(())
    }

    /// Also returns the first variable used, which is where a person changes the result.
    fn expand(&self, text: &str, at: &Node) -> Result<(String, Option<&Node>), Unchecked> {
        // With `substituteFrom`, a name that is not inline may have any value, and stays a placeholder.
        let has_unseen = !self.spec.items_at("postBuild.substituteFrom").is_empty();
        let (mut expanded, mut rest, mut first_used) = (String::new(), text, None);
        while let Some((before, open)) = rest.split_once("${")
            && let Some((expression, after)) = open.split_once('}')
        {
            rest = after;
            let length = expression
                .find(|character: char| !character.is_ascii_alphanumeric() && character != '_');
            let (name, operation) = expression.split_at(length.unwrap_or(expression.len()));
            let fallback = [":=", ":-", "=", "-"]
                .iter()
                .find_map(|sign| operation.strip_prefix(sign));
            let variable = self
                .spec
                .at("postBuild.substitute")
                .and_then(|inline| inline.get(name));
            let is_escaped = before.ends_with('$');
            expanded.push_str(before.strip_suffix('$').unwrap_or(before));
            if is_escaped || (variable.is_none() && has_unseen) {
                expanded.extend(["${", expression, "}"]);
            } else if operation.is_empty() || fallback.is_some() {
                let value = variable
                    .and_then(Node::spelling)
                    .filter(|value| !value.is_empty());
                expanded.push_str(value.as_deref().or(fallback).unwrap_or_default());
                first_used = first_used.or(variable);
            } else {
                return Err(Unchecked::unapplied(
                    at,
                    format!("the string function in `${{{expression}}}` is not applied"),
                ));
            }
        }
        Ok((expanded + rest, first_used))
    }
}
