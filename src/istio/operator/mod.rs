//! What Istio's operator makes of an IstioOperator: a chart release for each component, then `k8s` and `overlays`
//! as patches on what the chart renders.

mod components;
mod declarations;
mod k8s;
mod lowering;
mod overlay;
mod overlay_targets;
mod places;
mod profile;
mod releases;
mod size_limit;
pub(super) mod spelling;
mod unused;

pub use lowering::mesh;
pub use overlay::{keys_of, patch_segments, patch_value};
pub use places::{note_displaced, note_places};
pub use releases::chart_keys;
pub use size_limit::{MAX_VALUES, first_past_limit};
pub use unused::{note_switched_off, note_unused};
