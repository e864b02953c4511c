//! The chart release that the operator makes of each component (`TranslateHelmValues` in
//! `operator/pkg/translate/translate.go`, and `operator/pkg/render/manifest.go` from 1.24).

use super::spelling::field;
use crate::istio::charts::{ChartRelease, Values, bundled_by, lay};
use crate::istio::component::{Component, Role};
use crate::istio::facts::IstioRelease;
use crate::kube::template::is_truthy;
use crate::yaml::Node;

/// The keys of `spec` that stand for a value, each with that value's path.
const SHORTHANDS: [(&str, &str); 5] = [
    ("hub", "global.hub"),
    ("tag", "global.tag"),
    ("revision", "revision"),
    ("meshConfig", "meshConfig"),
    ("compatibilityVersion", "compatibilityVersion"),
];

pub fn values(spec: &Node, release: &'static IstioRelease) -> Values {
    let mut given = Node::empty_map();
    for (from, to) in SHORTHANDS {
        if let Some(value) = field(spec, from) {
            *given.slot_at(to) = value.clone();
        }
    }
    for values in values_blocks(spec) {
        lay(&mut given, values);
    }
    Values::new(given, release)
}

pub fn values_blocks(spec: &Node) -> impl Iterator<Item = &Node> {
    ["values", "unvalidatedValues"]
        .into_iter()
        .filter_map(|key| field(spec, key))
}

pub fn of<'a>(component: &'a Component, values: &'a Values) -> ChartRelease<'a> {
    let (role, release) = (component.role, values.release);
    let unprefixed = match role {
        Role::Ztunnel => spread_for_ztunnel(values),
        // These charts dropped their prefix (`zzy_descope_legacy.yaml` in their templates, at 1.28.10).
        Role::Pilot | Role::Cni if release.is_rewritten() => {
            vec![values.bundled.clone(), values.given.clone()]
        }
        _ => Vec::new(),
    };
    let mut chart = values.for_chart(role, &component.name, &component.namespace, &unprefixed);
    let mut set = |path: &str, value: Option<&Node>| {
        if let Some(value) = value {
            *chart.own.slot_at(path) = value.clone();
        }
    };
    for part in ["hub", "tag"] {
        // Old code lets the values win over the component's entry.
        let in_values = values
            .given
            .at(role.values_path())
            .and_then(|own| own.get(part));
        if release.is_rewritten() || !in_values.is_some_and(is_truthy) {
            set(part, component.merged.get(part));
        }
    }
    if release.is_since(31) {
        for amount in ["resources.limits.cpu", "resources.requests.cpu"] {
            set(amount, component.k8s.at(amount));
        }
    }
    if role.is_gateway() {
        let ports = component.k8s.at("service.ports");
        set("ports", ports.filter(|ports| is_truthy(ports)));
        // The entry's `label` takes the place of `labels`. From 1.24 it does so even when it is absent.
        if release.is_rewritten() {
            set("labels", Some(&Node::default()));
        }
        let labels = component.merged.get("label");
        set("labels", labels.filter(|labels| is_truthy(labels)));
    }
    chart
}

/// This chart has no prefix, so the operator spreads `global` and some top-level values under its own.
fn spread_for_ztunnel(
    Values {
        release,
        bundled,
        given,
        ..
    }: &Values,
) -> Vec<Node> {
    let global = given.get("global").cloned().unwrap_or_default();
    let bundled = if release.is_since(22) {
        bundled.clone()
    } else {
        bundled_by(&global, release)
    };
    // 1.24 spreads nothing unless there are values for ztunnel, and the chart then reads the top level.
    if release.is_rewritten() && !release.is_since(25) && given.get("ztunnel").is_none() {
        return vec![bundled, global, given.clone()];
    }
    let mut top = Node::empty_map();
    for (key, value) in given.entries().filter(|(_, value)| !value.is_map()) {
        if release.is_rewritten() || (&**key == "revision" && release.is_since(20)) {
            *top.slot(key) = value.clone();
        }
    }
    vec![bundled, global, top]
}
