//! Who last wrote a value, according to `managedFields`. That record is incomplete, so it never decides alone.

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

fn owns(fields: &Node, address: &[ManifestStep]) -> bool {
    let Some((step, rest)) = address.split_first() else {
        return true;
    };
    let key = match step {
        ManifestStep::Key(key) => format!("f:{key}"),
        ManifestStep::Named(name) => format!("k:{}", serde_json::json!({"name": &**name})),
    };
    // An atomic value, such as a node selector, is recorded without its parts.
    fields
        .get(&key)
        .is_some_and(|below| below.is_empty() || owns(below, rest))
}
