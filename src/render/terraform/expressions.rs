//! HCL's literals as nodes that point into their file.

use std::ops::Range;
use std::sync::Arc;

use hcl_edit::Span as _;
use hcl_edit::expr::{Expression, ObjectKey};
use hcl_edit::structure::{Block, Body};

use crate::files::TreePath;
use crate::yaml::{Node, Origin, Source, Span};

/// The parser recurses for each bracket and each operator, and has no limit of its own.
const MAX_NESTING: usize = 64;

/// One `.tf` file.
pub struct TerraformFile {
    pub source: Arc<Source>,
    pub folder: TreePath,
}

impl TerraformFile {
    /// Fails with a place and a cause.
    pub fn parse(&self) -> Result<Body, (Span, String)> {
        let text = self.source.text();
        let at = |offset: usize| self.source.span(offset..offset);
        if let Some(offset) = too_deep(text) {
            return Err((
                at(offset),
                format!("it goes past the limit of {MAX_NESTING} levels"),
            ));
        }
        hcl_edit::parser::parse_body(text)
            .map_err(|error| (at(error.location().offset()), error.message().into()))
    }

    pub fn text(&self, range: Option<Range<usize>>) -> &str {
        self.source.slice(range.unwrap_or_default())
    }

    fn origin(&self, range: Option<Range<usize>>) -> Origin {
        Origin::rendered(self.source.span(range.unwrap_or_default()))
    }

    /// A placeholder that changes when the text does.
    pub fn opaque(&self, range: Option<Range<usize>>) -> Node {
        let words: Vec<&str> = self
            .text(range.clone())
            .split(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter))
            .filter(|word| !word.is_empty())
            .collect();
        Node::from(format!("${{{}}}", words.join(" "))).with_origin(self.origin(range))
    }

    pub fn node(&self, expression: &Expression) -> Node {
        let node = match expression {
            Expression::Null(_) => Node::default(),
            Expression::Bool(_) | Expression::Number(_) => {
                serde_json::from_str(self.text(expression.span())).unwrap_or_default()
            }
            Expression::String(text) => text.as_str().into(),
            Expression::Array(items) => Node::list(items.iter().map(|item| self.node(item))),
            Expression::Object(entries) => {
                let mut map = Node::empty_map();
                for (key, value) in entries.iter() {
                    let name = match key {
                        ObjectKey::Ident(name) => name.as_str(),
                        ObjectKey::Expression(Expression::String(name)) => name.as_str(),
                        ObjectKey::Expression(_) => return self.opaque(expression.span()),
                    };
                    *map.slot(name) = under(key.span(), self.node(value.expr()));
                }
                map
            }
            _ => return self.opaque(expression.span()),
        };
        node.with_origin(self.origin(expression.span()))
    }

    /// Its attributes, as a mapping.
    pub fn block(&self, block: &Block) -> Node {
        let attributes = block
            .body
            .attributes()
            .map(|attribute| (attribute.key.as_str(), self.node(&attribute.value)));
        Node::map(attributes).with_origin(self.origin(block.span()))
    }

    /// The lines between its two markers.
    pub fn heredoc(&self, expression: &Expression) -> Option<Span> {
        let range = expression.span()?;
        let text = self.source.slice(range.clone());
        Some(self.source.span(
            range.start + text.find('\n')? + 1..range.start + text.trim_end().rfind('\n')? + 1,
        ))
    }

    /// For a path that is written out, perhaps after `${path.module}`.
    pub fn path(&self, expression: &Expression) -> Option<TreePath> {
        let quoted = self
            .text(expression.span())
            .strip_prefix('"')?
            .strip_suffix('"')?;
        let path = quoted
            .strip_prefix("${path.module}/")
            .or(quoted.strip_prefix("${path.root}/"))
            .unwrap_or(quoted);
        self.folder.join(path).filter(|_| !path.contains('$'))
    }
}

fn under(key: Option<Range<usize>>, value: Node) -> Node {
    let origin = value
        .origin
        .clone()
        .under_key(key.unwrap_or_default(), value.is_collection());
    value.with_origin(origin)
}

/// Where the brackets, with the operators since the last name that is set, get too many.
fn too_deep(text: &str) -> Option<usize> {
    let (mut brackets, mut operators) = (0_usize, 0);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'(' | b'[' | b'{' => brackets += 1,
            b')' | b']' | b'}' => brackets = brackets.saturating_sub(1),
            b'?' | b'!' => operators += 1,
            b'\n' if text[..at].ends_with(['"', '}', ']']) => operators = 0,
            _ => {}
        }
        if brackets.max(operators) > MAX_NESTING {
            return Some(at);
        }
    }
    None
}
