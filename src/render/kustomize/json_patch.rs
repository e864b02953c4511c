//! JSON patches (RFC 6902), with kustomize's liberties: `replace` may create the last key, a
//! negative index counts from the end, and `/metadata/annotations` always exists
//! (`api/filters/patchjson6902/patchjson6902.go`).

use crate::render::Unchecked;
use crate::yaml::pointer::unescape;
use crate::yaml::{MAX_ALIAS_NODES, MAX_DEPTH, Node};

pub fn apply(object: &mut Node, operations: &Node) -> Result<(), Unchecked> {
    if object.at("metadata.annotations").is_none() {
        *object.slot_at("metadata.annotations") = Node::empty_map();
    }
    for operation in operations.items() {
        let at = operation.get("path").unwrap_or(operation);
        run(object, operation)
            .map_err(|cause| Unchecked::fails(at, format!("the JSON patch fails: {cause}")))?;
    }
    if object
        .at("metadata.annotations")
        .is_some_and(|annotations| annotations.is_empty())
    {
        object.slot("metadata").remove("annotations");
    }
    Ok(())
}

fn run(object: &mut Node, operation: &Node) -> Result<(), String> {
    let pointer = |key| {
        operation
            .str_at(key)
            .ok_or_else(|| format!("the operation has no `{key}`"))
    };
    let path = pointer("path")?;
    let value = || operation.entry("value").cloned().unwrap_or_default();
    let missing = |path: &str| format!("there is nothing at {path}");
    let (added, replaces) = match operation.str_at("op").unwrap_or_default() {
        "add" => (value(), false),
        "replace" => (value(), true),
        "remove" => {
            return remove(object, path, operation)
                .map(drop)
                .ok_or_else(|| missing(path));
        }
        "move" => (
            remove(object, pointer("from")?, operation).ok_or(missing(pointer("from")?))?,
            false,
        ),
        "copy" => {
            // A copy of a copy doubles the document, as an alias of an alias does.
            if object.descendants().nth(MAX_ALIAS_NODES).is_some() {
                return Err(format!(
                    "its copies go past the limit of {MAX_ALIAS_NODES} nodes"
                ));
            }
            (
                find(object, pointer("from")?)
                    .ok_or(missing(pointer("from")?))?
                    .clone(),
                false,
            )
        }
        "test" if find(object, path).map_or(value().is_null(), |found| *found == value()) => {
            return Ok(());
        }
        "test" => return Err(format!("{path} does not have the value that it tests for")),
        other => return Err(format!("unknown operation `{other}`")),
    };
    if added.is_deeper_than(MAX_DEPTH.saturating_sub(path.matches('/').count())) {
        return Err(format!(
            "the result goes past the limit of {MAX_DEPTH} levels"
        ));
    }
    put(object, path, added, replaces).ok_or_else(|| missing(path))
}

fn index(token: &str, length: usize) -> Option<usize> {
    let index: isize = token.parse().ok()?;
    if index < 0 {
        length.checked_add_signed(index)
    } else {
        usize::try_from(index).ok().filter(|&index| index < length)
    }
}

fn find<'a>(object: &'a mut Node, pointer: &str) -> Option<&'a mut Node> {
    let mut node = object;
    for token in pointer.split('/').skip(1) {
        node = if node.is_list() {
            let index = index(token, node.items().len())?;
            node.items_mut()?.get_mut(index)?
        } else {
            node.get_mut(&unescape(token))?
        };
    }
    Some(node)
}

fn put(object: &mut Node, pointer: &str, value: Node, replaces: bool) -> Option<()> {
    let (parent, token) = pointer.rsplit_once('/')?;
    let parent = find(object, parent)?;
    if parent.is_map() {
        // `replace` says outright that the old value goes, but `add` on a list that is there does not.
        if replaces {
            *parent.slot(&unescape(token)) = value;
        } else {
            parent.replace(&unescape(token), value);
        }
        return Some(());
    }
    let items = parent.items_mut()?;
    match token {
        _ if replaces => *index(token, items.len()).and_then(|index| items.get_mut(index))? = value,
        "-" => items.push(value),
        _ => items.insert(index(token, items.len() + 1)?, value),
    }
    Some(())
}

fn remove(object: &mut Node, pointer: &str, operation: &Node) -> Option<Node> {
    let (parent, token) = pointer.rsplit_once('/')?;
    let parent = find(object, parent)?;
    let by = operation.get("path")?.origin.derived();
    if parent.is_map() {
        let removed = parent.entry(&unescape(token))?.clone();
        parent.delete(&unescape(token), &by);
        return Some(removed);
    }
    let index = index(token, parent.items().len())?;
    parent.origin = by;
    Some(parent.items_mut()?.remove(index))
}
