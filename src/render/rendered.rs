//! What one root deploys.

use super::unchecked::Unchecked;
use crate::files::TreePath;
use crate::install::{Install, Release, mistaken_kind};
use crate::kube::object::is_workload;
use crate::yaml::{Node, Origin};

/// The installs of one root, and what could not be rendered.
#[derive(Clone, Default)]
pub struct Rendered {
    pub installs: Vec<RenderedInstall>,
    pub unchecked: Vec<Unchecked>,
    /// Each `kind` of an object, patch or target that was meant for an install, and that does not exist.
    pub mistaken_kinds: Vec<Origin>,
    /// The workloads in the output of a program.
    pub(super) workloads: Vec<Node>,
}

/// An install, with the file that defines it.
#[derive(Clone)]
pub struct RenderedInstall {
    pub document: Install,
    /// Where it is first defined, before any patch.
    pub file: TreePath,
}

impl Rendered {
    /// Keeps what matters of one deployed object.
    pub(super) fn take(&mut self, object: Node, file: &TreePath) {
        self.mistaken_kinds
            .extend(mistaken_kind(&object).map(|kind| kind.origin.clone()));
        if let Some(document) = Install::of(object) {
            self.installs.push(RenderedInstall {
                document,
                file: file.clone(),
            });
        }
    }

    pub(super) fn take_releases(&mut self, releases: Vec<(Release, TreePath)>) {
        for (release, file) in releases {
            self.installs.push(RenderedInstall {
                document: release.into(),
                file,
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

    /// Whether it has no install, seen or unseen.
    pub fn is_empty(&self) -> bool {
        self.installs.is_empty() && self.unchecked.is_empty()
    }
}
