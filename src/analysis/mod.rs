//! The one analysis that every command shares. It does no I/O.
//!
//! An [`Analysis`] opens a tree as a [`Side`], and derives old sides from it. It can then compare any
//! of them, as often as it is asked, and gives each root's findings, plans and inputs in one pass.

mod changes;
mod compare;
mod comparison;
mod coverage;
mod dead_overrides;
mod departures;
mod edited_line;
mod findings;
mod history;
mod history_query;
mod judge;
mod other_installs;
mod pairing;
mod pairing_candidates;
mod planner;
mod redirects;
mod refresh;
mod reporter;
mod resize;
mod result;
mod settings;
mod side;
mod side_installs;
mod state;
mod stray_values;
mod strays;
mod summary;
mod suppressions;
mod template_variables;
#[cfg(test)]
mod tests;
mod unsynced;

pub use compare::Compared;
pub use comparison::{Comparison, Task};
pub use coverage::{Coverage, CoveredFile, JudgedRoot};
pub use history::{EditStatus, History, IgnoredEdit, IgnoredLeaf};
pub use history_query::{HistoryQuery, KnownEdits, Tracing};
pub use other_installs::cluster_key;
pub use resize::resizes;
pub use result::{Accepted, Findings, Reported, RootName, RootResult};
pub use settings::{Cluster, Settings};
pub use side::{OldSide, Side};
pub use state::{Analysis, Services};
pub use summary::{Counts, InferredPolicy, Summary};
