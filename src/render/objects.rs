//! Kubernetes objects among a file's documents.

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
    matches!(object.str_at("kind"), Some("Deployment" | "DaemonSet" | "StatefulSet" | "Pod"))
}

/// The `kind` of an object, overlay or patch target, if it is the kind that does not exist.
pub fn istiod_kind(object: &Node) -> Option<&Node> {
    object.get("kind").filter(|kind| kind.as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("istiod")))
}

/// `namespace/name`, or as much of that as the object has.
pub fn qualified_name(object: &Node) -> Option<String> {
    let name = object.text_at("metadata.name")?;
    Some(
        object
            .text_at("metadata.namespace")
            .map_or_else(|| name.to_string(), |namespace| format!("{namespace}/{name}")),
    )
}
