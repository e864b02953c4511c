//! Kubernetes objects among a file's documents.

use super::workload::WorkloadKind;
use crate::yaml::Node;

/// The annotations with which `iop-lint snapshot` stamps its `List`.
pub const SNAPSHOT_FORMAT_KEY: &str = "iop-lint/snapshot-format";
pub const SNAPSHOT_TIME_KEY: &str = "iop-lint/snapshot-time";

pub const OPERATOR_KIND: &str = "IstioOperator";

/// The document itself, or the items of a `List`.
pub fn unpack(document: Node) -> Vec<Node> {
    match (document.str_at("kind"), document.get("items")) {
        (Some(kind), Some(items)) if kind.ends_with("List") => {
            items.items().iter().cloned().flat_map(unpack).collect()
        }
        _ => vec![document],
    }
}

/// The objects that a file deploys. A stamped snapshot deploys none.
pub fn deployed(documents: Vec<Node>) -> impl Iterator<Item = Node> {
    let is_snapshot = |document: &Node| {
        document.at("metadata.annotations").is_some_and(|all| all.get(SNAPSHOT_FORMAT_KEY).is_some())
    };
    documents.into_iter().filter(move |document| !is_snapshot(document)).flat_map(unpack)
}

pub fn is_operator(object: &Node) -> bool {
    object.str_at("kind") == Some(OPERATOR_KIND)
}

pub fn is_workload(object: &Node) -> bool {
    object.str_at("kind").and_then(WorkloadKind::named).is_some()
}

/// The `kind` of an object, overlay or patch target, if it says Istiod. Kubernetes has no such kind.
pub fn istiod_kind(object: &Node) -> Option<&Node> {
    let kind = object.get("kind")?;
    kind.as_str()?.eq_ignore_ascii_case("istiod").then_some(kind)
}

/// `namespace/name`, or as much of that as the object has.
pub fn qualified_name(object: &Node) -> Option<String> {
    let name = object.text_at("metadata.name")?;
    match object.text_at("metadata.namespace") {
        Some(namespace) => Some(format!("{namespace}/{name}")),
        None => Some(name.into()),
    }
}

/// An item of a container's `env`.
pub fn env_variable(name: &str, value: Node) -> Node {
    let origin = value.origin.clone();
    Node::map([("name", Node::from(name)), ("value", value)]).with_origin(origin)
}
