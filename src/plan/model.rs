//! One side's IstioOperator with the workloads that it gives.

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt};

use crate::mesh::{Mesh, MeshVersion, Workload, WorkloadId};
use crate::yaml::{KeyPath, Node};

pub struct Model {
    pub document: Node,
    pub mesh: Mesh,
    by_name: HashMap<String, Vec<usize>>,
    by_key: OnceLock<HashMap<KeyPath, Node>>,
}

impl Model {
    /// `document` must have its keys recorded.
    pub fn new(document: &Node, version: Option<MeshVersion>) -> Self {
        let mesh = Mesh::of(document, version);
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, workload) in mesh.workloads.iter().enumerate() {
            by_name.entry(workload.id.name.clone()).or_default().push(index);
        }
        Self { document: document.clone(), mesh, by_name, by_key: OnceLock::new() }
    }

    pub fn workloads_named(&self, name: &str) -> impl Iterator<Item = &Workload> + Clone + use<'_> {
        self.by_name.get(name).into_iter().flatten().filter_map(|&index| self.mesh.workloads.get(index))
    }

    /// By namespace and name, preferring the same kind.
    pub fn workload(&self, id: &WorkloadId) -> Option<&Workload> {
        let mut candidates =
            self.workloads_named(&id.name).filter(|workload| workload.id.namespace == id.namespace);
        candidates.clone().find(|workload| workload.id.kind == id.kind).or_else(|| candidates.next())
    }

    /// Indexed, since looking through a list of gateways for each of them would be quadratic.
    pub fn node(&self, key: &KeyPath) -> Option<&Node> {
        let index =
            || self.document.descendants().map(|node| (node.origin.key.clone(), node.clone())).collect();
        self.by_key.get_or_init(index).get(key)
    }
}
