//! What the API server refuses in a workload itself (`pkg/apis/core/validation/validation.go` in kubernetes/kubernetes).

use super::refusal::{Refusal, sourced};
use crate::finding::wording::leaf_name;
use crate::istio::validity::{CombinationKind, invalid_combinations};
use crate::istio::{Field, MeshVersion, Workload};
use crate::kube::template::is_truthy;
use crate::yaml::Node;

const TOLERATION_KEYS: [&str; 5] = ["key", "operator", "value", "effect", "tolerationSeconds"];

pub fn refusals(workload: &Workload, version: Option<MeshVersion>) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    for field in [Field::Resources, Field::Strategy, Field::UpdateStrategy] {
        // Of a workload that only an overlay names, the other half of a pair is unknown.
        if !workload.assumed && workload.field(field).is_some_and(Node::has_declared) {
            refusals.extend(clashing_leaves(workload, field));
        }
    }
    refusals.extend(
        workload
            .field(Field::Tolerations)
            .map_or(&[][..], Node::items)
            .iter()
            .filter_map(toleration),
    );
    for container in workload
        .manifest
        .items_at(Field::Env.location(workload.id.kind))
    {
        refusals.extend(
            container
                .items_at("env")
                .iter()
                .filter_map(|item| variable(item, version)),
        );
    }
    refusals
}

fn clashing_leaves(workload: &Workload, field: Field) -> Vec<Refusal> {
    let (leaves, mut refusals) = (workload.leaves(field), Vec::new());
    for clash in invalid_combinations(workload.id.kind, field, &leaves) {
        let help = match clash.kind {
            CombinationKind::RequestAboveLimit => "raise the limit as well, or lower the request",
            CombinationKind::BothBoundsZero => "make one of them at least 1",
            CombinationKind::BothBoundsSet => {
                "a DaemonSet takes only one of them: set the other to 0"
            }
            // `recreate` reports this one, with the overlay that mends it.
            CombinationKind::BoundsWithoutRollingUpdate => continue,
        };
        let parts: Vec<_> = clash
            .leaves
            .iter()
            .filter_map(|path| Some((path, &leaves.get(path)?.node)))
            .collect();
        let values: Vec<String> = parts
            .iter()
            .map(|(path, node)| format!("{} is {}", leaf_name(field, path), sourced(node)))
            .collect();
        let what = format!("{}: {}", clash.kind.describe(), values.join(", and "));
        refusals.push(Refusal::new(
            what,
            help,
            Some(field),
            parts.into_iter().map(|(_, node)| node),
        ));
    }
    refusals
}

fn toleration(item: &Node) -> Option<Refusal> {
    let set = |key| item.get(key).filter(|node| !node.is_empty());
    let refuse = |what: &str, help: &str, parts: [Option<&Node>; 2]| {
        Some(Refusal::new(
            format!("a toleration {what}"),
            help,
            Some(Field::Tolerations),
            parts.into_iter().flatten(),
        ))
    };
    let exists = item.str_at("operator") == Some("Exists");
    if exists && set("value").is_some() {
        refuse(
            "with `Exists` and a value",
            "remove the value, or write `operator: Equal`",
            [set("value"), set("operator")],
        ) // A misspelt `key` is for `unknown-field` to report.
    } else if !exists
        && set("key").is_none()
        && item.is_map()
        && item
            .entries()
            .all(|(key, _)| TOLERATION_KEYS.contains(&&**key))
    {
        refuse(
            "with no key and without `Exists`",
            "give it a `key`, or write `operator: Exists`",
            [Some(item), set("operator")],
        )
    } else if set("tolerationSeconds").is_some_and(is_truthy)
        && item.str_at("effect") != Some("NoExecute")
    {
        refuse(
            "with `tolerationSeconds` and without `NoExecute`",
            "write `effect: NoExecute`, or remove the time",
            [set("tolerationSeconds"), set("effect")],
        )
    } else {
        None
    }
}

fn variable(item: &Node, version: Option<MeshVersion>) -> Option<Refusal> {
    let value = item.get("value").filter(|value| !value.is_empty())?;
    let reference = item.get("valueFrom")?;
    let name = item.text_at("name")?;
    let help = if reference.origin.is_declared() && value.origin.is_declared() {
        "keep only one of the two".into()
    } else {
        format!(
            "the chart sets {name} too, and the two are merged. Remove your entry, or replace the whole item with an overlay"
        )
    };
    let what = format!("both `value` and `valueFrom` for {name}");
    // Which variables a chart sets depends on its version.
    let is_doubtful =
        version.is_none() && !(reference.origin.is_declared() && value.origin.is_declared());
    Some(Refusal {
        is_doubtful,
        ..Refusal::new(what, help, Some(Field::Env), [value, reference])
    })
}
