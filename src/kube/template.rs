//! What the tools that template manifests make of a value.

use crate::secret;
use crate::yaml::{Node, Value};

/// Whether a Go template's `if` would take it: anything but null, false, zero and empty.
pub fn is_truthy(node: &Node) -> bool {
    match node.value {
        Value::Bool(value) => value,
        Value::Int(value) => value != 0,
        Value::Float(value) => value != 0.0,
        _ => !node.is_empty(),
    }
}

/// Whether some later tool fills this value in.
pub fn is_placeholder(node: &Node) -> bool {
    node.as_str().is_some_and(has_placeholder) || is_encrypted(node)
}

/// The same value gives another text each time that SOPS encrypts it.
pub fn is_encrypted(node: &Node) -> bool {
    node.as_str().is_some_and(has_encrypted_value)
}

pub fn has_encrypted_value(text: &str) -> bool {
    text.contains("ENC[AES256_GCM,")
}

/// `${NAME}`, `{{ name }}`, or the handle of a secret.
pub fn has_placeholder(text: &str) -> bool {
    text.contains("${") || text.contains("{{") || secret::is_in_text(text)
}

/// Also `$NAME` and `$(NAME)`, for a name or a number, where a dollar sign can mean nothing else.
pub fn may_be_placeholder(text: &str) -> bool {
    text.contains('$') || has_placeholder(text)
}

/// A word such as `REVISION` or `MESH_ID`, as people leave one for `sed` to replace.
pub fn has_stand_in(text: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.any(|word| {
        word.len() >= 4
            && word
                .chars()
                .all(|letter| letter.is_ascii_uppercase() || letter == '_')
    })
}

/// Whether the value at a dotted path is there, and truthy.
pub fn is_on(node: &Node, path: &str) -> bool {
    node.at(path).is_some_and(is_truthy)
}

/// A value as a template prints it. Go reads a number from a file as a float, and from a million on gives it an exponent.
/// One from `--set` stays whole.
pub fn as_printed(node: &Node) -> Node {
    let Value::Int(number @ 1_000_000..) = node.value else {
        return node.clone();
    };
    if node.origin.provenance != crate::yaml::Provenance::Written {
        return node.clone();
    }
    let text = format!("{:e}", number as f64);
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    Node::from(format!("{digits}e+{exponent:0>2}")).with_origin(node.origin.clone())
}

/// A word of base64 that is shorter than this may as well be a name.
pub const MIN_ENCODED_WORD: usize = 40;

pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}
