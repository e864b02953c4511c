//! An IstioOperator, or a snapshot of a cluster, to workloads whose every value keeps its origin.
//!
//! The steps are upstream Istio's: profile, chart values, chart, `k8s`, `overlays`.

mod affinity;
mod chart;
mod component;
mod env;
mod facts;
mod field;
mod k8s;
mod leaves;
mod managers;
mod merge;
#[cfg(test)]
mod oracle_tests;
mod overlay;
mod overlay_path;
mod quantity;
pub mod schema;
mod settings;
pub mod snapshot;
#[cfg(test)]
pub mod tests;
mod trim;
mod values;
mod version;
mod workload;

pub use component::{Component, Role};
pub use facts::embedded;
pub use field::{Field, Hop, Kind};
pub use leaves::{Leaf, LeafPath, Leaves};
pub use overlay::Mishap;
pub use settings::Setting;
pub use trim::trim;
pub use version::{MeshVersion, Versions};
pub use workload::{Count, Workload, WorkloadId};

use crate::yaml::Node;
use facts::Release;
use values::Values;

/// What one IstioOperator asks for.
pub struct Mesh {
    /// Those that are off too.
    pub components: Vec<Component>,
    pub workloads: Vec<Workload>,
    pub mishaps: Vec<Mishap>,
}

impl Mesh {
    /// `operator` must have its keys recorded by [`Node::with_keys`].
    pub fn of(operator: &Node, version: Option<MeshVersion>) -> Self {
        let release = Release::modelling(version);
        let declared = operator.get("spec").cloned().unwrap_or_default();
        let spec = component::over_profile(&declared, release);
        let values = Values::of(&spec, release);
        let components = component::all(&declared, &spec, release);
        let (mut workloads, mut mishaps) = (Vec::new(), Vec::new());
        for component in components.iter().filter(|component| component.enabled) {
            let Some(mut objects) = chart::render(component, &values.for_role(component.role)) else {
                continue;
            };
            k8s::apply(&mut objects, &component.k8s, release);
            let assumed = overlay::apply(&mut objects, component, release, &mut mishaps);
            workloads.extend(std::iter::once(objects).chain(assumed).filter_map(|one| one.finish(component)));
        }
        Self { components, workloads, mishaps }
    }

    /// The version in an IstioOperator's `spec.tag`, if that is one.
    pub fn tagged_version(operator: &Node) -> Option<MeshVersion> {
        operator.at("spec.tag")?.spelling()?.parse().ok()
    }
}
