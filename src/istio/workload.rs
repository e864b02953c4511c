//! A workload as its fields, whether it comes from an IstioOperator, a snapshot or a manifest.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::component::{Component, Role};
use super::facts::is_main_container;
use super::field::Field;
use super::version::MeshVersion;
use crate::kube::WorkloadId;
use crate::yaml::{Node, Origin, Text};

/// Set by `iop-lint snapshot` on a variable whose value it left out.
pub const VALUE_DROPPED: &str = "valueDropped";

/// Who decides the number of pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Fixed,
    Autoscaled,
    /// Zero is declared, which the operator reads as no count at all.
    DroppedZero,
}

/// A Deployment, DaemonSet, StatefulSet or Pod, by its fields.
pub struct Workload {
    pub id: WorkloadId,
    pub manifest: Node,
    /// The index of its chart among those of the mesh.
    pub chart: usize,
    pub count: Count,
    /// False if the count of replicas is only declared, and the manifest has none.
    pub is_count_rendered: bool,
    /// `None` for one that was not rendered from an IstioOperator.
    pub component: Option<Component>,
    /// A gateway's selector labels.
    pub labels: Node,
    /// A gateway's Service, with what the chart gives it.
    pub service: Option<Node>,
    /// The `spec` of its PodDisruptionBudget, if that is known.
    pub budget: Option<Node>,
    /// Known only from an overlay, so nothing can be said of what that does not mention.
    pub assumed: bool,
    /// The revision that keeps `k8s` from reaching it.
    pub k8s_missed_by: Option<Origin>,
    pub(super) patches: Vec<(Field, Origin)>,
    pub(super) fields: BTreeMap<Field, Node>,
}

impl Workload {
    /// `None` if the manifest is no workload.
    pub fn read(
        manifest: &Node,
        autoscaler: Option<&Node>,
        service: Option<&Node>,
    ) -> Option<Self> {
        let id = WorkloadId::of(manifest)?;
        let autoscaler = if Field::Autoscaling.exists_on(id.kind) {
            autoscaler
        } else {
            None
        };
        let read = |field: Field| {
            let object = match field {
                Field::Autoscaling => autoscaler?,
                Field::Service => service?,
                _ => manifest,
            };
            match object.at(field.location(id.kind))? {
                found if field.is_per_container() => Some((field, by_container(field, found))),
                found => Some((field, found.clone())),
            }
        };
        Some(Self {
            fields: Field::ALL
                .into_iter()
                .filter(|&field| field.exists_on(id.kind))
                .filter_map(read)
                .collect(),
            manifest: manifest.clone(),
            count: if autoscaler.is_some() {
                Count::Autoscaled
            } else {
                Count::Fixed
            },
            is_count_rendered: true,
            chart: 0,
            component: None,
            labels: Node::default(),
            service: None,
            budget: None,
            assumed: false,
            k8s_missed_by: None,
            patches: Vec::new(),
            id,
        })
    }

    /// All ports of a gateway's Service.
    pub fn ports(&self) -> Option<&Node> {
        self.service.as_ref()?.at("spec.ports")
    }

    pub fn role(&self) -> Option<Role> {
        Some(self.component.as_ref()?.role)
    }

    /// The name that the chart gives it, and that overlays aim at. In `id` a vendor may have added to it.
    pub fn rendered_name(&self) -> Cow<'_, str> {
        self.manifest.text_at("metadata.name").unwrap_or_default()
    }

    /// The field as it is written, without the API server's defaults.
    pub fn field(&self, field: Field) -> Option<&Node> {
        self.fields.get(&field)
    }

    /// The fewest pods that its autoscaler allows, if it has one and that is a number.
    pub fn autoscaler_minimum(&self) -> Option<u64> {
        match self.field(Field::Autoscaling)?.text_at("minReplicas") {
            Some(minimum) => minimum.parse().ok(),
            None => Some(1),
        }
    }

    /// The last overlay patch that reaches a field.
    pub fn overlay_on(&self, field: Field) -> Option<&Origin> {
        self.patches
            .iter()
            .rfind(|(reached, _)| *reached == field)
            .map(|(_, origin)| origin)
    }

    /// The container that `k8s` applies to.
    pub fn main_container(&self) -> Option<&Text> {
        self.field(Field::Resources)?
            .entries()
            .next()
            .map(|(name, _)| name)
    }

    /// The names of its containers that run Istio itself.
    pub fn mesh_containers(&self) -> impl Iterator<Item = &Text> {
        let containers = self
            .field(Field::Resources)
            .into_iter()
            .flat_map(Node::entries);
        containers
            .map(|(name, _)| name)
            .filter(|name| is_main_container(name))
    }

    /// The version that the image of a container has as its tag.
    pub fn image_version(&self, container: &str) -> Option<MeshVersion> {
        self.field(Field::Image)?
            .get(container)?
            .str_at("tag")?
            .parse()
            .ok()
    }

    pub fn has_container(&self, name: &str) -> bool {
        self.field(Field::Resources)
            .is_some_and(|containers| containers.entry(name).is_some())
    }
}

fn by_container(field: Field, containers: &Node) -> Node {
    Node::map(
        containers
            .items()
            .iter()
            .enumerate()
            .map(|(index, container)| {
                let name = container
                    .text_at("name")
                    .map_or_else(|| format!("[{index}]"), String::from);
                let value = container.get(field.name()).map(|value| match field {
                    Field::Env if value.is_list() => variables(value),
                    Field::Image if !value.is_map() => hub_and_tag(value),
                    Field::Resources if value.is_map() => {
                        let known = value
                            .entries()
                            .filter(|(key, _)| matches!(&***key, "limits" | "requests" | "claims"));
                        Node::map(known.map(|(key, part)| (key.clone(), part.clone())))
                    }
                    _ => value.clone(),
                });
                (name, value.unwrap_or_default())
            }),
    )
}

/// By name: the text, the `valueFrom`, or null for a value that a snapshot dropped.
fn variables(env: &Node) -> Node {
    Node::map(env.items().iter().filter_map(|item| {
        let value = match (item.get("value"), item.get("valueFrom")) {
            _ if item.get(VALUE_DROPPED).is_some() => Node::default(),
            (Some(value), reference)
                if reference.is_none_or(|reference| !reference.origin.is_declared()) =>
            {
                value.text().map_or_else(
                    || value.clone(),
                    |text| Node::from(&*text).with_origin(value.origin.clone()),
                )
            }
            (_, Some(reference)) => reference.clone(),
            (_, None) => Node::from("").with_origin(item.origin.derived()),
        };
        Some((item.text_at("name")?.into_owned(), value))
    }))
}

fn hub_and_tag(image: &Node) -> Node {
    let reference = image.text().unwrap_or_default();
    let reference = reference.split('@').next().unwrap_or_default();
    let (hub, name) = reference.rsplit_once('/').unwrap_or(("", reference));
    let tag = name.split_once(':').map_or("", |(_, tag)| tag);
    let parts = [("hub", hub), ("tag", tag)]
        .into_iter()
        .filter(|(_, text)| !text.is_empty());
    Node::map(
        parts.map(|(part, text)| (part, Node::from(text).with_origin(image.origin.derived()))),
    )
}
