//! Applies a component's `k8s` block, each field of which is a strategic merge patch on the chart's output
//! (`operator/pkg/translate/translate.go`; `operator/pkg/render/postprocess.go` at 1.28.10).

use super::spelling::field;
use crate::istio::charts::{ChartRelease, Objects};
use crate::istio::effects::{Reason, Unused};
use crate::istio::facts::IstioRelease;
use crate::istio::field::Field;
use crate::istio::version::{MeshVersion, Versions};
use crate::kube::WorkloadKind;
use crate::kube::template::{is_on, is_truthy};
use crate::yaml::merge::{merge, merge_by_name};
use crate::yaml::{Node, Value};

/// Old code reads `k8s` into structs that cannot tell a zero or an empty text from no value. Notes those that mattered.
pub fn as_decoded(
    k8s: &Node,
    objects: &mut Objects,
    release: &IstioRelease,
    unused: &mut Vec<Unused>,
) -> Node {
    let mut k8s = k8s.clone();
    if release.is_rewritten() {
        return k8s;
    }
    let mut drop_zero = |parent: &mut Node, key: &str| {
        if let Some(zero) = parent.get(key).filter(|value| !is_truthy(value)) {
            unused.push(Unused::new(zero, Reason::ZeroDropped));
            parent.remove(key);
        }
    };
    if k8s
        .items_at("tolerations")
        .iter()
        .any(|item| item.get("tolerationSeconds").is_some())
    {
        for toleration in k8s.slot("tolerations").children_mut() {
            drop_zero(toleration, "tolerationSeconds");
        }
    }
    if k8s.at("hpaSpec.minReplicas").is_some() {
        drop_zero(k8s.slot("hpaSpec"), "minReplicas");
    }
    let of_chart = objects
        .main_container()
        .map_or(&[][..], |container| container.items_at("env"));
    let is_emptied = |item: &Node| {
        item.str_at("value") == Some("")
            && of_chart
                .iter()
                .any(|own| own.get("name") == item.get("name") && is_on(own, "value"))
    };
    if k8s.items_at("env").iter().any(is_emptied) {
        for variable in k8s
            .slot("env")
            .children_mut()
            .filter(|item| is_emptied(item))
        {
            drop_zero(variable, "value");
        }
    }
    k8s
}

pub fn apply(objects: &mut Objects, k8s: &Node, release: &IstioRelease) {
    if let Some(service) = &mut objects.whole_service {
        let ports = service.at("spec.ports").cloned().unwrap_or_default();
        for (key, path) in [
            ("service", "spec"),
            ("serviceAnnotations", "metadata.annotations"),
        ] {
            if let Some(patch) = field(k8s, key) {
                merge(service.slot_at(path), patch);
            }
        }
        // The chart was given the ports already.
        *service.slot_at("spec.ports") = ports;
    }
    for target in Field::ALL {
        // A null gets here only from 1.24, where the patch is sent as it is written and a null deletes.
        let Some(value) = target
            .k8s_key()
            .and_then(|key| field(k8s, key).or(k8s.entry(key)))
        else {
            continue;
        };
        // Every chart's workload has a pod template, and a DaemonSet gets `strategy` where a Deployment would.
        let location = target.location(WorkloadKind::Deployment);
        match target {
            Field::Replicas => set_count(objects, value, release),
            Field::Env => {
                if let Some(container) = objects.main_container() {
                    if value.is_list() {
                        merge_by_name(container.slot("env"), value)
                    } else {
                        *container.slot("env") = value.clone()
                    }
                }
            }
            Field::Resources => {
                if let Some(container) = objects.main_container() {
                    merge(container.slot("resources"), value);
                }
            }
            Field::Autoscaling => {
                if let Some(autoscaler) = &mut objects.autoscaler {
                    merge(autoscaler.slot(location), value);
                }
            }
            Field::Service => {
                if let Some(service) = &mut objects.service {
                    merge(service.slot(location), value);
                }
            }
            // An empty list does not survive old code's typed struct, so the chart's stays.
            Field::Tolerations if !is_truthy(value) && !release.is_rewritten() => {}
            _ => merge(objects.manifest.slot_at(location), value),
        }
    }
}

/// The API server refuses a budget with both limits, so most versions drop `minAvailable` beside `maxUnavailable`
/// (`resolvePDBConflict` in `operator/pkg/object/objects.go`; `postProcessPodDisruptionBudget` from 1.24.2).
pub fn apply_budget(objects: &mut Objects, k8s: &Node, version: Option<MeshVersion>) {
    const OLD_RESOLVES: Versions = Versions::minors(10, 23);
    const NEW_RESOLVES: Versions = Versions {
        since: Some(MeshVersion::patch(24, 2)),
        until: None,
    };
    let (Some(budget), Some(patch)) = (&mut objects.budget, field(k8s, "podDisruptionBudget"))
    else {
        return;
    };
    let spec = budget.slot("spec");
    merge(spec, patch);
    let limits = ["minAvailable", "maxUnavailable"].map(|key| {
        spec.text_at(key)
            .map(|limit| limit.trim_end_matches('%') != "0")
    });
    // Old code leaves the two alone if one of them is zero.
    let resolves = NEW_RESOLVES.may_contain(version)
        || (OLD_RESOLVES.may_contain(version) && limits == [Some(true); 2]);
    if resolves && limits[1].is_some() {
        spec.remove("minAvailable");
    }
}

/// The operator skips a count while `values` has autoscaling on, and does not see that `unvalidatedValues` turns it off.
pub fn skips_count_unseen(chart: &ChartRelease) -> bool {
    let is_unvalidated = chart
        .get(".autoscaleEnabled")
        .is_some_and(|switch| switch.origin.key.has_key("unvalidatedValues") && !is_truthy(switch));
    is_unvalidated && chart.release.is_since(14) && !chart.release.is_rewritten()
}

fn set_count(objects: &mut Objects, count: &Node, release: &IstioRelease) {
    // `skipReplicaCountWithAutoscaleEnabled` in the same file.
    let is_skipped =
        objects.autoscaler.is_some() && release.is_since(14) && !release.is_rewritten();
    objects.dropped_count = is_skipped.then(|| count.origin.clone());
    let slot = objects.manifest.slot_at("spec.replicas");
    let is_dropped = count.value == Value::Int(0) && !release.is_rewritten();
    if !(is_dropped && slot.origin.is_declared()) {
        objects.dropped_zero = is_dropped.then(|| count.origin.clone());
        *slot = count.clone();
    }
}

/// The revision that makes the patches aim at another name than the chart gives istiod, so that they miss.
pub fn misleading_revision<'a>(spec: &'a Node, chart: &'a ChartRelease) -> Option<&'a Node> {
    let rendered = chart.revision();
    if chart.release.is_rewritten() {
        return rendered.filter(|revision| revision.as_str() == Some("default"));
    }
    let aimed_at = spec.get("revision").filter(|revision| is_truthy(revision));
    if aimed_at.and_then(Node::text) == rendered.and_then(Node::text) {
        return None;
    }
    rendered.or(aimed_at)
}
