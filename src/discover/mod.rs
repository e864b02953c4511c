//! A tree to the roots that can reach an install, each with the files that it reads.
//!
//! A JSON patch never names the kind, so no text search can find it: only this index of inputs can.

mod app_of_apps;
mod candidate;
mod charts;
mod configured;
mod deployer_build;
mod deployer_tree;
mod deployer_walk;
mod deployers;
mod kustomizations;
mod releases;
mod roots;
mod steering;
#[cfg(test)]
mod tests;
mod unrendered;

pub use roots::Roots;
