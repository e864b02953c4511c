//! Applies a component's `k8s` block, each field of which is a strategic merge patch on the chart's output.

use super::chart::Objects;
use super::facts::Release;
use super::field::{Field, Kind};
use super::merge::{merge_by_name, merge_set};
use super::schema::field;
use crate::yaml::{Node, Value};

pub fn apply(objects: &mut Objects, k8s: &Node, release: &Release) {
    for target in Field::ALL {
        let Some(value) = target.k8s_key().and_then(|key| field(k8s, key)) else { continue };
        // Every chart's workload has a pod template, and a DaemonSet gets `strategy` where a Deployment would.
        let location = target.location(Kind::Deployment);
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
                objects.main_container().into_iter().for_each(|main| merge_set(main.slot("resources"), value))
            }
            Field::Autoscaling => {
                objects.autoscaler.iter_mut().for_each(|hpa| merge_set(hpa.slot(&location), value))
            }
            Field::Service => {
                objects.service.iter_mut().for_each(|service| merge_set(service.slot(&location), value))
            }
            // An empty list does not survive the typed struct, so the chart's stays.
            Field::Tolerations if !value.is_truthy() => {}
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
