//! Charts, which the `helm` program renders.

mod output;
mod release;
mod template;

pub use output::render;
pub use release::{HelmRelease, HelmValues};
