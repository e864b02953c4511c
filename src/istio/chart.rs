//! The objects that a component's chart under `manifests/charts` renders, as far as they are modelled.

use super::component::{Component, Role};
use super::field::Field;
use super::merge::merge;
use super::values::ChartValues;
use super::workload::{Count, Workload};
use super::{affinity, env};
use crate::kube::WorkloadKind;
use crate::kube::template::{is_placeholder, is_truthy};
use crate::yaml::{Node, Origin, Value};

/// One workload's manifest and its companions, on their way through `k8s` and `overlays`.
#[derive(Default)]
pub struct Objects {
    pub manifest: Node,
    /// Absent when autoscaling is off.
    pub autoscaler: Option<Node>,
    /// Only what is declared, since that alone is held against a cluster.
    pub service: Option<Node>,
    /// A gateway's Service with the chart's ports.
    pub whole_service: Option<Node>,
    pub budget: Option<Node>,
    /// A gateway's selector labels.
    pub labels: Node,
    /// Where a count of zero was declared that the operator reads as no count.
    pub dropped_zero: Option<Origin>,
    /// The revision that keeps `k8s` from reaching the workload.
    pub k8s_missed_by: Option<Origin>,
    /// The overlay patches that reach each field.
    pub patches: Vec<(Field, Origin)>,
    /// Known only from an overlay.
    pub assumed: bool,
}

impl Objects {
    pub fn bare(kind: WorkloadKind, namespace: &str, name: &str) -> Self {
        let metadata = Node::map([("name", Node::from(name)), ("namespace", namespace.into())]);
        Self {
            manifest: Node::map([("kind", Node::from(kind.name())), ("metadata", metadata)]),
            ..Self::default()
        }
    }

    /// The container that `k8s` applies to.
    pub fn main_container(&mut self) -> Option<&mut Node> {
        self.manifest
            .at_mut("spec.template.spec.containers")?
            .items_mut()?
            .first_mut()
    }

    /// `None` if an overlay has turned the manifest into something that is no workload.
    pub fn finish(mut self, component: &Component) -> Option<Workload> {
        // The chart's own ports are not modelled, and only a gateway's are all replaced by declared ones.
        if let Some(service) = self
            .service
            .as_mut()
            .and_then(|service| service.get_mut("spec"))
            && !component.role.is_gateway()
        {
            service.remove("ports");
        }
        let mut workload = Workload::read(
            &self.manifest,
            self.autoscaler.as_ref(),
            self.service.as_ref(),
        )?;
        let count = workload
            .field(Field::Replicas)
            .map(|count| &count.origin.key);
        if workload.count == Count::Fixed
            && self
                .dropped_zero
                .is_some_and(|zero| Some(&zero.key) == count)
        {
            workload.count = Count::DroppedZero;
        }
        let component = Some(component.clone());
        Some(Workload {
            component,
            ports: self
                .whole_service
                .and_then(|service| service.at("spec.ports").cloned()),
            budget: self.budget.and_then(|budget| budget.get("spec").cloned()),
            labels: self.labels,
            k8s_missed_by: self.k8s_missed_by,
            patches: self.patches,
            assumed: self.assumed,
            ..workload
        })
    }
}

/// `None` if the values switch the chart's workload off.
pub fn render(component: &Component, values: &ChartValues) -> Option<Objects> {
    let (role, kind) = (component.role, component.role.kind());
    let template = values.release.template(if role.is_gateway() {
        "gateway"
    } else {
        role.key()
    })?;
    if is_switched_off(role, values) {
        return None;
    }
    let name = workload_name(component, values);
    let mut objects = Objects::bare(kind, &component.namespace, &name);

    let mut fields = template.fixed.clone();
    for (to, from) in &template.copies {
        let Some(value) = values.get(from) else {
            continue;
        };
        match fields.slot_at(to) {
            // istiod's chart adds to its own toleration, where the others replace theirs.
            built_in if role == Role::Pilot && built_in.is_list() && is_truthy(value) => {
                *built_in = Node::list(built_in.items().iter().chain(value.items()).cloned())
                    .with_origin(value.origin.derived());
            }
            built_in if role == Role::Pilot && built_in.is_list() => {}
            target => merge(target, value),
        }
    }
    *fields.slot("podAnnotations") = values.get(".podAnnotations").cloned().unwrap_or_default();
    if role.is_gateway() {
        add_gateway_parts(&mut objects, &mut fields, component, values);
    }
    if kind == WorkloadKind::Deployment {
        add_scaling(&mut objects, &mut fields, values);
        objects.service = Some(Node::empty_map());
        objects.budget = budget(values);
    }
    for (key, value) in fields.entries().filter(|(_, value)| !value.is_null()) {
        *objects.manifest.slot_at(&Field::named(key)?.location(kind)) = value.clone();
    }

    let main = Node::map([
        ("name", Node::from(template.container.as_str())),
        ("image", image(component, values)),
        ("resources", resources(role, values)),
        ("env", env::of_main_container(component, &name, values)),
    ]);
    let mut containers = vec![main];
    containers.extend(env::side_containers(component, values));
    if role.is_gateway()
        && let Some(additional) = values.get(".additionalContainers")
    {
        containers.extend_from_slice(additional.items());
    }
    *objects.manifest.slot_at("spec.template.spec.containers") = Node::list(containers);
    Some(objects)
}

fn is_switched_off(role: Role, values: &ChartValues) -> bool {
    let release = values.release;
    let scope = values.get(if role == Role::Ztunnel {
        ".resourceScope"
    } else {
        "global.resourceScope"
    });
    let cluster_objects_only = release.is_since(28)
        && scope
            .and_then(Node::as_str)
            .is_some_and(|scope| !matches!(scope, "all" | "namespace"));
    let injects_locally = release.is_since(27)
        && values
            .truthy(".istiodRemote.enabledLocalInjectorIstiod")
            .is_some();
    let is_remote = role == Role::Pilot
        && release.is_rewritten()
        && values.truthy(".istiodRemote.enabled").is_some()
        && !injects_locally;
    !role.is_gateway() && (cluster_objects_only || is_remote)
}

fn workload_name(component: &Component, values: &ChartValues) -> String {
    match (
        component.role,
        values.truthy(".resourceName").and_then(Node::text),
    ) {
        (Role::Pilot, _) => values.revisioned(&component.name),
        (Role::Ztunnel, Some(name)) if values.release.is_since(25) => name.into(),
        _ => component.name.clone(),
    }
}

fn add_gateway_parts(
    objects: &mut Objects,
    fields: &mut Node,
    component: &Component,
    values: &ChartValues,
) {
    if let Some(tolerations) = values.first_truthy(&[".tolerations", "global.defaultTolerations"]) {
        *fields.slot("tolerations") = tolerations.clone();
    }
    *fields.slot("affinity") = affinity::of_gateway(values);
    let own_ports = component
        .k8s
        .at("service.ports")
        .filter(|ports| is_truthy(ports));
    let ports = own_ports
        .or(values.get(".ports"))
        .cloned()
        .unwrap_or_default();
    objects.whole_service = Some(Node::map([("spec", Node::map([("ports", ports)]))]));
    // The entry's `label` takes the place of `labels` in the values. From 1.24 it does so even when it is absent.
    let own = component
        .merged
        .get("label")
        .filter(|label| is_truthy(label));
    let shared = values
        .get(".labels")
        .filter(|_| !values.release.is_rewritten());
    let defaults = values.release.defaults.at(component.role.values_path());
    for labels in [defaults.and_then(|own| own.get("labels")), own.or(shared)]
        .into_iter()
        .flatten()
    {
        merge(&mut objects.labels, labels);
    }
}

fn add_scaling(objects: &mut Objects, fields: &mut Node, values: &ChartValues) {
    let enabled = values.truthy(".autoscaleEnabled").is_some();
    if let (true, Some(least), Some(most)) = (
        enabled,
        values.truthy(".autoscaleMin"),
        values.truthy(".autoscaleMax"),
    ) {
        let spec = Node::map([
            ("minReplicas", least.clone()),
            ("maxReplicas", most.clone()),
        ]);
        objects.autoscaler = Some(Node::map([("spec", spec)]));
    }
    // The chart leaves the count out under an autoscaler. A declared one is kept here all the same,
    // because a change to it is an edit that somebody expects to see.
    if let Some(count) = values
        .get(".replicaCount")
        .filter(|count| !enabled || count.origin.is_declared())
    {
        objects.dropped_zero = (!is_truthy(count)).then(|| count.origin.clone());
        *fields.slot("replicas") = count.clone();
    }
}

/// `None` too where the values shape the budget, which is not modelled.
fn budget(values: &ChartValues) -> Option<Node> {
    values.truthy("global.defaultPodDisruptionBudget.enabled")?;
    let count = values.get(if values.truthy(".autoscaleEnabled").is_some() {
        ".autoscaleMin"
    } else {
        ".replicaCount"
    });
    let has_several = count.is_some_and(|count| matches!(count.value, Value::Int(2..)));
    if values.get(".pdb").is_some() || (values.release.is_since(28) && !has_several) {
        return None;
    }
    Some(Node::map([(
        "spec",
        Node::map([("minAvailable", Node::new(Value::Int(1)))]),
    )]))
}

fn resources(role: Role, values: &ChartValues) -> Node {
    let found = match role {
        Role::Cni if !values.release.is_since(12) => None,
        Role::Ztunnel => values.truthy(".resources"),
        _ => {
            let own = values
                .get(".resources")
                .filter(|own| own.children().any(|part| !part.is_null()) || is_placeholder(own));
            // From 1.24 the CNI chart has a fallback of its own.
            own.or_else(|| {
                values.first_truthy(&[".global.defaultResources", "global.defaultResources"])
            })
        }
    };
    found.cloned().unwrap_or_default()
}

/// A whole reference if the values give one, else the hub and tag apart, each with its own origin.
fn image(component: &Component, values: &ChartValues) -> Node {
    let gateway = component.role.is_gateway();
    let named = values.get(if gateway {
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
    for part in ["hub", "tag"] {
        let of_entry = component.merged.get(part);
        let own = if gateway && (part == "hub" || !values.release.is_since(26)) {
            None
        } else if values.release.is_rewritten() {
            of_entry.or(values.truthy(&format!(".{part}")))
        } else {
            let under_its_prefix =
                values.truthy(&format!("{}.{part}", component.role.values_path()));
            under_its_prefix.or(of_entry)
        };
        if let Some(value) = own.or(values.truthy(&format!("global.{part}"))) {
            *parts.slot(part) = value.clone();
        }
    }
    parts
}
