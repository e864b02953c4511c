//! Cuts an export down to what is compared, so that it is safe to commit.
//!
//! Everything is copied by name, so a field that nobody thought of is left out.

use std::collections::HashMap;
use std::time::SystemTime;

use super::snapshot::{FORMAT, is_owned_pod};
use crate::istio::{Field, Mesh, MeshVersion, VALUE_DROPPED};
use crate::kube::object::{SNAPSHOT_FORMAT_KEY, SNAPSHOT_TIME_KEY, is_operator};
use crate::kube::{Iop, WorkloadId, WorkloadKind};
use crate::yaml::{Node, Value};

/// By the namespace and name of a workload, a container and a variable: whether it is given a plain value.
type Declared = HashMap<[String; 4], bool>;

/// One stamped `List`. `keeps_annotation` picks the IstioOperator's annotations that rules read.
pub fn trim(objects: &[Node], taken: SystemTime, keeps_annotation: impl Fn(&str) -> bool) -> Node {
    let declared = declared_variables(objects);
    let items = objects
        .iter()
        .filter(|object| !is_owned_pod(object))
        .filter_map(|object| {
            let mut kept = pick(
                object,
                &["apiVersion", "kind", "metadata.name", "metadata.namespace"],
            );
            if is_operator(object) {
                copy_annotations(object, &mut kept, "metadata.annotations", &keeps_annotation);
                copy(object, &mut kept, "spec");
                return Some(kept);
            }
            copy_managers(object, &mut kept);
            match WorkloadId::of(object) {
                Some(id) => copy_workload(object, &mut kept, &id, &declared),
                None if matches!(
                    object.str_at("kind")?,
                    "HorizontalPodAutoscaler" | "Service"
                ) =>
                {
                    copy(object, &mut kept, "spec")
                }
                None => return None,
            }
            Some(kept)
        });
    let time = humantime::format_rfc3339_seconds(taken).to_string();
    let stamp = Node::map([
        (SNAPSHOT_FORMAT_KEY, Node::from(FORMAT)),
        (SNAPSHOT_TIME_KEY, time.into()),
    ]);
    let list = Node::map([
        ("apiVersion", Node::from("v1")),
        ("kind", "List".into()),
        ("metadata", Node::map([("annotations", stamp)])),
        ("items", Node::list(items)),
    ]);
    // Without origins the output does not depend on how the export was quoted.
    list.detached()
}

fn declared_variables(objects: &[Node]) -> Declared {
    let mut declared = Declared::new();
    for operator in objects.iter().filter(|object| is_operator(object)) {
        let version = Mesh::stated_version(operator).map(|(version, _)| version);
        let revision = Mesh::revision(operator)
            .map(String::from)
            .or(version.map(MeshVersion::as_revision));
        for workload in Mesh::of(&Iop::new(operator.clone()), version).workloads {
            let mut ids = vec![workload.id.clone()];
            ids.extend(
                revision
                    .iter()
                    .flat_map(|revision| workload.id.revisioned(revision)),
            );
            let leaves = workload
                .leaves(Field::Env)
                .into_iter()
                .filter(|(_, leaf)| leaf.declared_at().is_some());
            for (path, leaf) in leaves {
                if let [container, name] = &path[..] {
                    declared.extend(
                        ids.iter()
                            .map(|id| (key(id, container, name), !leaf.node.is_map())),
                    );
                }
            }
        }
    }
    declared
}

fn key(id: &WorkloadId, container: &str, variable: &str) -> [String; 4] {
    [&id.namespace, &id.name, container, variable].map(String::from)
}

fn copy_workload(object: &Node, kept: &mut Node, id: &WorkloadId, declared: &Declared) {
    for field in Field::ALL
        .into_iter()
        .filter(|field| field.is_compared_whole() && !field.is_per_container())
    {
        copy(object, kept, &field.location(id.kind));
    }
    let annotations = Field::PodAnnotations.location(id.kind);
    copy_annotations(object, kept, &annotations, |key| {
        id.kind != WorkloadKind::Pod || !key.ends_with("last-applied-configuration")
    });
    let variable = |container: &Node, item: &Node| {
        let [container, name] =
            [container, item].map(|node| node.text_at("name").unwrap_or_default());
        // Where git has a reference, a plain value may be the secret itself, pasted in.
        if declared
            .get(&key(id, &container, &name))
            .is_some_and(|&is_plain| is_plain || item.get("value").is_none())
        {
            return pick(item, &["name", "value", "valueFrom", VALUE_DROPPED]);
        }
        let mut dropped = pick(item, &["name"]);
        *dropped.slot(VALUE_DROPPED) = Node::new(Value::Bool(true));
        dropped
    };
    let location = Field::Resources.location(id.kind);
    *kept.slot_at(&location) = Node::list(object.items_at(&location).iter().map(|container| {
        let mut kept = pick(container, &["name", "image", "resources"]);
        for item in container.items_at("env") {
            kept.slot("env").push(variable(container, item));
        }
        kept
    }));
}

/// `managedFields` holds names of fields, never their values.
fn copy_managers(object: &Node, kept: &mut Node) {
    for record in object
        .items_at("metadata.managedFields")
        .iter()
        .filter(|record| record.at("fieldsV1.f:spec").is_some())
    {
        kept.slot_at("metadata.managedFields")
            .push(pick(record, &["manager", "time", "fieldsV1.f:spec"]));
    }
}

fn copy_annotations(from: &Node, to: &mut Node, path: &str, keeps: impl Fn(&str) -> bool) {
    for (key, value) in from.entries_at(path).filter(|(key, _)| keeps(key)) {
        *to.slot_at(path).slot(key) = value.clone();
    }
}

fn pick(from: &Node, paths: &[&str]) -> Node {
    let mut picked = Node::empty_map();
    for path in paths {
        copy(from, &mut picked, path);
    }
    picked
}

fn copy(from: &Node, to: &mut Node, path: &str) {
    if let Some(value) = from.at(path) {
        *to.slot_at(path) = value.clone();
    }
}
