//! Who last wrote a value, according to `managedFields`. That record is incomplete, so it only ever names and never decides.

use super::field::Hop;
use crate::yaml::Node;

const OPERATOR: &str = "istio-operator";

/// The latest manager of the value at `address`, preferring one that is not the operator.
pub fn manager(object: &Node, address: &[Hop]) -> Option<String> {
    let records = object.items_at("metadata.managedFields").iter();
    let owners = records.filter(|record| record.get("fieldsV1").is_some_and(|fields| owns(fields, address)));
    let latest =
        owners.max_by_key(|record| (record.str_at("manager") != Some(OPERATOR), record.str_at("time")))?;
    latest.str_at("manager").map(Into::into)
}

fn owns(fields: &Node, address: &[Hop]) -> bool {
    let Some((hop, rest)) = address.split_first() else { return true };
    let key = match hop {
        Hop::Key(key) => format!("f:{key}"),
        Hop::Named(name) => format!("k:{}", serde_json::json!({"name": &**name})),
    };
    // An atomic value, such as a node selector, is recorded without its parts.
    fields.get(&key).is_some_and(|below| !below.is_truthy() || owns(below, rest))
}
