//! An install to workloads whose every value keeps its origin.
//!
//! The seam is upstream's own. `operator/` lowers an IstioOperator to chart releases and patches, and `helm.rs` and
//! `sail.rs` do so for the other kinds. `charts/` turns a release into objects, and imports none of them. Cited files are in <https://github.com/istio/istio>, at
//! 1.18.7 unless they say otherwise.

mod chart_version;
mod charts;
mod component;
mod effects;
mod facts;
mod field;
mod helm;
#[cfg(test)]
mod helm_tests;
mod leaves;
mod mesh;
pub mod mesh_config;
pub mod migration;
mod operator;
#[cfg(test)]
mod oracle_tests;
pub mod sail;
mod tables;
#[cfg(test)]
pub mod tests;
mod timing;
pub mod upgrade;
pub mod validity;
mod version;
mod workload;

use crate::install::Install;

pub use charts::{ChartRelease, bundle, chosen, load_tables};
pub use component::{Component, Role};
pub use effects::{Effect, Effects, FedLeaf, OverlayMiss, Reason, Unused};
pub use facts::{
    embedded, is_main_container, is_past_tables, modelled_as, profile_names, profiles_of,
};
pub use field::{Field, ManifestStep, overlay_path_to};
pub use helm::on_version;
pub use leaves::{Leaf, LeafPath, Leaves, add_server_defaults, leaves_along};
pub use mesh::Mesh;
pub use operator::{MAX_VALUES, first_past_limit, patch_segments, patch_value};
pub use tables::{RELEASES, is_read_on_any_version, other_readers};
pub use timing::Timing;
pub use version::{MeshVersion, Versions, WITH_CONTROLLER, WITH_MERGE_PATCH, is_rewritten};
pub use workload::{Count, VALUE_DROPPED, Workload};

/// Each kind of install has a folder that lowers it, and these two methods choose the folder.
impl Mesh {
    pub fn of(install: &Install, version: Option<MeshVersion>) -> Self {
        match install {
            Install::Operator { .. } => {
                operator::mesh(&install.as_merged(is_rewritten(version)), version)
            }
            Install::Release { .. } => helm::mesh(install, helm::of_release(install, version)),
            Install::Sail { .. } => helm::mesh(install, sail::release(install, version)),
        }
    }

    pub fn effects(&self) -> &Effects {
        self.effects.get_or_init(|| {
            let mut effects = Effects::feeding(&self.workloads);
            for unused in &self.unused_patches {
                effects.note(unused.clone());
            }
            match self.install {
                Install::Operator { .. } => {
                    operator::note_unused(self, &mut effects);
                    operator::note_places(self, &mut effects);
                }
                Install::Release { .. } | Install::Sail { .. } => {
                    helm::note_places(self, &mut effects)
                }
            }
            charts::note_values(&self.charts, &mut effects);
            if self.install.is_operator() {
                operator::note_displaced(self, &mut effects);
                operator::note_switched_off(self, &mut effects);
            }
            effects.note_rest(&self.settings());
            effects
        })
    }
}
