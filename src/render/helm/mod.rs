//! Charts and their values. The `helm` program renders those of the repository, and Istio's own are only read.

mod archive;
mod chart;
mod outline;
mod output;
mod published;
mod published_chart;
mod release;
mod secrets;
mod set_flag;
mod template;
mod values;

pub use chart::{Chart, search_archive};
pub use output::{render, render_all};
pub use published::releases;
pub use published_chart::PublishedChart;
pub use release::{HelmRelease, HelmValues};

pub use template::ISOLATED;
