//! An install to workloads whose every value keeps its origin.
//!
//! The seam is upstream's own. `operator/` lowers an IstioOperator to chart releases and patches. `charts/` turns a
//! release into objects, and never imports `operator/`. Cited files are in <https://github.com/istio/istio>, at
//! 1.18.7 unless they say otherwise.

mod charts;
mod component;
mod effects;
mod facts;
mod field;
mod leaves;
mod merge;
mod mesh;
mod operator;
#[cfg(test)]
mod oracle_tests;
mod tables;
#[cfg(test)]
pub mod tests;
pub mod upgrade;
pub mod validity;
mod version;
mod workload;

use crate::install::Install;
pub use component::{Component, Role};
pub use effects::{Effect, Effects, OverlayMiss, Reason, Unused};
pub use facts::{embedded, is_main_container, modelled_as, profile_names};
pub use field::{Field, ManifestStep, overlay_path_to};
pub use leaves::{Leaf, LeafPath, Leaves, add_server_defaults, leaves_along};
pub use mesh::Mesh;
pub use operator::{MAX_VALUES, first_past_limit, patch_segments, patch_value};
pub use version::{MeshVersion, Versions, WITH_CONTROLLER, WITH_MERGE_PATCH, is_rewritten};
pub use workload::{Count, VALUE_DROPPED, Workload};

/// Each kind of install has a folder that lowers it, and these two methods choose the folder.
impl Mesh {
    pub fn of(install: &Install, version: Option<MeshVersion>) -> Self {
        match install {
            Install::Operator { .. } => {
                operator::mesh(&install.as_merged(is_rewritten(version)), version)
            }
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
            }
            charts::note_values(&self.charts, &mut effects);
            effects.note_rest(&self.settings());
            effects
        })
    }
}
