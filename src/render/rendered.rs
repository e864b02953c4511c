//! What one root deploys.

use super::unchecked::Unchecked;
use crate::files::TreePath;
use crate::kube::Iop;
use crate::kube::object::{is_operator, is_workload, istiod_kind};
use crate::secret;
use crate::yaml::{Node, Origin};

#[derive(Clone, Default)]
pub struct Rendered {
    pub iops: Vec<RenderedIop>,
    pub unchecked: Vec<Unchecked>,
    /// Each `kind` of an object, patch or target that says Istiod.
    pub istiod_kinds: Vec<Origin>,
    /// The workloads in the output of a program.
    pub(super) workloads: Vec<Node>,
}

#[derive(Clone)]
pub struct RenderedIop {
    pub document: Iop,
    /// What istioctl makes of the same layers from 1.24.
    pub(super) from_1_24: Option<Iop>,
    /// Where it is first defined, before any patch.
    pub file: TreePath,
}

impl RenderedIop {
    /// `document`, unless it is merged from layers by the istioctl that 1.24 rewrote.
    pub fn as_merged(&self, is_rewritten: bool) -> &Iop {
        self.from_1_24
            .as_ref()
            .filter(|_| is_rewritten)
            .unwrap_or(&self.document)
    }
}

impl Rendered {
    /// Keeps what matters of one deployed object.
    pub(super) fn take(&mut self, object: Node, file: &TreePath) {
        self.istiod_kinds
            .extend(istiod_kind(&object).map(|kind| kind.origin.clone()));
        if is_operator(&object) {
            self.iops.push(RenderedIop {
                document: to_iop(object),
                from_1_24: None,
                file: file.clone(),
            });
        }
    }

    /// For what a program printed, whose workloads cannot be looked for in the files later.
    pub(super) fn take_output(&mut self, object: Node, file: &TreePath) {
        if is_workload(&object) {
            self.workloads.push(object.clone());
        }
        self.take(object, file);
    }

    /// Whether it has no IstioOperator, seen or unseen.
    pub fn is_empty(&self) -> bool {
        self.iops.is_empty() && self.unchecked.is_empty()
    }
}

/// The keys whose values say which thing is meant. Without them there would be nothing to judge.
pub const NAMING_KEYS: [&str; 8] = [
    "apiVersion",
    "kind",
    "name",
    "namespace",
    "path",
    "profile",
    "revision",
    "tag",
];

/// With the values concealed that come from a file which git ignores.
pub(super) fn to_iop(mut object: Node) -> Iop {
    fn conceal_ignored(node: &mut Node) {
        if !node.has_any(|inner| inner.origin.is_secret()) {
            return;
        } else if !node.is_collection() {
            *node = secret::conceal(node);
        }
        for (key, child) in node.map_mut().into_iter().flat_map(|map| &mut map.entries) {
            if child.is_collection() || !NAMING_KEYS.contains(&&**key) {
                conceal_ignored(child);
            }
        }
        node.items_mut()
            .into_iter()
            .flatten()
            .for_each(conceal_ignored);
    }
    conceal_ignored(&mut object);
    Iop::new(object)
}
