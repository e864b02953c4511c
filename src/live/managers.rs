//! Who last wrote a value, according to `managedFields`. That record is incomplete, so it never decides alone.

use std::collections::HashMap;

use crate::istio::ManifestStep;
use crate::yaml::Node;

const OPERATOR: &str = "istio-operator";

pub fn is_operator_or_unknown(manager: Option<&str>) -> bool {
    manager.is_none_or(|name| name == OPERATOR)
}

/// The latest manager of the value at `address`, preferring one that is not the operator.
pub fn manager(object: &Node, address: &[ManifestStep]) -> Option<String> {
    let records = object.items_at("metadata.managedFields").iter();
    let owners = records.filter(|record| {
        record
            .get("fieldsV1")
            .is_some_and(|fields| owns(fields, address))
    });
    let latest = owners.max_by_key(|record| {
        (
            record.str_at("manager") != Some(OPERATOR),
            record.str_at("time"),
        )
    })?;
    latest.str_at("manager").map(Into::into)
}

/// The part of a record's `fieldsV1` that is about what `kept` has. The rest would name fields that were left out.
pub fn trim_record(fields: &Node, kept: &Node) -> Option<Node> {
    if fields.is_empty() {
        return Some(Node::empty_map());
    }
    let by_key: HashMap<String, &Node> = kept
        .items()
        .iter()
        .filter_map(|item| Some((item_key(item.str_at("name")?), item)))
        .collect();
    let mut trimmed = Node::empty_map();
    for (key, below) in fields.entries() {
        let part = match key.strip_prefix("f:") {
            Some(name) => kept.get(name),
            None => by_key.get(&**key).copied(),
        };
        if let Some(part) = part {
            // Nothing is asked below a list whose items have no names, only who wrote any of it.
            let is_leaf = part.is_list()
                && !below
                    .entries()
                    .any(|(key, _)| key.starts_with(r#"k:{"name":"#));
            if let Some(record) = if is_leaf {
                Some(Node::empty_map())
            } else {
                trim_record(below, part)
            } {
                *trimmed.slot(key) = record;
            }
        }
    }
    Some(trimmed).filter(|trimmed| !trimmed.is_empty())
}

fn item_key(name: &str) -> String {
    format!("k:{}", serde_json::json!({"name": name}))
}

fn owns(fields: &Node, address: &[ManifestStep]) -> bool {
    let Some((step, rest)) = address.split_first() else {
        return true;
    };
    let key = match step {
        ManifestStep::Key(key) => format!("f:{key}"),
        ManifestStep::Named(name) => item_key(name),
    };
    // An atomic value, such as a node selector, is recorded without its parts.
    fields
        .get(&key)
        .is_some_and(|below| below.is_empty() || owns(below, rest))
}
