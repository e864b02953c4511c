//! An IstioOperator to workloads whose every value keeps its origin.
//!
//! The steps are upstream Istio's: profile, chart values, chart, `k8s`, `overlays`. Cited files are in
//! <https://github.com/istio/istio>, at 1.18.7 unless they say otherwise.

mod affinity;
mod chart;
mod component;
mod env;
mod facts;
mod field;
mod k8s;
mod leaves;

mod merge;
#[cfg(test)]
mod oracle_tests;
mod overlay;
mod settings;
mod size_limit;
mod spelling;
pub mod upgrade;
pub mod validity;

#[cfg(test)]
pub mod tests;

mod values;
mod version;
mod workload;

pub use component::{Component, Role};
pub use facts::{embedded, is_main_container, modelled_as, profile_names};
pub use field::{Field, ManifestStep, overlay_path_to};
pub use leaves::{Leaf, LeafPath, Leaves, add_server_defaults, leaves_along};
pub use overlay::{OverlayProblem, patch_segments, patch_value};

pub use settings::Setting;

pub use size_limit::{MAX_VALUES, first_past_limit};
pub use version::{MeshVersion, Versions, WITH_CONTROLLER, WITH_MERGE_PATCH, is_rewritten};
pub use workload::{Count, VALUE_DROPPED, Workload};

use std::borrow::Cow;

use crate::install::Install;
use crate::yaml::Node;
use facts::Release;
use values::Values;

/// What one IstioOperator asks for.
pub struct Mesh {
    /// Those that are off too.
    pub components: Vec<Component>,
    pub workloads: Vec<Workload>,
    pub overlay_problems: Vec<OverlayProblem>,
    release: &'static Release,
}

impl Mesh {
    pub fn of(operator: &Install, version: Option<MeshVersion>) -> Self {
        let release = Release::modelling(version);
        let declared = operator.get("spec").cloned().unwrap_or_default();
        let spec = component::over_profile(&declared, release);
        let values = Values::of(&spec, release);
        let components = component::all(&declared, &spec, release);
        let (mut workloads, mut overlay_problems) = (Vec::new(), Vec::new());
        for component in components.iter().filter(|component| component.enabled) {
            let values = values.for_component(component);
            let Some(mut objects) = chart::render(component, &values) else {
                continue;
            };
            match k8s::misleading_revision(&spec, &values).filter(|_| component.role == Role::Pilot)
            {
                Some(revision) => objects.k8s_missed_by = Some(revision.origin.clone()),
                None => {
                    k8s::apply(&mut objects, &component.k8s, release);
                    k8s::apply_budget(&mut objects, &component.k8s, version);
                }
            }
            let assumed = overlay::apply(&mut objects, component, release, &mut overlay_problems);
            workloads.extend(objects.finish(component));
            workloads.extend(
                assumed
                    .into_iter()
                    .filter_map(|objects| objects.finish(component)),
            );
        }
        Self {
            components,
            workloads,
            overlay_problems,
            release,
        }
    }

    /// How many components are on, as for an unknown version. It renders nothing.
    fn count_workloads(operator: &Node) -> usize {
        let release = Release::modelling(None);
        let declared = operator.get("spec").cloned().unwrap_or_default();
        let components = component::all(
            &declared,
            &component::over_profile(&declared, release),
            release,
        );
        components
            .iter()
            .filter(|component| component.enabled)
            .count()
    }

    /// A bound on [`Self::count_workloads`] that costs next to nothing.
    fn most_workloads(operator: &Node) -> usize {
        let lists = operator
            .entries_at("spec.components")
            .map(|(_, list)| list.items().len());
        Role::ALL.len() + lists.sum::<usize>()
    }

    /// What the charts have at this path of the values when nothing is said.
    pub fn chart_default(&self, path: &str) -> Option<&'static Node> {
        self.release.defaults.at(path)
    }

    /// The version that an IstioOperator states, and the key that states it.
    pub fn stated_version(operator: &Node) -> Option<(MeshVersion, &'static str)> {
        for key in ["spec.tag", "spec.values.global.tag"] {
            if let Some(Ok(version)) = operator
                .at(key)
                .and_then(Node::spelling)
                .map(|tag| tag.parse())
            {
                return Some((version, key));
            }
        }
        let key = "spec.revision";
        Some((MeshVersion::of_revision(&operator.text_at(key)?)?, key))
    }

    pub fn revision(operator: &Node) -> Option<Cow<'_, str>> {
        operator
            .text_at("spec.values.revision")
            .or_else(|| operator.text_at("spec.revision"))
    }
}
