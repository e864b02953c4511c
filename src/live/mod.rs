//! Snapshots of a cluster: reading them, trimming them, and who wrote each value.

pub mod managers;
mod mask;
pub mod snapshot;
mod trim;

pub use mask::mask;
pub use trim::{InGit, trim};
