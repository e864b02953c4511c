//! The objects that a component's chart under `manifests/charts` renders, as far as they are modelled.

use super::feeds::FEEDS;
use super::objects::Objects;
use super::{affinity, env};
use crate::istio::charts::ChartRelease;
use crate::istio::component::Role;
use crate::istio::field::Field;
use crate::kube::WorkloadKind;
use crate::kube::template::{is_placeholder, is_truthy};
use crate::yaml::merge::merge;
use crate::yaml::{Node, Value};

/// `None` if the values switch the chart's workload off.
pub fn render(chart: &ChartRelease) -> Option<Objects> {
    let (role, kind) = (chart.role, chart.role.kind());
    if role == Role::Gateway {
        return Some(super::gateway::render(chart));
    }
    let template = chart.release.template(role.chart())?;
    if is_switched_off(role, chart) {
        return None;
    }
    let name = workload_name(chart);
    let mut objects = Objects::bare(kind, &chart.namespace, &name);

    let mut fields = template.fixed.clone();
    for feed in FEEDS.iter() {
        // A gateway makes an affinity of its node selector.
        let is_copied =
            feed.is_copied && !(role.is_gateway() && feed.field(role) == Field::Affinity);
        let Some(value) = chart
            .get(&feed.value)
            .filter(|_| is_copied && chart.reads(&feed.value))
        else {
            continue;
        };
        let field = fields.slot(feed.field(role).name());
        match feed.leaf.iter().fold(field, |node, key| node.slot(key)) {
            // istiod's chart adds to its own toleration, where the others replace theirs.
            built_in if role == Role::Pilot && built_in.is_list() && is_truthy(value) => {
                *built_in = Node::list(built_in.items().iter().chain(value.items()).cloned())
                    .with_origin(value.origin.derived());
            }
            built_in if role == Role::Pilot && built_in.is_list() => {}
            target => merge(target, value),
        }
    }
    if kind == WorkloadKind::Deployment {
        add_scaling(&mut objects, &mut fields, chart);
        objects.service = Some(Node::empty_map());
        objects.budget = budget(chart);
    }
    if role.is_gateway() {
        add_gateway_parts(&mut objects, &mut fields, chart);
    }
    for (key, value) in fields.entries().filter(|(_, value)| !value.is_null()) {
        *objects.manifest.slot_at(Field::named(key)?.location(kind)) = value.clone();
    }

    let main = Node::map([
        ("name", Node::from(template.container.as_str())),
        ("image", image(chart)),
        ("resources", resources(role, chart)),
        ("env", env::of_main_container(&name, chart)),
    ]);
    let mut containers = vec![main];
    containers.extend(env::side_containers(chart));
    if role.is_gateway()
        && let Some(additional) = chart.get(".additionalContainers")
    {
        containers.extend_from_slice(additional.items());
    }
    *objects.manifest.slot_at("spec.template.spec.containers") = Node::list(containers);
    Some(objects)
}

fn is_switched_off(role: Role, chart: &ChartRelease) -> bool {
    let release = chart.release;
    let scope = chart.get(if role == Role::Ztunnel {
        ".resourceScope"
    } else {
        "global.resourceScope"
    });
    let cluster_objects_only = release.is_since(28)
        && scope
            .and_then(Node::as_str)
            .is_some_and(|scope| !matches!(scope, "all" | "namespace"));
    let injects_locally = release.is_since(27)
        && chart
            .truthy(".istiodRemote.enabledLocalInjectorIstiod")
            .is_some();
    let is_remote = role == Role::Pilot
        && release.is_rewritten()
        && chart.truthy(".istiodRemote.enabled").is_some()
        && !injects_locally;
    !role.is_gateway() && (cluster_objects_only || is_remote)
}

fn workload_name(chart: &ChartRelease) -> String {
    match (
        chart.role,
        chart.truthy(".resourceName").and_then(Node::text),
    ) {
        (Role::Pilot, _) => chart.revisioned(chart.role.default_name()),
        (Role::Ztunnel, Some(name)) if chart.release.is_since(25) => name.into(),
        // Only 1.25 names it after its release.
        (Role::Ztunnel, None) if chart.release.is_since(25) && !chart.release.is_since(26) => {
            chart.name.clone()
        }
        (Role::Ztunnel | Role::Cni, _) => chart.role.default_name().into(),
        _ => chart.name.clone(),
    }
}

fn add_gateway_parts(objects: &mut Objects, fields: &mut Node, chart: &ChartRelease) {
    if let Some(tolerations) = chart.first_truthy(&[".tolerations", "global.defaultTolerations"]) {
        *fields.slot("tolerations") = tolerations.clone();
    }
    *fields.slot("affinity") = affinity::of_gateway(chart);
    objects.whole_service = gateway_service(chart);
    objects.service.take_if(|_| objects.whole_service.is_none());
    let defaults = chart.table().defaults.at(chart.role.values_path());
    for labels in defaults
        .and_then(|own| own.get("labels"))
        .into_iter()
        .chain(chart.get(".labels"))
    {
        merge(&mut objects.labels, labels);
    }
}

fn gateway_service(chart: &ChartRelease) -> Option<Node> {
    if chart.truthy(".customService").is_some() {
        return None;
    }
    let mut service = Node::empty_map();
    for key in [
        "type",
        "ports",
        "loadBalancerIP",
        "loadBalancerSourceRanges",
        "externalTrafficPolicy",
        "ipFamilies",
        "ipFamilyPolicy",
    ] {
        let path = format!(".{key}");
        if let Some(value) = chart.truthy(&path).filter(|_| chart.reads(&path)) {
            *service.slot("spec").slot(key) = value.clone();
        }
    }
    if let Some(annotations) = chart.truthy(".serviceAnnotations") {
        *service.slot_at("metadata.annotations") = annotations.clone();
    }
    Some(service)
}

fn add_scaling(objects: &mut Objects, fields: &mut Node, chart: &ChartRelease) {
    let enabled = chart.truthy(".autoscaleEnabled").is_some();
    let bounds = [".autoscaleMin", ".autoscaleMax"].map(|path| chart.truthy(path).cloned());
    if enabled && let [Some(least), Some(most)] = bounds {
        let spec = Node::map([("minReplicas", least), ("maxReplicas", most)]);
        objects.autoscaler = Some(Node::map([("spec", spec)]));
    }
    // The chart leaves the count out under an autoscaler. A declared one is kept here all the same,
    // because a change to it is an edit that somebody expects to see.
    if let Some(count) = chart
        .get(".replicaCount")
        .filter(|count| !enabled || count.origin.is_declared())
    {
        objects.dropped_zero = (!is_truthy(count)).then(|| count.origin.clone());
        objects.dropped_count = enabled.then(|| count.origin.clone());
        *fields.slot("replicas") = count.clone();
    }
}

fn budget(chart: &ChartRelease) -> Option<Node> {
    chart.truthy("global.defaultPodDisruptionBudget.enabled")?;
    let count = chart.get(if chart.truthy(".autoscaleEnabled").is_some() {
        ".autoscaleMin"
    } else {
        ".replicaCount"
    });
    if !chart.allows_budget(count) {
        return None;
    }
    let mut spec = Node::map([("minAvailable", Node::new(Value::Int(1)))]);
    if let Some(own) = chart.get(".pdb").filter(|_| chart.reads(".pdb")) {
        spec = Node::map(
            own.entries()
                .filter(|(_, value)| is_truthy(value))
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        if own.entry("maxUnavailable").is_some() {
            spec.remove("minAvailable");
        }
    }
    Some(Node::map([("spec", spec)]))
}

fn resources(role: Role, chart: &ChartRelease) -> Node {
    let found = match role {
        Role::Cni if !chart.release.is_since(12) => None,
        Role::Ztunnel => chart.truthy(".resources"),
        _ => {
            let own = chart
                .get(".resources")
                .filter(|own| own.children().any(|part| !part.is_null()) || is_placeholder(own));
            own.or_else(|| chart.truthy("global.defaultResources"))
        }
    };
    found.cloned().unwrap_or_default()
}

/// A whole reference if the values give one, else the hub and tag apart, each with its own origin.
fn image(chart: &ChartRelease) -> Node {
    let is_gateway = chart.role.is_gateway();
    // istiod chooses the image when it injects the pod.
    if is_gateway && chart.release.is_since(9) && chart.truthy(".injectionTemplate").is_some() {
        return "auto".into();
    }
    let named = chart.get(if is_gateway {
        "global.proxy.image"
    } else {
        ".image"
    });
    if let Some(whole) =
        named.filter(|image| image.as_str().is_some_and(|image| image.contains('/')))
    {
        return whole.clone();
    }
    let mut parts = Node::empty_map();
    for (part, paths) in [
        ("hub", [".hub", "global.hub"]),
        ("tag", [".tag", "global.tag"]),
    ] {
        let ignores_own = is_gateway && (part == "hub" || !chart.release.is_since(26));
        if let Some(value) = chart.first_truthy(&paths[usize::from(ignores_own)..]) {
            *parts.slot(part) = value.clone();
        }
    }
    parts
}
