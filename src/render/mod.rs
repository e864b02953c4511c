//! Files to the IstioOperators that they deploy: plain, or through kustomize, Flux, Argo CD or Helm.
//!
//! [`Layout`] finds the roots and what each reads, without building anything. [`Root::render`] then
//! builds one, with only the objects that can matter.

mod argo;
mod dead_end;
#[cfg(test)]
mod differential_tests;
mod flux;
mod gap;
mod helm;
mod json_patch;
mod kustomize;
mod layout;
mod merge_patch;

mod patches;
mod plain;
mod recipe;
mod root;
mod selector;
mod substitute;
#[cfg(test)]
pub mod tests;
mod unapplied;
mod workspace;

use std::sync::Arc;

use crate::kube::{Iop, object};
use crate::yaml::{Node, Origin};

pub use gap::{Unchecked, UncheckedKind, start_of};
pub use layout::Layout;
pub use root::{Root, RootId, RootKind};
pub use workspace::{ChartUse, Options, Workspace};

/// What one root deploys.
#[derive(Clone, Default)]
pub struct Rendered {
    pub operators: Vec<Operator>,
    pub gaps: Vec<Unchecked>,
    /// Each `kind` of an object, patch or target that says Istiod.
    pub istiod_kinds: Vec<Origin>,
    /// The workloads among a chart's output.
    chart_workloads: Vec<Node>,
}

#[derive(Clone)]
pub struct Operator {
    pub document: Iop,
    /// Where it is first defined, before any patch.
    pub file: Arc<str>,
}

impl Rendered {
    /// Keeps what matters of one deployed object.
    fn take(&mut self, object: Node, file: &Arc<str>) {
        self.istiod_kinds.extend(object::istiod_kind(&object).map(|kind| kind.origin.clone()));
        if object::is_operator(&object) {
            self.operators.push(Operator { document: Iop::new(object), file: Arc::clone(file) });
        }
    }
}
