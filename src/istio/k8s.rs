//! Applies a component's `k8s` block, each field of which is a strategic merge patch on the chart's output
//! (`operator/pkg/translate/translate.go`; `operator/pkg/render/postprocess.go` at 1.28.10).

use super::chart::Objects;
use super::facts::Release;
use super::field::Field;
use super::merge::{merge_by_name, merge_set};
use super::schema::field;
use crate::kube::WorkloadKind;
use crate::kube::template::is_truthy;
use crate::yaml::{Node, Value};

pub fn apply(objects: &mut Objects, k8s: &Node, release: &Release) {
    for target in Field::ALL {
        let Some(value) = target.k8s_key().and_then(|key| field(k8s, key)) else {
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
                    merge_set(container.slot("resources"), value);
                }
            }
            Field::Autoscaling => {
                if let Some(autoscaler) = &mut objects.autoscaler {
                    merge_set(autoscaler.slot(&location), value);
                }
            }
            Field::Service => {
                if let Some(service) = &mut objects.service {
                    merge_set(service.slot(&location), value);
                }
            }
            // An empty list does not survive the typed struct, so the chart's stays.
            Field::Tolerations if !is_truthy(value) => {}
            _ => merge_set(objects.manifest.slot_at(&location), value),
        }
    }
}

fn set_count(objects: &mut Objects, count: &Node, release: &Release) {
    let slot = objects.manifest.slot_at("spec.replicas");
    let is_dropped = count.value == Value::Int(0) && !release.is_rewritten();
    if !(is_dropped && slot.origin.is_declared()) {
        objects.dropped_zero = is_dropped.then(|| count.origin.clone());
        *slot = count.clone();
    }
}
