//! Snapshots of a cluster: reading them, trimming them, and who wrote each value.

pub mod managers;
pub mod snapshot;
mod trim;

pub use trim::trim;
