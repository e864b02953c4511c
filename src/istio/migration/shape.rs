//! A workload and its companions in one form, whichever chart renders them, so that two can be compared.

use crate::istio::charts::ChartRelease;
use crate::istio::component::Role;
use crate::istio::field::Field;
use crate::istio::workload::Workload;
use crate::kube::equality::{canonical, pruned};
use crate::kube::quantity::thousandths;
use crate::kube::template::{is_placeholder, is_truthy};
use crate::yaml::{Node, Value};

/// The parts that a manifest has as they are.
pub const PLAIN: [Field; 6] = [
    Field::Strategy,
    Field::UpdateStrategy,
    Field::NodeSelector,
    Field::Affinity,
    Field::Tolerations,
    Field::PodAnnotations,
];
/// For each resource, the values that give an autoscaler its target: in the operator's charts, and in the chart `gateway`.
pub const TARGETS: [(&str, [&str; 2]); 2] = [
    (
        "cpu",
        [
            ".cpu.targetAverageUtilization",
            "autoscaling.targetCPUUtilizationPercentage",
        ],
    ),
    (
        "memory",
        [
            ".memory.targetAverageUtilization",
            "autoscaling.targetMemoryUtilizationPercentage",
        ],
    ),
];
pub const BEHAVIOR: [&str; 2] = [".autoscaleBehavior", "autoscaling.autoscaleBehavior"];

/// A mapping with the name of each [`Field`], and `selector`, `sidecars`, `budget` and `serviceAnnotations`.
pub fn of(workload: &Workload, chart: &ChartRelease) -> Node {
    let is_gateway = chart.role.successor() == Role::Gateway;
    let mut shape = Node::empty_map();
    let mut set = |part: &str, value: Option<Node>| {
        if let Some(mut value) = value.filter(|value| pruned(value).is_some()) {
            crate::yaml::merge::strip_nulls(&mut value);
            *shape.slot(part) = value;
        }
    };
    // No count is the same as a count of 1.
    let count = workload
        .field(Field::Replicas)
        .filter(|count| workload.is_count_rendered && count.value != Value::Int(1));
    set("replicas", count.cloned());
    set(
        "autoscaling",
        workload
            .field(Field::Autoscaling)
            .map(|spec| autoscaler(spec, workload, chart)),
    );
    set(
        "budget",
        workload
            .budget
            .as_ref()
            .map(|spec| without(spec, "selector")),
    );
    set("selector", Some(workload.labels.clone()));
    for field in PLAIN {
        set(field.name(), workload.field(field).cloned());
    }
    if let [main, sidecars @ ..] = workload.manifest.items_at("spec.template.spec.containers") {
        set("resources", main.get("resources").cloned());
        set("env", Some(variables(main, is_gateway)));
        // istiod chooses a gateway's image, unless a patch names one.
        let image = main
            .get("image")
            .filter(|image| image.as_str().is_some_and(|text| text != "auto"));
        set(
            "image",
            image
                .filter(|image| !is_gateway || !image.origin.key.has_key("global"))
                .cloned(),
        );
        set(
            "sidecars",
            Some(Node::map(
                sidecars
                    .iter()
                    .filter_map(|one| Some((one.str_at("name")?, one.clone()))),
            )),
        );
    }
    if let Some(service) = &workload.service {
        set(
            "service",
            service
                .get("spec")
                .map(|spec| plain_service(spec, &workload.labels)),
        );
        set(
            "serviceAnnotations",
            service.at("metadata.annotations").cloned(),
        );
    }
    shape
}

fn without(map: &Node, key: &str) -> Node {
    let mut map = map.clone();
    map.remove(key);
    map
}

/// Of a gateway only its own count, since istiod injects the rest.
fn variables(container: &Node, is_gateway: bool) -> Node {
    let mut variables = Node::empty_map();
    for item in container.items_at("env") {
        let is_own = item
            .has_any(|part| part.origin.is_declared() && !part.origin.key.has_key("meshConfig"));
        let Some(name) = item.str_at("name").filter(|_| is_own || !is_gateway) else {
            continue;
        };
        let (key, value) = match (item.get("valueFrom"), item.get("value")) {
            (Some(reference), _) => ("valueFrom", reference.clone()),
            (None, Some(value)) => (
                "value",
                Node::from(&*value.text().unwrap_or_default()).with_origin(value.origin.clone()),
            ),
            (None, None) => ("value", Node::from("").with_origin(item.origin.derived())),
        };
        *variables.slot(name) = Node::map([(key, value)]);
    }
    variables
}

fn autoscaler(spec: &Node, workload: &Workload, chart: &ChartRelease) -> Node {
    let value = |paths: [&str; 2]| {
        paths
            .into_iter()
            .find(|path| chart.reads(path))
            .and_then(|path| chart.truthy(path))
    };
    let mut spec = spec.clone();
    if spec.str_at("scaleTargetRef.name") == Some(&workload.rendered_name()) {
        spec.remove("scaleTargetRef");
    }
    let metrics = match spec.get("metrics") {
        Some(own) => {
            Node::list(own.items().iter().map(in_new_form)).with_origin(own.origin.clone())
        }
        None => Node::list(
            TARGETS
                .iter()
                .filter_map(|(name, paths)| Some(utilization(name, value(*paths)?))),
        ),
    };
    *spec.slot("metrics") = metrics;
    if let Some(behavior) = value(BEHAVIOR).filter(|_| spec.get("behavior").is_none()) {
        *spec.slot("behavior") = behavior.clone();
    }
    spec
}

fn utilization(resource: &str, percent: &Node) -> Node {
    let target = Node::map([
        ("type", "Utilization".into()),
        ("averageUtilization", percent.clone()),
    ]);
    Node::map([
        ("type", "Resource".into()),
        (
            "resource",
            Node::map([("name", resource.into()), ("target", target)]),
        ),
    ])
}

/// An old operator also takes a metric of autoscaling/v2beta1, which no chart renders.
pub fn in_new_form(metric: &Node) -> Node {
    match (
        metric.str_at("resource.name"),
        metric.at("resource.targetAverageUtilization"),
    ) {
        (Some(name), Some(percent)) => utilization(name, percent),
        _ => metric.clone(),
    }
}

/// With each port's target, and without what repeats the gateway's labels.
fn plain_service(spec: &Node, labels: &Node) -> Node {
    let mut spec = spec.clone();
    if let Some(selector) = spec.get_mut("selector").and_then(Node::map_mut) {
        selector
            .entries
            .retain(|key, value| labels.get(key) != Some(value));
    }
    for port in spec
        .get_mut("ports")
        .into_iter()
        .flat_map(Node::children_mut)
    {
        if let Some(number) = port
            .get("port")
            .cloned()
            .filter(|_| !port.get("targetPort").is_some_and(is_truthy))
        {
            *port.slot("targetPort") = number;
        }
        if port.str_at("protocol") == Some("TCP") {
            port.remove("protocol");
        }
    }
    spec
}

/// The merge patch that turns one shape into the other. It is empty if they agree.
pub fn difference(have: &Node, want: &Node) -> Node {
    let mut have = have.clone();
    // The chart `gateway` has annotations of its own, which the injection needs.
    if let Some(annotations) = have.get_mut("podAnnotations").and_then(Node::map_mut) {
        annotations.entries.retain(|key, _| {
            want.get("podAnnotations")
                .is_some_and(|own| own.get(key).is_some())
        });
    }
    between(&have, want)
}

fn between(have: &Node, want: &Node) -> Node {
    let mut patch = Node::empty_map().with_origin(want.origin.clone());
    for (key, wanted) in want.entries() {
        let part = match have.get(key) {
            Some(had) if had.is_map() && wanted.is_map() => {
                Some(between(had, wanted)).filter(|part| !part.is_empty())
            }
            Some(had) if is_same(had, wanted) => None,
            _ => Some(wanted.clone()),
        };
        if let Some(part) = part {
            *patch.slot(key) = part;
        }
    }
    for (key, had) in have.entries() {
        if want.get(key).is_none() && pruned(had).is_some() {
            patch.slot(key);
        }
    }
    patch
}

/// A placeholder on the new side stands for whatever the old side had.
pub fn is_same(have: &Node, want: &Node) -> bool {
    let amount = |node: &Node| thousandths(&node.text()?);
    let is_amount = want.origin.key.has_key("resources")
        && amount(have).is_some()
        && amount(have) == amount(want);
    is_amount
        || canonical(have) == canonical(want)
        || (have.has_any(is_placeholder)
            && have.size() == want.size()
            && !want.has_any(is_placeholder))
}
