//! What one IstioOperator is to become, and where that is to be written.

use crate::analysis::Side;
use crate::install::Install;
use crate::plan::ClusterContext;
use crate::render::{Rendered, Root};
use crate::yaml::Node;

/// The document that one IstioOperator is to become.
pub struct AdoptionGoal<'a> {
    pub root: &'a Root,
    /// Among the IstioOperators of the root.
    pub index: usize,
    pub cluster: &'a ClusterContext,
    pub desired: Node,
    pub method: Method,
}

/// Where the edit is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// In the text that gives the IstioOperator its values now.
    InPlace,
    /// In the cluster's own values for a chart.
    Values,
    /// In a patch or a last layer that only this cluster has.
    OwnPatch,
}

impl AdoptionGoal<'_> {
    /// Its root, on a side that may have been edited.
    pub fn render(&self, side: &Side) -> Rendered {
        side.roots
            .get(&self.root.id)
            .map(|root| side.render(root))
            .unwrap_or_default()
    }

    pub fn pick(&self, rendered: &Rendered) -> Option<Install> {
        let install = &rendered.installs.get(self.index)?.document;
        Some(install.as_merged(self.cluster.is_rewritten()))
    }
}

/// The flags of `adopt`.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Also add the annotation.
    pub enforce: bool,
    /// Write what cannot be written in place into the cluster's own patch.
    pub patch: bool,
    /// Leave git's value where an edit was never applied.
    pub console_only: bool,
}
