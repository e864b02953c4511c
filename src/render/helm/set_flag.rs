//! Helm's `--set a.b[0].c=value,d={x,y}` (`pkg/strvals/parser.go` in helm/helm).

use crate::files::TreePath;
use crate::render::{Unchecked, UncheckedKind, start_of};
use crate::yaml::{Node, Origin, Value};

/// Helm's own limit.
const MAX_KEYS: usize = 30;
const MAX_INDEX: usize = 1_000;

pub fn apply(values: &mut Node, flag: &str, as_string: bool, at: &Origin) -> Result<(), Unchecked> {
    let origin = at.derived();
    let fails = |cause: &str| {
        let span = origin
            .focus()
            .unwrap_or_else(|| start_of(&TreePath::default()));
        Unchecked::new(
            UncheckedKind::Fails,
            span,
            format!("Helm cannot read this `--set`: {cause}"),
        )
    };
    let scalar = |text: &str| typed(&unescaped(text), as_string).with_origin(origin.clone());
    let mut rest = flag;
    while !rest.is_empty() {
        let (path, after) = split_at(rest, '=')
            .ok_or_else(|| fails("a key has no value, or a comma in a value is not escaped"))?;
        let value = match after
            .strip_prefix('{')
            .filter(|list| !list.starts_with('{'))
            .and_then(|list| split_at(list, '}'))
        {
            Some((items, after)) => {
                rest = after.trim_start_matches(',');
                Node::list(split_all(items, ',').into_iter().map(scalar))
                    .with_origin(origin.clone())
            }
            None => {
                let (text, after) = split_at(after, ',').unwrap_or((after, ""));
                rest = after;
                scalar(text)
            }
        };
        *slot(values, path, &origin)
            .ok_or_else(|| fails("its path is too long, or has a bad index"))? = value;
    }
    Ok(())
}

/// What the path makes on its way gets the flag's origin.
fn slot<'a>(values: &'a mut Node, path: &str, origin: &Origin) -> Option<&'a mut Node> {
    let mut node = values;
    if path.matches(['.', '[']).count() > MAX_KEYS {
        return None;
    }
    for step in split_all(path, '.') {
        let mut parts = split_all(step, '[').into_iter();
        if node.origin.span.is_none() {
            node.origin = origin.clone();
        }
        node = node.slot(&unescaped(parts.next()?));
        for index in parts {
            let index = index
                .strip_suffix(']')?
                .parse()
                .ok()
                .filter(|&index| index < MAX_INDEX)?;
            while node.items().len() <= index {
                node.push(Node::default().with_origin(origin.clone()));
            }
            node.origin = origin.clone();
            node = node.items_mut()?.get_mut(index)?;
        }
    }
    Some(node)
}

fn typed(text: &str, as_string: bool) -> Node {
    Node::new(match (text.to_ascii_lowercase().as_str(), text.parse()) {
        _ if as_string => return text.into(),
        ("true", _) => Value::Bool(true),
        ("false", _) => Value::Bool(false),
        ("null", _) => Value::Null,
        (_, Ok(number)) if text == "0" || !text.starts_with('0') => Value::Int(number),
        _ => return text.into(),
    })
}

/// At the first separator that no backslash escapes.
fn split_at(text: &str, separator: char) -> Option<(&str, &str)> {
    let (at, _) = text
        .match_indices(separator)
        .find(|&(at, _)| !text[..at].ends_with('\\'))?;
    Some((&text[..at], &text[at + 1..]))
}

fn split_all(mut text: &str, separator: char) -> Vec<&str> {
    let mut parts = Vec::new();
    while let Some((part, rest)) = split_at(text, separator) {
        parts.push(part);
        text = rest;
    }
    parts.push(text);
    parts
}

fn unescaped(text: &str) -> String {
    text.split("\\\\")
        .map(|part| part.replace('\\', ""))
        .collect::<Vec<_>>()
        .join("\\")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn paths_lists_and_types_are_helms() {
        let mut values = Node::empty_map();
        let flag = r"a.b\.c=1,d[1].e=true,f={x,007},g=x\,y,h=null,i=1.5";
        apply(&mut values, flag, false, &Origin::default()).unwrap();
        let wanted = json!({"a": {"b.c": 1}, "d": [null, {"e": true}], "f": ["x", "007"], "g": "x,y", "h": null, "i": "1.5"});
        assert_eq!(values.to_json(), wanted);
        assert!(apply(&mut values, "ports=80,443", false, &Origin::default()).is_err());
    }
}
