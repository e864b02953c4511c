//! Applies a component's `k8s.overlays`, and notes the ones that cannot work
//! (`operator/pkg/patch/patch.go`; `operator/pkg/render/postprocess.go` at 1.28.10).

use std::collections::HashMap;

use crate::install::operator_path::{self, Patch, Segment, SelectorMiss};
use crate::istio::charts::Objects;
use crate::istio::component::Component;
use crate::istio::effects::{OverlayMiss, Reason, Unused};
use crate::istio::facts::{IstioRelease, is_chart_variable};
use crate::istio::field::Field;
use crate::kube::template::is_placeholder;
use crate::kube::{WorkloadId, WorkloadKind};
use crate::yaml::{Dialect, Node, parse_embedded};

/// Returns the workloads that are known only from an overlay.
pub fn apply(
    objects: &mut Objects,
    component: &Component,
    release: &IstioRelease,
    unused: &mut Vec<Unused>,
) -> Vec<Objects> {
    let Some(rendered) = WorkloadId::of(&objects.manifest) else {
        return Vec::new();
    };
    let mut assumed: Vec<Objects> = Vec::new();
    let overlays = effective(component.k8s.items_at("overlays"), release, unused);
    note_overwritten(&overlays, unused);
    for (overlay, (kind, name)) in overlays {
        let is_named = name == rendered.name;
        let is_rendered = is_named
            && (kind == rendered.kind.name() || objects.manifest.str_at("kind") == Some(&kind));
        match WorkloadKind::named(&kind) {
            _ if is_rendered => patch_workload(objects, overlay, unused),
            // No upstream chart renders these, but the vendor's policy lists them.
            Some(kind @ (WorkloadKind::StatefulSet | WorkloadKind::Pod)) => {
                let is_same = |other: &Objects| {
                    WorkloadId::of(&other.manifest)
                        .is_some_and(|id| id.kind == kind && id.name == name)
                };
                let index = assumed.iter().position(is_same).unwrap_or_else(|| {
                    assumed.push(Objects {
                        assumed: true,
                        ..Objects::bare(kind, &component.namespace, &name)
                    });
                    assumed.len() - 1
                });
                patch_workload(&mut assumed[index], overlay, unused);
            }
            _ if matches!(
                &*kind,
                "Service" | "HorizontalPodAutoscaler" | "PodDisruptionBudget"
            ) =>
            {
                unused.extend(patch_companions(
                    objects,
                    overlay,
                    &rendered,
                    (&kind, &name),
                ));
            }
            _ if ["deployment", "daemonset"].contains(&kind.to_lowercase().as_str()) => {
                unused.push(missed(overlay, OverlayMiss::Workload(rendered.clone())));
            }
            _ => {}
        }
    }
    assumed
}

fn missed(setting: &Node, miss: OverlayMiss) -> Unused {
    Unused::new(setting, Reason::OverlayMisses(miss))
}

/// The kind and name that an overlay aims at.
type OverlayTarget = (String, String);

fn effective<'a>(
    overlays: &'a [Node],
    release: &IstioRelease,
    unused: &mut Vec<Unused>,
) -> Vec<(&'a Node, OverlayTarget)> {
    let target = |overlay: &Node| {
        ["kind", "name"]
            .map(|key| overlay.text_at(key).unwrap_or_default().into_owned())
            .into()
    };
    let last: HashMap<OverlayTarget, (usize, &Node)> = overlays
        .iter()
        .enumerate()
        .map(|(index, overlay)| (target(overlay), (index, overlay)))
        .collect();
    let mut kept = Vec::new();
    for (index, overlay) in overlays.iter().enumerate() {
        let target = target(overlay);
        match last.get(&target) {
            Some(&(winner, by)) if winner != index && !release.is_rewritten() => {
                unused.push(Unused::new(
                    overlay,
                    Reason::OverlaySuperseded(by.origin.clone()),
                ));
            }
            _ => kept.push((overlay, target)),
        }
    }
    kept
}

fn note_overwritten(overlays: &[(&Node, OverlayTarget)], unused: &mut Vec<Unused>) {
    let mut later: HashMap<(&OverlayTarget, Vec<Segment>), &Node> = HashMap::new();
    for (overlay, target) in overlays.iter().rev() {
        for patch in overlay.items_at("patches").iter().rev() {
            let segments = patch_segments(patch);
            // An index may append, so two patches with one path can both count.
            let named = segments
                .iter()
                .take_while(|segment| !matches!(segment, Segment::Index(_)))
                .count();
            let winner = (1..=named)
                .find_map(|length| later.get(&(target, segments.get(..length)?.to_vec())));
            if let Some(&by) = winner.filter(|&&by| patch.get("value").is_some() && by != patch) {
                let winner = by.get("path").unwrap_or(by).origin.clone();
                unused.push(Unused::new(patch, Reason::PatchReplaced(winner)));
            }
            later.entry((target, segments)).or_insert(patch);
        }
    }
}

pub fn patch_segments(patch: &Node) -> Vec<Segment> {
    operator_path::parse(&patch.text_at("path").unwrap_or_default())
}

/// `None` if the patch deletes.
pub fn patch_value(patch: &Node) -> Option<Node> {
    let value = patch.get("value")?;
    Some(embedded_map(value).unwrap_or_else(|| value.clone()))
}

fn run(
    object: &mut Node,
    patch: &Node,
    segments: &[Segment],
    trusting: bool,
) -> Result<(), SelectorMiss> {
    let value = patch_value(patch);
    Patch {
        segments,
        value: value.as_ref(),
        origin: &patch.origin,
        trusting,
    }
    .apply(object)
}

/// A string that holds a YAML mapping, and is not JSON, stands for that mapping.
fn embedded_map(value: &Node) -> Option<Node> {
    let text = value
        .as_str()
        .filter(|text| text.contains(':') && !text.trim_start().starts_with('{'))?;
    let parsed = parse_embedded(text, value.origin.span.as_ref()?, Dialect::Kubectl)
        .ok()?
        .pop()
        .filter(Node::is_map)?;
    Some(parsed.map_origins(&|inner| {
        let mut origin = inner.derived();
        origin.key = value.origin.key.clone();
        origin
    }))
}

/// Only a part of these objects is modelled, so most paths that miss say nothing.
fn patch_companions(
    objects: &mut Objects,
    overlay: &Node,
    workload: &WorkloadId,
    (kind, name): (&str, &str),
) -> Option<Unused> {
    // A remote istiod has a second Service, and a DaemonSet's chart may have one for metrics.
    if workload.kind != WorkloadKind::Deployment || name.starts_with("istiod-remote") {
        return None;
    }
    let is_absent = match kind {
        "Service" => objects.service.is_none(),
        "HorizontalPodAutoscaler" => objects.autoscaler.is_none(),
        _ => objects.budget.is_none(),
    };
    if is_absent || name != workload.name {
        let name = (!is_absent).then(|| workload.name.clone());
        let workload = workload.clone();
        return Some(missed(overlay, OverlayMiss::Companion { workload, name }));
    }
    let targets = match kind {
        "Service" => vec![&mut objects.service, &mut objects.whole_service],
        "HorizontalPodAutoscaler" => vec![&mut objects.autoscaler],
        _ => vec![&mut objects.budget],
    };
    let mut unused = None;
    for (index, object) in targets.into_iter().enumerate() {
        let Some(object) = object else { continue };
        for patch in overlay.items_at("patches") {
            let segments = patch_segments(patch);
            // All ports of a gateway's whole Service are known.
            if let Err(miss) = run(object, patch, &segments, false)
                && index == 1
                && keys_of(&segments[..miss.segment]) == "spec.ports."
                && let Some(path) = patch
                    .get("path")
                    .filter(|path| !is_placeholder(path) && !object.has_any(is_placeholder))
            {
                unused = Some(missed(
                    path,
                    OverlayMiss::ChartItem {
                        list: "ports".into(),
                        available: miss.available,
                    },
                ));
            }
        }
    }
    unused
}

fn patch_workload(objects: &mut Objects, overlay: &Node, unused: &mut Vec<Unused>) {
    let Some(workload) = WorkloadId::of(&objects.manifest) else {
        return;
    };
    let is_injected = objects
        .main_container()
        .is_some_and(|container| container.str_at("image") == Some("auto"));
    for patch in overlay.items_at("patches") {
        let segments = patch_segments(patch);
        let keys = keys_of(&segments);
        let reached = Field::ALL
            .into_iter()
            .filter(|&field| reaches(&keys, field, workload.kind));
        objects
            .patches
            .extend(reached.map(|field| (field, patch.origin.clone())));
        if let Err(miss) = run(&mut objects.manifest, patch, &segments, objects.assumed)
            && let Some(list) = modelled_list(&segments, &miss, workload.kind, is_injected)
            && let Some(path) = patch.get("path").filter(|path| !is_placeholder(path))
        {
            let miss = OverlayMiss::Item {
                workload: workload.clone(),
                list,
                available: miss.available,
            };
            unused.push(missed(path, miss));
        }
    }
}

/// The path without its list selectors, dotted and with a final dot.
pub fn keys_of(segments: &[Segment]) -> String {
    let mut keys = String::new();
    for segment in segments {
        if let Segment::Key(key) = segment {
            keys.extend([key, "."]);
        }
    }
    keys
}

fn reaches(keys: &str, field: Field, kind: WorkloadKind) -> bool {
    let own = if field.is_per_container() {
        format!("{field}.")
    } else {
        String::new()
    };
    let location = format!("{}.{own}", field.location(kind));
    !matches!(field, Field::Autoscaling | Field::Service)
        && (location.starts_with(keys) || keys.starts_with(&location))
}

/// The name of the list that the selector searched, if we know all its items.
fn modelled_list(
    segments: &[Segment],
    miss: &SelectorMiss,
    kind: WorkloadKind,
    is_injected: bool,
) -> Option<String> {
    let (before, [selector, ..]) = segments.split_at_checked(miss.segment)? else {
        return None;
    };
    let keys = keys_of(before);
    let list = keys.strip_prefix(kind.pod_spec())?.trim_matches('.');
    let is_known = match (list, selector) {
        // The version may be a guess, and the vendor's chart may have a variable of another.
        ("containers.env", Segment::Select(key, name)) => {
            key == "name" && (is_injected || !is_chart_variable(name))
        }
        ("containers", Segment::Select(key, _)) => key == "name",
        ("tolerations", _) => true,
        _ => false,
    };
    is_known.then(|| list.rsplit('.').next().unwrap_or(list).into())
}
