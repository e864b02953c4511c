//! An IstioOperator over its profile.

use super::spelling::field;
use crate::istio::charts::FEEDS;
use crate::istio::component::Role;
use crate::istio::facts::IstioRelease;
use crate::istio::field::Field;
use crate::kube::object::env_variable;
use crate::kube::template::{as_printed, is_truthy};
use crate::yaml::Node;
use crate::yaml::merge::{merge, merge_by_name, strip_nulls};

/// The `spec` laid over its profile, which is itself laid over `default`
/// (`operator/pkg/util/merge_iop.go`).
pub fn over_profile(declared: &Node, release: &IstioRelease) -> Node {
    let mut spec = release.profiles.get("default").cloned().unwrap_or_default();
    if let Some(choice) = declared.get("profile")
        && let Some(name) = choice.as_str().filter(|&name| name != "default")
        && let Some(profile) = release.profiles.get(name)
    {
        lay_over(
            &mut spec,
            &profile.map_origins(&|_| choice.origin.as_cause()),
            false,
        );
    }
    let mut declared = declared.clone();
    if !release.is_rewritten() {
        // Old code reads the spec into typed structs, where a null is the same as no value.
        strip_nulls(&mut declared);
        copy_pilot_values(&mut declared, release);
    }
    lay_over(&mut spec, &declared, release.is_rewritten());
    spec
}

fn lay_over(spec: &mut Node, layer: &Node, replace_gateways: bool) {
    for (key, node) in layer
        .entries()
        .filter(|(key, node)| &***key != "components" && !node.is_null())
    {
        merge(spec.slot(key), node);
    }
    for role in Role::ALL {
        let Some(entry) = layer
            .get("components")
            .and_then(|all| field(all, role.key()))
        else {
            continue;
        };
        let slot = spec.slot("components").slot(role.key());
        if role.is_gateway() && entry.is_list() && replace_gateways {
            *slot = entry.clone();
        } else if role.is_gateway() && entry.is_list() {
            merge_by_name(slot, entry);
        } else if !role.is_gateway() && entry.is_map() {
            merge(slot, entry);
        }
    }
}

/// Old operators copy some of `values.pilot` onto `components.pilot.k8s` before all else, so for
/// istiod alone the values win (`operator/pkg/translate/translate_value.go`).
fn copy_pilot_values(spec: &mut Node, release: &IstioRelease) {
    let Some(values) = spec.at("values.pilot").cloned() else {
        return;
    };
    let is_autoscaled = values.get("autoscaleEnabled").is_none_or(is_truthy);
    for feed in FEEDS.iter().filter(|feed| {
        feed.into_k8s
            .is_some_and(|versions| release.is_in(versions))
    }) {
        let field = feed.field(Role::Pilot);
        let (Some(value), Some(key)) = (values.get(feed.path(Role::Pilot).1), field.k8s_key())
        else {
            continue;
        };
        // Zero is a value only for the bounds of a rollout.
        if (field != Field::Strategy && !is_truthy(value))
            || (field == Field::Autoscaling && !is_autoscaled)
        {
            continue;
        }
        let target = spec.slot_at("components.pilot.k8s").slot(key);
        let target = feed.leaf.iter().fold(target, |node, key| node.slot(key));
        if field == Field::Env {
            for (name, value) in value.entries() {
                target.push(env_variable(name, as_printed(value)));
            }
        } else {
            merge(target, value);
        }
    }
}
