//! Charts, which the `helm` program renders.

mod archive;
mod chart;
mod outline;
mod output;
mod release;
mod secrets;
mod template;

pub use chart::{Chart, search_archive};
pub use output::{render, render_all};
pub use release::{HelmRelease, HelmValues};
