//! One side's IstioOperator with the workloads that it gives.

use std::sync::OnceLock;

use foldhash::{HashMap, HashMapExt};

use crate::install::Install;
use crate::istio::{Mesh, Workload};
use crate::kube::WorkloadId;
use crate::yaml::{KeyPath, Node};

/// One side's install with its workloads, indexed by name and by key.
pub struct Model {
    pub document: Install,
    pub mesh: Mesh,
    by_name: HashMap<String, Vec<usize>>,
    by_key: OnceLock<HashMap<KeyPath, Node>>,
}

impl Model {
    pub(super) fn new(mesh: Mesh) -> Self {
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, workload) in mesh.workloads.iter().enumerate() {
            by_name
                .entry(workload.id.name.clone())
                .or_default()
                .push(index);
        }
        Self {
            document: mesh.install.clone(),
            mesh,
            by_name,
            by_key: OnceLock::new(),
        }
    }

    pub fn workloads_named(&self, name: &str) -> impl Iterator<Item = &Workload> + use<'_> {
        self.by_name
            .get(name)
            .into_iter()
            .flatten()
            .filter_map(|&index| self.mesh.workloads.get(index))
    }

    /// By namespace and name, preferring the same kind.
    pub fn workload(&self, id: &WorkloadId) -> Option<&Workload> {
        id.find_in(self.workloads_named(&id.name), |workload| &workload.id)
    }

    /// The same workload on another side of a change. One whose kind is swapped is created anew.
    pub fn counterpart(&self, id: &WorkloadId) -> Option<&Workload> {
        self.workloads_named(&id.name)
            .find(|workload| workload.id == *id)
    }

    /// Indexed, since looking through a list of gateways for each of them would be quadratic.
    pub fn node(&self, key: &KeyPath) -> Option<&Node> {
        let index = || {
            self.document
                .descendants()
                .map(|node| (node.origin.key.clone(), node.clone()))
                .collect()
        };
        self.by_key.get_or_init(index).get(key)
    }
}
