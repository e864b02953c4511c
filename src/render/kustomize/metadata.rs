//! The transformers for names, labels, annotations and counts (`api/internal/builtins`).

use super::resource::Resource;
use crate::kube::object::is_workload;
use crate::yaml::{Node, Value};

/// Kustomize writes every annotation as a string, spelled as it was typed.
pub fn quote_annotations(object: &mut Node) {
    let is_loose = |value: &Node| !value.is_collection() && value.as_str().is_none();
    if object
        .entries_at("metadata.annotations")
        .any(|(_, value)| is_loose(value))
    {
        for value in object
            .slot_at("metadata.annotations")
            .children_mut()
            .filter(|value| is_loose(value))
        {
            value.value = Value::Str(value.spelling().unwrap_or_default().into());
        }
    }
}

pub fn set_metadata(resource: &mut Resource, settings: &Node) {
    if let Some(namespace) = settings
        .get("namespace")
        .filter(|namespace| !namespace.is_empty())
    {
        resource.remember_place();
        *resource.object.slot_at("metadata.namespace") = namespace.clone();
    }
    if let Some(prefix) = settings.text_at("namePrefix") {
        rename(resource, &prefix, "");
    }
    if let Some(suffix) = settings.text_at("nameSuffix") {
        rename(resource, "", &suffix);
    }
    for entry in settings.items_at("labels") {
        set_pairs(&mut resource.object, "metadata.labels", entry.get("pairs"));
    }
    set_pairs(
        &mut resource.object,
        "metadata.labels",
        settings.get("commonLabels"),
    );
    set_pairs(
        &mut resource.object,
        "metadata.annotations",
        settings.get("commonAnnotations"),
    );
}

fn rename(resource: &mut Resource, prefix: &str, suffix: &str) {
    resource.remember_place();
    let name = resource.object.slot_at("metadata.name");
    let renamed = format!("{prefix}{}{suffix}", name.text().unwrap_or_default());
    *name = Node::from(renamed).with_origin(name.origin.derived());
}

/// Lays labels or annotations over an object's own.
pub fn set_pairs(object: &mut Node, path: &str, pairs: Option<&Node>) {
    for (key, value) in pairs.into_iter().flat_map(Node::entries) {
        *object.slot_at(path).slot(key) = value.clone();
    }
}

/// `replicas` reaches workloads only, never an install.
pub fn set_replicas(object: &mut Node, settings: &Node) {
    for entry in settings.items_at("replicas") {
        if let Some(count) = entry.get("count")
            && is_workload(object)
            && entry.get("name") == object.at("metadata.name")
        {
            *object.slot_at("spec.replicas") = count.clone();
        }
    }
}
