//! The objects that a component's chart under `manifests/charts` renders, as far as they are modelled.

use super::component::{Component, Role};
use super::field::Field;
use super::merge::merge;
use super::values::ChartValues;
use super::workload::{Count, Workload};
use super::{affinity, env};
use crate::kube::WorkloadKind;
use crate::kube::template::{is_placeholder, is_truthy};
use crate::yaml::{Node, Origin};

/// One workload's manifest and its companions, on their way through `k8s` and `overlays`.
#[derive(Default)]
pub struct Objects {
    pub manifest: Node,
    /// Absent when autoscaling is off.
    pub autoscaler: Option<Node>,
    pub service: Option<Node>,
    /// A gateway's selector labels.
    pub labels: Node,
    /// Where a count of zero was declared that the operator reads as no count.
    pub dropped_zero: Option<Origin>,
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
            labels: self.labels,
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
    let scope = values.get(if role == Role::Ztunnel {
        ".resourceScope"
    } else {
        "global.resourceScope"
    });
    let cluster_objects_only = scope
        .and_then(Node::as_str)
        .is_some_and(|scope| !matches!(scope, "all" | "namespace"));
    let remote = role == Role::Pilot
        && values.truthy(".istiodRemote.enabled").is_some()
        && values
            .truthy(".istiodRemote.enabledLocalInjectorIstiod")
            .is_none();
    values.release.is_rewritten() && !role.is_gateway() && (cluster_objects_only || remote)
}

fn workload_name(component: &Component, values: &ChartValues) -> String {
    match (
        component.role,
        values.truthy(".resourceName").and_then(Node::text),
    ) {
        (Role::Pilot, _) => values.revisioned(&component.name),
        (Role::Ztunnel, Some(name)) if values.release.is_rewritten() => name.into(),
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
    objects.labels = values.get(".labels").cloned().unwrap_or_default();
    if let Some(label) = component.merged.get("label") {
        merge(&mut objects.labels, label);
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

fn resources(role: Role, values: &ChartValues) -> Node {
    let found = match role {
        Role::Cni if !values.release.is_since(13) => None,
        Role::Ztunnel => values.truthy(".resources"),
        _ => {
            let own = values
                .get(".resources")
                .filter(|own| own.children().any(|part| !part.is_null()) || is_placeholder(own));
            own.or_else(|| values.truthy("global.defaultResources"))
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
        let own_values = if gateway {
            None
        } else {
            values.truthy(&format!(".{part}"))
        };
        let global = values.truthy(&format!("global.{part}"));
        if let Some(value) = component.merged.get(part).or(own_values).or(global) {
            *parts.slot(part) = value.clone();
        }
    }
    parts
}
