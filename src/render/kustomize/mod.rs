//! Builds kustomizations.
//!
//! It is done here, not by the `kustomize` program, because origins must survive and a hook cannot
//! need another program. Cited files are in <https://github.com/kubernetes-sigs/kustomize>.

mod build;
#[cfg(test)]
mod differential_tests;
mod generators;
mod inflation;
mod json_patch;
mod kustomization;
mod kustomizer;
mod merge_patch;
mod metadata;
mod patches;
mod reference;
mod replacements;
mod resource;
mod selector;
mod settings;
mod transformers;

pub use build::{build, post_render, post_render_releases};
pub use kustomization::Kustomization;
pub use kustomizer::Kustomizer;
pub use metadata::set_pairs;
pub use patches::patch_modelled;
pub use reference::{Reference, ResolvedReference};
pub use resource::{BuildFilter, Resource};
