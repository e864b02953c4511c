//! The values that may give a workload a part of its shape. Whether one does is found by trying it.

use super::shape::{BEHAVIOR, TARGETS};
use crate::yaml::merge::strip_nulls;
use crate::yaml::{Node, Value};

/// A path in a shape, and a value that some chart prints there. Earlier ones are tried first.
pub const LIFTS: [(&str, &str); 32] = [
    ("replicas", ".replicaCount"),
    ("autoscaling.minReplicas", ".autoscaleMin"),
    ("autoscaling.maxReplicas", ".autoscaleMax"),
    ("autoscaling.minReplicas", "autoscaling.minReplicas"),
    ("autoscaling.maxReplicas", "autoscaling.maxReplicas"),
    ("autoscaling.behavior", BEHAVIOR[0]),
    ("autoscaling.behavior", BEHAVIOR[1]),
    ("budget", ".pdb"),
    ("budget", "podDisruptionBudget"),
    ("selector", "labels"),
    ("strategy", ".strategy"),
    ("strategy.rollingUpdate.maxSurge", ".rollingMaxSurge"),
    (
        "strategy.rollingUpdate.maxUnavailable",
        ".rollingMaxUnavailable",
    ),
    ("updateStrategy", ".updateStrategy"),
    (
        "updateStrategy.rollingUpdate.maxUnavailable",
        ".rollingMaxUnavailable",
    ),
    ("resources", ".resources"),
    ("nodeSelector", ".nodeSelector"),
    ("affinity", ".affinity"),
    ("tolerations", ".tolerations"),
    ("podAnnotations", ".podAnnotations"),
    ("image", ".image"),
    ("serviceAnnotations", "service.annotations"),
    ("service.type", "service.type"),
    ("service.ports", "service.ports"),
    (
        "service.allocateLoadBalancerNodePorts",
        "service.allocateLoadBalancerNodePorts",
    ),
    ("service.externalIPs", "service.externalIPs"),
    (
        "service.externalTrafficPolicy",
        "service.externalTrafficPolicy",
    ),
    ("service.ipFamilies", "service.ipFamilies"),
    ("service.ipFamilyPolicy", "service.ipFamilyPolicy"),
    ("service.loadBalancerClass", "service.loadBalancerClass"),
    ("service.loadBalancerIP", "service.loadBalancerIP"),
    (
        "service.loadBalancerSourceRanges",
        "service.loadBalancerSourceRanges",
    ),
];

/// Values that are set together, each with its path.
pub type Lift = Vec<(&'static str, Node)>;

/// `missing` is the difference from the shape `have` to the one that is wanted.
pub fn candidates(missing: &Node, have: &Node) -> Vec<Lift> {
    let mut lifts = Vec::new();
    for (part, path) in LIFTS {
        if let Some(mut value) = missing.at(part).cloned() {
            // A chart prints a null, so only a patch can take a default away.
            strip_nulls(&mut value);
            // The gateway's schema takes an amount only as a text.
            for amount in value
                .children_mut()
                .flat_map(Node::children_mut)
                .filter(|_| part == "resources")
            {
                amount
                    .text()
                    .map(|text| Node::from(&*text))
                    .inspect(|text| amount.value = text.value.clone());
            }
            lifts.push(vec![(path, value)]);
        }
    }
    for side in 0..2 {
        let metrics = missing.items_at("autoscaling.metrics");
        let target = |(name, paths): &(&str, [&'static str; 2])| {
            let metric = metrics
                .iter()
                .find(|metric| metric.str_at("resource.name") == Some(name))?;
            Some((
                paths[side],
                metric.at("resource.target.averageUtilization")?.clone(),
            ))
        };
        lifts.push(TARGETS.iter().filter_map(target).collect());
    }
    lifts.extend(variables(missing, have));
    lifts.push(Vec::from_iter(missing.get("sidecars").map(|all| {
        (".additionalContainers", Node::list(all.children().cloned()))
    })));
    lifts.retain(|lift| !lift.is_empty());
    lifts
}

fn variables(missing: &Node, have: &Node) -> Vec<Lift> {
    let (mut lifts, mut plain, mut references) = (Vec::new(), Node::empty_map(), Vec::new());
    for (name, variable) in missing.entries_at("env") {
        // A value would add a second entry of that name.
        let is_charts = have.get("env").is_some_and(|own| own.get(name).is_some());
        match (variable.get("value"), variable.get("valueFrom")) {
            (Some(rate), _) if &**name == "PILOT_TRACE_SAMPLING" && is_charts => {
                let number = rate
                    .as_str()
                    .and_then(|text| text.parse().ok())
                    .map(Value::Int);
                lifts.push(vec![(
                    ".traceSampling",
                    number.map_or(rate.clone(), |number| {
                        Node::new(number).with_origin(rate.origin.clone())
                    }),
                )]);
            }
            _ if is_charts => {}
            (Some(value), _) => *plain.slot(name) = value.clone(),
            (_, Some(reference)) => references.push(Node::map([
                ("name", Node::from(&**name)),
                ("valueFrom", reference.clone()),
            ])),
            _ => {}
        }
    }
    let both = [(".env", plain), (".envVarFrom", Node::list(references))];
    lifts.extend(
        both.into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|lift| vec![lift]),
    );
    lifts
}
