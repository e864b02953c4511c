//! Finds the mesh version in the places that state it.

use crate::install::Install;
use crate::istio::{Mesh, MeshVersion, Role};
use crate::live::snapshot::Snapshot;
use crate::yaml::Node;

/// A mesh version, and what stated it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StatedVersion {
    pub version: MeshVersion,
    /// Where it is stated, as a plan shows it.
    pub source: &'static str,
}

impl StatedVersion {
    pub fn by_flag(version: MeshVersion) -> Self {
        Self {
            version,
            source: "--mesh-version",
        }
    }

    pub fn by_config(version: MeshVersion) -> Self {
        Self {
            version,
            source: "config",
        }
    }

    /// The first of: what the user chose, what the install says, and what the cluster runs. A chart's version comes first.
    pub fn find(
        chosen: Option<Self>,
        operator: &Install,
        snapshot: Option<&Snapshot>,
    ) -> Option<Self> {
        let stated =
            || Mesh::stated_version(operator).map(|(version, source)| Self { version, source });
        let running = || {
            running_version(operator, snapshot?).map(|version| Self {
                version,
                source: "snapshot",
            })
        };
        let chosen = if operator.is_operator() {
            chosen
        } else {
            stated().or(chosen)
        };
        chosen.or_else(stated).or_else(running)
    }
}

/// The tag of istiod's image. During a canary upgrade there are several, and the revision tells which is meant.
pub(super) fn running_version(operator: &Node, snapshot: &Snapshot) -> Option<MeshVersion> {
    let plain = Role::Pilot.default_name();
    let own = match Mesh::revision(operator) {
        Some(revision) => format!("{plain}-{revision}"),
        None => plain.into(),
    };
    let (mut of_own, mut of_others) = (Vec::new(), Vec::new());
    for id in snapshot.workload_ids() {
        let name = &id.name;
        let version = || snapshot.workload(id)?.workload.image_version("discovery");
        if *name == own {
            of_own.extend(version());
        } else if name.split('-').next() == Some(plain) {
            of_others.extend(version());
        }
    }
    let versions = if of_own.is_empty() { of_others } else { of_own };
    let first = *versions.first()?;
    versions
        .iter()
        .all(|&version| version == first)
        .then_some(first)
}
