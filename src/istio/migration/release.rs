//! A Helm release that a migration writes.

use crate::install::{Install, Release};
use crate::istio::component::Role;
use crate::istio::mesh::Mesh;
use crate::istio::version::MeshVersion;
use crate::yaml::merge::merge;
use crate::yaml::{Node, Origin, Provenance};

/// Its nodes keep the origins that they have in the IstioOperator.
#[derive(Clone, PartialEq)]
pub struct NewRelease {
    pub role: Role,
    pub version: MeshVersion,
    pub name: String,
    pub namespace: String,
    pub values: Node,
    /// Each with a `target` and a `patch`, as kustomize takes them.
    pub patches: Vec<Node>,
    /// The objects that its chart cannot render.
    pub manifests: Vec<Node>,
}

impl NewRelease {
    /// What it installs.
    pub fn mesh(&self) -> Mesh {
        // What a profile gave the IstioOperator is now written out.
        let written = |origin: &Origin| {
            let mut origin = origin.clone();
            if !origin.is_declared() {
                origin.provenance = Provenance::Rendered;
            }
            origin
        };
        let release = Release {
            chart: self.role.chart().into(),
            version: self.version.to_string().into(),
            name: self.name.clone(),
            namespace: Some(self.namespace.clone()),
            values: self.values.map_origins(&written),
            patches: self.patches.clone(),
            ..Release::default()
        };
        Mesh::of(&Install::from(release), None)
    }

    /// On these versions the chart `gateway` has a schema that Helm from 3.18.5 takes to forbid every value.
    pub fn has_broken_schema(&self) -> bool {
        let number = (
            self.version.minor_number(),
            self.version.patch_number().unwrap_or(0),
        );
        self.role == Role::Gateway
            && matches!(number, (21..=24, _) | (25, ..=4) | (26, ..=3) | (27, 0))
    }

    /// That schema also refuses a target port that is given by its name.
    pub fn skips_schema(&self) -> bool {
        self.has_broken_schema()
            || self
                .values
                .items_at("service.ports")
                .iter()
                .any(|port| port.str_at("targetPort").is_some())
    }

    /// The path of a value as one writes it. One that starts with a dot gets the chart's prefix, which beats a profile.
    pub fn spelt(role: Role, path: &str) -> String {
        match (path.strip_prefix('.'), role) {
            (Some(own), Role::Pilot | Role::Cni) => format!("{}.{own}", role.key()),
            (own, _) => own.unwrap_or(path).into(),
        }
    }

    pub(super) fn set(&mut self, path: &str, value: &Node) {
        merge(self.values.slot_at(&Self::spelt(self.role, path)), value);
    }

    /// The merge patch for an object, to add to.
    pub(super) fn patch_for(&mut self, kind: &str, name: &str) -> &mut Node {
        let target = Node::map([("kind", Node::from(kind)), ("name", name.into())]);
        let is_it = |entry: &Node| {
            entry.get("target") == Some(&target) && entry.get("patch").is_some_and(Node::is_map)
        };
        let index = self.patches.iter().position(is_it).unwrap_or_else(|| {
            // With a target, kustomize ignores the patch's own version.
            let version = match kind {
                "Deployment" | "DaemonSet" => "apps/v1",
                "HorizontalPodAutoscaler" => "autoscaling/v2",
                "PodDisruptionBudget" => "policy/v1",
                _ => "v1",
            };
            let metadata = Node::map([("name", Node::from(name))]);
            let patch = Node::map([
                ("apiVersion", version.into()),
                ("kind", kind.into()),
                ("metadata", metadata),
            ]);
            self.patches
                .push(Node::map([("target", target.clone()), ("patch", patch)]));
            self.patches.len() - 1
        });
        self.patches[index].slot("patch")
    }

    /// Its values, patches and manifests.
    pub fn trees_mut(&mut self) -> impl Iterator<Item = &mut Node> {
        [&mut self.values]
            .into_iter()
            .chain(&mut self.patches)
            .chain(&mut self.manifests)
    }
}

/// Takes out the entry at these keys, and each mapping that this leaves empty.
pub fn remove_at(values: &mut Node, keys: &[&str]) {
    let Some((key, below)) = keys.split_first() else {
        return;
    };
    if let Some(child) = values.get_mut(key).filter(|_| !below.is_empty()) {
        remove_at(child, below);
    }
    if below.is_empty()
        || values
            .get(key)
            .is_some_and(|child| child.is_map() && child.is_empty())
    {
        values.remove(key);
    }
}
