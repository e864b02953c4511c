//! Flux's Kustomization and HelmRelease. Cited files are in the repositories of <https://github.com/fluxcd>.

mod helm_release;
mod kustomization;
mod listing;
mod source_ignore;

pub use helm_release::helm_release;
pub use kustomization::kustomization;
pub(super) use listing::Listing;
