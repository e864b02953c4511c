//! The parameters of an ApplicationSet.

use crate::yaml::Node;

/// Replaces each plain `{{name}}` or `{{ .name }}` that `parameters` has. Anything else is left as it is.
pub fn fill(node: &mut Node, parameters: &Node) {
    for child in node.children_mut() {
        fill(child, parameters);
    }
    let Some(text) = node.as_str().filter(|text| text.contains("{{")) else {
        return;
    };
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, open)) = rest.split_once("{{")
        && let Some((expression, after)) = open.split_once("}}")
    {
        filled += before;
        match parameter(parameters, expression.trim().trim_start_matches('.')) {
            Some(value) => filled += &value,
            None => filled.extend(["{{", expression, "}}"]),
        }
        rest = after;
    }
    *node = Node::from(filled + rest).with_origin(node.origin.derived());
}

/// A dotted name is one key, or a way through nested ones.
pub fn parameter(parameters: &Node, name: &str) -> Option<String> {
    let value = parameters.get(name).or_else(|| parameters.at(name))?;
    if value.is_collection() {
        None
    } else {
        Some(value.spelling()?.into())
    }
}
