//! Builds the release for one component: by values where they give the same object, and else by patches.

use super::release::NewRelease;
use super::{lifts, shape};
use crate::istio::charts::ChartRelease;
use crate::istio::component::Role;
use crate::istio::field::Field;
use crate::kube::WorkloadId;
use crate::kube::template::is_truthy;
use crate::yaml::Node;
use crate::yaml::merge::merge;

/// Stands for the container that `k8s` applies to.
pub const CONTAINER: &str = "container";

/// What the shapes leave out: a key of `k8s` or the end of an overlay's path, where it lies in a workload, and the values
/// that may set it.
pub const EXTRAS: [(&str, &str, &[&str]); 8] = [
    (
        "imagePullPolicy",
        CONTAINER,
        &[".imagePullPolicy", ".pullPolicy"],
    ),
    ("lifecycle", CONTAINER, &[".lifecycle"]),
    ("minReadySeconds", "spec", &[".minReadySeconds"]),
    (
        "priorityClassName",
        "spec.template.spec",
        &[".priorityClassName", "global.priorityClassName"],
    ),
    ("readinessProbe", CONTAINER, &[".readinessProbe"]),
    ("securityContext", "spec.template.spec", &[]),
    (
        "terminationGracePeriodSeconds",
        "spec.template.spec",
        &[".terminationGracePeriodSeconds"],
    ),
    (
        "topologySpreadConstraints",
        "spec.template.spec",
        &[".topologySpreadConstraints"],
    ),
];

/// A release while it is being built.
pub struct Carrier {
    pub release: NewRelease,
    /// Its chart, with no values.
    pub chart: ChartRelease,
    pub workload: Option<WorkloadId>,
    pub container: String,
    /// The settings that it has been given beside the shape.
    pub extras: Vec<Node>,
    /// The settings that it cannot carry, each with the reason.
    pub lost: Vec<(Node, &'static str)>,
}

impl Carrier {
    /// Sets `key` under `parent` in the workload, by the first of these values that the chart prints there.
    pub fn carry(&mut self, key: &str, parent: &str, paths: &[&str], value: &Node) {
        self.extras.push(value.clone());
        let is_printed = |path: &&&str| {
            self.chart
                .printed_at(path)
                .iter()
                .any(|place| matches!(&*place.kind, "Deployment" | "DaemonSet"))
        };
        match paths.iter().find(is_printed) {
            Some(path) => self.release.set(path, value),
            None => self.patch_workload(key, parent, value),
        }
    }

    fn patch_workload(&mut self, key: &str, parent: &str, value: &Node) {
        let Some(id) = &self.workload else { return };
        let patch = self.release.patch_for(id.kind.name(), &id.name);
        let parent = match parent {
            CONTAINER => patch
                .slot_at("spec.template.spec.containers")
                .named_slot(&self.container),
            path => patch.slot_at(path),
        };
        match parent.slot(key) {
            list if list.is_list() => value
                .items()
                .iter()
                .for_each(|item| list.push(item.clone())),
            other => merge(other, value),
        }
    }

    pub fn patch_companion(&mut self, kind: &str, path: &str, value: &Node) {
        if let Some(id) = &self.workload {
            merge(self.release.patch_for(kind, &id.name).slot_at(path), value);
        }
    }

    fn shape_with(release: &NewRelease) -> Node {
        let mesh = release.mesh();
        mesh.workloads
            .first()
            .map(|workload| shape::of(workload, &mesh.charts[0]))
            .unwrap_or_default()
    }

    /// Gives the workload this shape.
    pub fn match_shape(&mut self, want: &Node) {
        let have = Self::shape_with(&self.release);
        let mut missing = shape::difference(&have, want);
        for lift in lifts::candidates(&missing, &have) {
            if lift.iter().all(|(path, _)| self.chart.reads(path)) {
                self.try_values(&lift, want, &mut missing);
            }
        }
        // From 1.28 a higher minimum in the values brings a budget that the operator did not render.
        if missing.entry("budget").is_some_and(Node::is_null) {
            self.try_values(
                &[(
                    "global.defaultPodDisruptionBudget.enabled",
                    Node::from(false),
                )],
                want,
                &mut missing,
            );
        }
        let has_budget = Self::shape_with(&self.release).get("budget").is_some();
        for (part, value) in missing.entries() {
            match &**part {
                "budget" if !has_budget => self.add_budget(value, want),
                _ => self.patch_part(part, value, want),
            }
        }
    }

    /// Keeps the values if they mend the part that they are for. A budget that they bring or take is mended later.
    fn try_values(&mut self, values: &[(&str, Node)], want: &Node, missing: &mut Node) {
        let mut trial = self.release.clone();
        for (path, value) in values {
            trial.set(path, value);
        }
        let still_missing = shape::difference(&Self::shape_with(&trial), want);
        let size = |part: Option<&Node>| part.map_or(0, |part| part.leaves().len());
        if missing
            .entries()
            .any(|(key, part)| size(still_missing.entry(key)) < size(Some(part)))
        {
            (self.release, *missing) = (trial, still_missing);
        }
    }

    fn patch_part(&mut self, part: &str, value: &Node, want: &Node) {
        match part {
            "autoscaling" => self.patch_companion("HorizontalPodAutoscaler", "spec", value),
            "budget" => self.patch_companion("PodDisruptionBudget", "spec", value),
            "service" => self.patch_companion("Service", "spec", value),
            "serviceAnnotations" => self.patch_companion("Service", "metadata.annotations", value),
            "resources" | "image" => self.patch_workload(part, CONTAINER, value),
            "env" => self.patch_workload(part, CONTAINER, &by_name(value)),
            "sidecars" => self.patch_workload("containers", "spec.template.spec", &by_name(value)),
            // The chart selects by `app` and `istio` alone, and a Deployment's selector cannot change.
            "selector" => {
                self.patch_workload("matchLabels", "spec.selector", value);
                self.patch_workload("labels", "spec.template.metadata", value);
                if want.get("service").is_some() {
                    self.patch_companion("Service", "spec.selector", value);
                }
                if self.release.values.get("podDisruptionBudget").is_some() {
                    self.patch_companion("PodDisruptionBudget", "spec.selector.matchLabels", value);
                }
                if self.release.role == Role::Gateway {
                    self.release.set("labels", value);
                }
            }
            _ => {
                let location = Field::named(part)
                    .zip(self.workload.as_ref())
                    .map(|(field, id)| field.location(id.kind));
                if let Some((parent, key)) = location.and_then(|path| path.rsplit_once('.')) {
                    self.patch_workload(key, parent, value);
                }
            }
        }
    }

    fn add_budget(&mut self, limits: &Node, want: &Node) {
        let (Some(id), Some(labels)) = (
            &self.workload,
            want.get("selector").filter(|labels| is_truthy(labels)),
        ) else {
            return;
        };
        let mut spec = limits.clone();
        *spec.slot_at("selector.matchLabels") = labels.clone();
        let metadata = Node::map([
            ("name", Node::from(id.name.as_str())),
            ("namespace", id.namespace.as_str().into()),
        ]);
        let budget = [
            ("apiVersion", "policy/v1".into()),
            ("kind", "PodDisruptionBudget".into()),
            ("metadata", metadata),
            ("spec", spec),
        ];
        self.release.manifests.push(Node::map(budget));
    }
}

/// A mapping by name, as the list of a merge patch.
fn by_name(items: &Node) -> Node {
    Node::list(items.entries().map(|(name, item)| {
        let mut entry = Node::map([("name", Node::from(&**name))]);
        merge(
            &mut entry,
            &if item.is_null() {
                Node::map([("$patch", Node::from("delete"))])
            } else {
                item.clone()
            },
        );
        entry
    }))
}
