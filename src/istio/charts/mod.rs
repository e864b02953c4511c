//! Istio's charts: a release to its objects. Nothing here knows who installs the release.

mod affinity;
mod condition;
mod env;
mod feeds;
mod gates;
mod gateway;
mod objects;
mod pitfalls;
mod reads;
pub mod targets;
mod templates;
mod values;

pub use feeds::{FEEDS, Feed};
pub use gates::Gate;
pub use objects::Objects;
pub use reads::note_values;
pub use templates::render;
pub use values::{ChartRelease, bundle, chosen};
