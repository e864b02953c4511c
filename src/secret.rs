//! Keeps secret values out of everything that is shown or written.
//!
//! Where a secret is read, its text is swapped for a handle such as `<secret-3>`. Patches, variables and
//! charts carry a handle along like any other string, so no output can print the secret, however it is put
//! together. Only a comparison, and the input of Helm, look the text up again.

use std::borrow::Cow;
use std::sync::{LazyLock, Mutex, PoisonError};

use indexmap::IndexSet;

use crate::yaml::{Node, Value};

const HANDLE_START: &str = "<secret-";
/// A handle's number depends on the order in which threads read their files, so it is never shown.
const SHOWN: &str = "<secret>";

/// A handle's number is an index into this. Equal texts share one, on every side of every comparison.
static TEXTS: LazyLock<Mutex<IndexSet<String>>> = LazyLock::new(Mutex::default);

/// The handle for a text. A switch is left as it is, since it decides what there is to judge.
pub fn conceal_text(text: &str) -> String {
    let text = reveal_text(text).into_owned();
    if matches!(&*text, "" | "true" | "false") {
        return text;
    }
    let (index, _) = TEXTS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .insert_full(text);
    format!("{HANDLE_START}{index}>")
}

/// The same tree with a handle for each string and number. None of them can be edited in place.
pub fn conceal(node: &Node) -> Node {
    let mut concealed = node.clone();
    if let Some(text) = node.text()
        && !matches!(node.value, Value::Bool(_))
    {
        concealed = Node::from(conceal_text(&text)).with_origin(node.origin.derived());
    }
    for child in concealed.children_mut() {
        *child = conceal(child);
    }
    concealed
}

pub fn is_in_text(text: &str) -> bool {
    text.contains(HANDLE_START)
}

/// Whether there is a handle anywhere in the tree.
pub fn is_in(node: &Node) -> bool {
    node.has_any(|inner| inner.as_str().is_some_and(is_in_text))
}

/// The real text, which must not be shown.
pub fn reveal_text(text: &str) -> Cow<'_, str> {
    replace_handles(text, |index| {
        TEXTS
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .get_index(index)
            .cloned()
    })
}

/// The real values, which must not be shown.
pub fn reveal(node: &Node) -> Node {
    let mut revealed = node.clone();
    if !is_in(node) {
        return revealed;
    }
    if let Some(text) = node.as_str() {
        revealed.value = Value::Str(reveal_text(text).into());
    }
    for child in revealed.children_mut() {
        *child = reveal(child);
    }
    revealed
}

/// The text for people and for fingerprints, in which all handles look alike.
pub fn shown(text: &str) -> Cow<'_, str> {
    replace_handles(text, |_| Some(SHOWN.into()))
}

fn replace_handles(text: &str, replacement: impl Fn(usize) -> Option<String>) -> Cow<'_, str> {
    if !is_in_text(text) {
        return text.into();
    }
    let mut parts = text.split(HANDLE_START);
    let mut replaced = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        if let Some((number, rest)) = part.split_once('>')
            && let Some(text) = number.parse().ok().and_then(&replacement)
        {
            replaced.extend([&text, rest]);
        } else {
            replaced.extend([HANDLE_START, part]);
        }
    }
    replaced.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_handle_survives_being_built_into_a_longer_text() {
        let url = format!(
            "https://me:{}@example.com/<secret-x>",
            conceal_text("hunter2")
        );
        assert_eq!(shown(&url), "https://me:<secret>@example.com/<secret-x>");
        assert_eq!(
            reveal_text(&url),
            "https://me:hunter2@example.com/<secret-x>"
        );
        assert_eq!(reveal_text(&conceal_text(&url)), reveal_text(&url));
        assert_ne!(conceal_text("hunter2"), conceal_text("hunter3"));
    }
}
