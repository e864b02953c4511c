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

use std::sync::LazyLock;

use super::facts;

pub use feeds::{FEEDS, Feed};
pub use gates::Gate;
pub use objects::Objects;
pub use reads::note_values;
pub use templates::render;
pub use values::{ChartRelease, bundle, chosen};

/// Reads the tables that every install needs, which otherwise all threads would wait for.
pub fn load_tables() {
    LazyLock::force(&FEEDS);
    LazyLock::force(&gates::GATES);
    LazyLock::force(&pitfalls::PITFALLS);
    LazyLock::force(&facts::CHARTS);
    LazyLock::force(&facts::ENV);
}
