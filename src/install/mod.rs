//! What iop-lint checks. This is the one place that says whether an object, a text or a file's bytes are about an
//! install of Istio. The prefilter, the renderers and discovery ask here, and know no Istio themselves.

mod kinds;
pub mod layers;
pub mod lookalike;
mod mention;
pub mod operator_path;
mod release;
mod reports;
mod search;
mod unpacked;

use crate::yaml::Node;

pub use kinds::CHARTS;
pub use kinds::{
    API_VERSIONS, Install, InstallKind, NOUN, OPERATOR_KIND, for_each_but_names, is_install,
    is_operator, mistaken_kind,
};
pub use mention::{definition_in, install_kind_in, mentions_install, names_install_kind, shape_in};
pub use release::{Release, chart_named_in, charts_named_in, hints_at_chart, istio_chart};
pub use reports::is_report;
pub use search::ByteSigns;
pub use unpacked::is_part_of_release;

/// Whether an object is an install, names the kind of one, or has something in it that looks like one.
pub fn is_about_install(object: &Node) -> bool {
    mentions_install(object) || !lookalike::in_object(object).is_empty()
}
