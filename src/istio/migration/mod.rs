//! From an IstioOperator to the Helm releases that give the same mesh, and what other releases would lose.

mod carrier;
mod comparable;
mod fates;
mod gateway;
mod lifts;
mod losses;
mod overlays;
mod release;
mod shape;
mod translation;

pub use comparable::comparable;
pub use fates::Fate;
pub use losses::{Loss, LossKind, Strictness, losses};
pub use release::NewRelease;
pub use translation::Translation;
