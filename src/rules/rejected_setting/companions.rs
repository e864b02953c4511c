//! What the API server refuses in a workload's autoscaler, budget and Service.

use std::borrow::Cow;

use foldhash::HashMapExt;

use super::refusal::{Refusal, sourced};
use crate::istio::{Field, MeshVersion, Versions, WITH_MERGE_PATCH, Workload};
use crate::kube::template::is_truthy;
use crate::yaml::Node;

/// The fields of a metric that only autoscaling/v2beta1 has.
const OLD_METRIC_FIELDS: [&str; 5] = [
    "targetAverageUtilization",
    "targetAverageValue",
    "targetValue",
    "metricName",
    "metricSelector",
];

pub fn refusals(workload: &Workload, version: Option<MeshVersion>) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    if let Some(autoscaler) = workload.field(Field::Autoscaling) {
        refusals.extend(crossed_bounds(autoscaler));
        refusals.extend(old_metric(autoscaler, version));
    }
    // Only the operator's gateways make a port of the container out of each port of the Service.
    let is_operators = workload.component.is_some();
    let has_container_ports = is_operators && WITH_MERGE_PATCH.contains(version) != Some(true);
    refusals.extend(
        workload
            .budget
            .as_ref()
            .and_then(|budget| both_limits(budget, is_operators)),
    );
    refusals.extend(
        workload
            .ports()
            // A chart's own ports are sound.
            .filter(|ports| ports.has_declared())
            .and_then(|ports| repeated_port(ports.items(), has_container_ports)),
    );
    refusals.extend(
        workload
            .service
            .as_ref()
            .and_then(|service| beside_type(service.get("spec")?)),
    );
    refusals
}

/// `ValidateService` in `pkg/apis/core/validation/validation.go` of kubernetes/kubernetes.
fn beside_type(service: &Node) -> Option<Refusal> {
    let kind = service.get("type")?;
    let set = |key| service.get(key).filter(|value| is_truthy(value));
    let is_internal = kind.as_str() == Some("ClusterIP");
    let node_port = service
        .items_at("ports")
        .iter()
        .find_map(|port| port.get("nodePort").filter(|number| is_truthy(number)));
    let misfits = [
        set("externalTrafficPolicy").filter(|_| is_internal && set("externalIPs").is_none()),
        node_port.filter(|_| is_internal),
        set("loadBalancerSourceRanges").filter(|_| kind.as_str() != Some("LoadBalancer")),
    ];
    let misfit = misfits.into_iter().flatten().next()?;
    let what = format!(
        "a Service with `{}`, though its type is {}",
        misfit.origin.key.last_key()?,
        sourced(kind)
    );
    Some(Refusal::new(
        what,
        "remove it, or make the Service a LoadBalancer",
        Some(Field::Service),
        [misfit, kind],
    ))
}

fn crossed_bounds(autoscaler: &Node) -> Option<Refusal> {
    let least = autoscaler.get("minReplicas")?;
    let most = autoscaler.get("maxReplicas")?;
    let number = |node: &Node| {
        node.text()?
            .parse::<u64>()
            .ok()
            .filter(|&number| number > 0)
    };
    if number(least)? <= number(most)? {
        return None;
    }
    let what = format!(
        "an autoscaler whose minimum of {} is above its maximum of {}",
        sourced(least),
        sourced(most)
    );
    Some(Refusal::new(
        what,
        "raise the maximum as well, or lower the minimum",
        Some(Field::Autoscaling),
        [least, most],
    ))
}

/// To 1.21 such a metric makes the operator fall back to v2beta1. From 1.24 `unknown-field` has it.
fn old_metric(autoscaler: &Node, version: Option<MeshVersion>) -> Option<Refusal> {
    let mut sources = autoscaler
        .items_at("metrics")
        .iter()
        .flat_map(Node::children);
    let old =
        sources.find_map(|source| OLD_METRIC_FIELDS.iter().find_map(|key| source.get(key)))?;
    let is_in = |first, last| Versions::minors(first, last).contains(version) == Some(true);
    let what = if is_in(14, 21) {
        "an autoscaler of autoscaling/v2beta1, which Kubernetes does not serve from 1.25"
    } else if is_in(22, 23) {
        "an autoscaler of autoscaling/v2 with a metric in the form of v2beta1"
    } else {
        return None;
    };
    let help = "write the metric in the form of v2, as in `target: {type: Utilization, averageUtilization: 80}`";
    Some(Refusal {
        is_doubtful: is_in(14, 21),
        ..Refusal::new(what, help, Some(Field::Autoscaling), [old])
    })
}

fn both_limits(budget: &Node, is_operators: bool) -> Option<Refusal> {
    let (most, least) = (budget.get("maxUnavailable")?, budget.get("minAvailable")?);
    let what = format!(
        "a budget with both limits: `maxUnavailable` is {}, and `minAvailable` is {}",
        sourced(most),
        sourced(least)
    );
    let help = "keep only one. To remove the chart's, give the PodDisruptionBudget an overlay with `path: spec.minAvailable` and no value";
    let help = if is_operators { help } else { "keep only one" };
    Some(Refusal::new(what, help, None, [most, least]))
}

fn repeated_port(ports: &[Node], has_container_ports: bool) -> Option<Refusal> {
    let refuse = |what: String, help: &str, parts: &[&Node]| {
        let parts = parts.iter().copied();
        Some(Refusal::new(what, help, Some(Field::Service), parts))
    };
    let [mut numbers, mut names, mut targets] =
        [(); 3].map(|()| SeenPorts::with_capacity(ports.len()));
    for port in ports.iter().filter(|port| port.is_map()) {
        let protocol = port
            .text_at("protocol")
            .map_or(Cow::Borrowed("TCP"), |name| name.to_uppercase().into());
        let number = port.get("port")?;
        if let Some(other) = earlier(&mut numbers, number, protocol.clone()) {
            return refuse(
                format!("a Service that lists port {number} twice"),
                "keep one of the two",
                &[number, other],
            );
        }
        match port.get("name").filter(|name| !name.is_empty()) {
            None if ports.len() > 1 => {
                return refuse(
                    format!("a Service with several ports, of which {number} has no name"),
                    "give each port a name",
                    &[number],
                );
            }
            None => {}
            Some(name) => {
                if let Some(other) = earlier(&mut names, name, "".into()) {
                    return refuse(
                        format!("a Service with two ports called {name}"),
                        "give each port a name of its own",
                        &[name, other],
                    );
                }
            }
        }
        // Each becomes a port of the container, and server-side apply refuses a repeated one. One that an overlay adds does not.
        let target = port
            .get("targetPort")
            .filter(|target| is_truthy(target))
            .unwrap_or(number);
        let is_the_containers = has_container_ports && !port.origin.key.has_key("overlays");
        if is_the_containers && let Some(other) = earlier(&mut targets, target, protocol) {
            let help = "give each port a `targetPort` of its own, or add the second to the Service with an overlay";
            return refuse(
                format!("the container port {target} twice"),
                help,
                &[target, other],
            );
        }
    }
    None
}

/// By a number or a name, and a protocol.
type SeenPorts<'a> = foldhash::HashMap<(Cow<'a, str>, Cow<'a, str>), &'a Node>;

/// Notes the value, and gives the one that said the same before it.
fn earlier<'a>(
    seen: &mut SeenPorts<'a>,
    value: &'a Node,
    protocol: Cow<'a, str>,
) -> Option<&'a Node> {
    seen.insert((value.text()?, protocol), value)
}
