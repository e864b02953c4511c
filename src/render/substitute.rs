//! Flux's `postBuild`: `${VAR}` in the built objects.

use super::gap::{Unchecked, span_of};
use crate::kube::template::is_truthy;
use crate::yaml::{Dialect, Node, parse_rendered};

struct Variables<'a> {
    inline: Option<&'a Node>,
    /// With `substituteFrom`, a name that is not inline may have any value, and stays a placeholder.
    has_unseen: bool,
}

pub fn substitute(object: &mut Node, post_build: &Node) -> Result<(), Unchecked> {
    let inline = post_build.get("substitute").filter(|inline| is_truthy(inline));
    let has_unseen = !post_build.items_at("substituteFrom").is_empty();
    if inline.is_none() && post_build.str_at("substituteStrategy") != Some("Always") {
        return Ok(());
    }
    Variables { inline, has_unseen }.apply(object)
}

impl Variables<'_> {
    fn apply(&self, node: &mut Node) -> Result<(), Unchecked> {
        if node.entries().any(|(key, _)| key.contains("${")) {
            let entries = node.entries().map(|(key, value)| Ok((self.expand(key, value)?.0, value.clone())));
            node.value = Node::map(entries.collect::<Result<Vec<_>, Unchecked>>()?).value;
        }
        let Some(text) = node.as_str().filter(|text| text.contains("${")) else {
            return node.children_mut().try_for_each(|child| self.apply(child));
        };
        let (expanded, first_used) = self.expand(text, node)?;
        // Flux substitutes in printed YAML, where such a string has lost its quotes, and parses that again.
        let was_plain = !text.contains(": ")
            && !text.contains(" #")
            && !text.contains('\n')
            && !text.starts_with(['{', '[', '*', '&', '!', '%', '@']);
        let cause = first_used.unwrap_or(node);
        let reparsed =
            was_plain.then(|| parse_rendered(&expanded, &span_of(cause), Dialect::Kubectl).ok()).flatten();
        let value = reparsed.map_or_else(
            || Node::from(expanded),
            |documents| documents.into_iter().next().unwrap_or_default(),
        );
        *node = value.with_origin(cause.origin.derived());
        Ok(())
    }

    /// Also returns the first inline variable used, which is where a person changes the result.
    fn expand(&self, text: &str, at: &Node) -> Result<(String, Option<&Node>), Unchecked> {
        let (mut expanded, mut rest, mut first_used) = (String::new(), text, None);
        while let Some((before, (expression, after))) =
            rest.split_once("${").and_then(|(before, open)| Some((before, open.split_once('}')?)))
        {
            rest = after;
            let length =
                expression.find(|character: char| !character.is_ascii_alphanumeric() && character != '_');
            let (name, operation) = expression.split_at(length.unwrap_or(expression.len()));
            let fallback = [":=", ":-", "=", "-"].iter().find_map(|sign| operation.strip_prefix(sign));
            let variable = self.inline.and_then(|inline| inline.get(name));
            let is_escaped = before.ends_with('$');
            expanded.push_str(before.strip_suffix('$').unwrap_or(before));
            if is_escaped || (variable.is_none() && self.has_unseen) {
                expanded.extend(["${", expression, "}"]);
            } else if operation.is_empty() || fallback.is_some() {
                let value = variable.and_then(Node::spelling).filter(|value| !value.is_empty());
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
