//! Kustomize's merge patch. It has no schema for an install, so there a list replaces a list whole
//! (`kyaml/yaml/merge2/merge2.go`).

use crate::kube::merge_key;
use crate::render::Unchecked;
use crate::yaml::{Node, Provenance, Style, Value};

const DIRECTIVE: &str = "$patch";

pub fn apply(object: &mut Node, patch: &Node, may_rename: bool) -> Result<(), Unchecked> {
    let identity = ["apiVersion", "kind", "metadata.namespace", "metadata.name"];
    let kept = identity.map(|path| (path, object.at(path).cloned()));
    let origin = object.origin.clone();
    Merger {
        kind: object.str_at("kind").unwrap_or_default().into(),
    }
    .merge(object, patch)?;
    object.origin = origin;
    for (path, value) in kept
        .into_iter()
        .filter(|(path, _)| !(may_rename && *path == "metadata.name"))
    {
        match (value, path.split_once('.')) {
            (Some(value), _) => *object.slot_at(path) = value,
            (None, Some((parent, key))) => drop(object.slot(parent).remove(key)),
            (None, None) => drop(object.remove(path)),
        }
    }
    Ok(())
}

struct Merger {
    kind: String,
}

impl Merger {
    /// Both are maps, or `base` is null.
    fn merge(&self, base: &mut Node, patch: &Node) -> Result<(), Unchecked> {
        if !base.is_map() || patch.str_at(DIRECTIVE) == Some("replace") {
            *base = Node::empty_map();
        }
        drop_empty_values(base, patch);
        for (key, value) in patch.entries().filter(|(key, _)| &***key != DIRECTIVE) {
            let shape = |node: &Node| (node.is_map(), node.is_list());
            if !value.is_null() && base.get(key).is_some_and(|old| shape(old) != shape(value)) {
                return Err(Unchecked::fails(
                    value,
                    format!("the patch gives `{key}` another shape than it has"),
                ));
            }
            if value.is_null() || value.str_at(DIRECTIVE) == Some("delete") {
                base.delete(key, &value.origin.at_label());
                continue;
            }
            let slot = base.slot(key);
            if value.is_map() {
                self.merge(slot, value)?;
            } else if let Some(by) = merge_key(&self.kind, key).filter(|_| value.is_list()) {
                self.merge_items(slot, value, by)?;
            } else {
                let value = keep_quotes(slot, value);
                base.replace(key, value);
            }
        }
        base.take_origin_of(patch);
        Ok(())
    }

    fn merge_items(&self, list: &mut Node, patch: &Node, by: &str) -> Result<(), Unchecked> {
        let replaces_all =
            |item: &Node| item.str_at(DIRECTIVE) == Some("replace") && item.get(by).is_none();
        if !list.is_list() || patch.items().iter().any(replaces_all) {
            *list = Node::list([]).with_origin(patch.origin.clone());
        }
        let Some(items) = list.items_mut() else {
            return Ok(());
        };
        for item in patch.items().iter().filter(|item| !replaces_all(item)) {
            match items.iter().position(|known| known.get(by) == item.get(by)) {
                _ if item.str_at(DIRECTIVE) == Some("delete") => {
                    items.retain(|known| known.get(by) != item.get(by))
                }
                Some(index) => self.merge(&mut items[index], item)?,
                None => items.push(item.clone()),
            }
        }
        Ok(())
    }
}

/// Any merge patch drops the keys that have nothing after their colon, though not an explicit `null`.
fn drop_empty_values(base: &mut Node, patch: &Node) {
    let is_empty = |node: &Node| {
        node.origin.style == Style::Empty && node.origin.provenance == Provenance::Written
    };
    let Some(map) = base.map_mut() else { return };
    map.entries.retain(|_, value| !is_empty(value));
    let entries = map.entries.iter_mut();
    for (_, value) in entries.filter(|(key, _)| patch.entry(key).is_none()) {
        drop_empty_values(value, &Node::default());
    }
}

/// A JSON patch turns each empty value into an explicit `null`, which later merge patches keep.
pub fn settle_empty_values(node: &mut Node) {
    if node.origin.style == Style::Empty {
        node.origin = node.origin.derived();
    }
    for child in node.children_mut() {
        settle_empty_values(child);
    }
}

/// A plain scalar takes the quotes of the one that it replaces, so `2` over `'1'` is a string.
fn keep_quotes(old: &Node, new: &Node) -> Node {
    let mut kept = new.clone();
    if old.origin.style.is_quoted()
        && let Some(text) = new.spelling()
    {
        kept.value = Value::Str(text.into());
    }
    kept
}
