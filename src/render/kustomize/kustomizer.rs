//! A workspace in which each kustomization is read, and each base is built, at most once.

use std::collections::HashSet;
use std::sync::Arc;

use super::kustomization::Kustomization;
use super::reference::ResolvedReference;
use super::resource::Built;
use crate::files::{Amendments, Cache, TreePath};
use crate::render::Workspace;

/// Reads kustomizations and builds bases, each at most once.
pub struct Kustomizer {
    pub workspace: Workspace,
    kustomizations: Arc<Cache<Arc<Kustomization>>>,
    /// Those of the tree that was scanned, if this one is an amended copy of it.
    inherited: Option<Arc<Cache<Arc<Kustomization>>>>,
    pub(super) install_bases: Cache<Arc<Built>>,
    pub(super) deployer_bases: Cache<Arc<Built>>,
}

impl Kustomizer {
    pub fn new(workspace: Workspace) -> Self {
        Self {
            workspace,
            kustomizations: Arc::default(),
            inherited: None,
            install_bases: Cache::default(),
            deployer_bases: Cache::default(),
        }
    }

    /// The same files with some replaced.
    pub fn amend(&self, amendments: Amendments) -> Self {
        let workspace = self.workspace.amend(amendments);
        let inherited = Arc::clone(self.inherited.as_ref().unwrap_or(&self.kustomizations));
        Self {
            inherited: Some(inherited),
            ..Self::new(workspace)
        }
    }

    pub fn kustomization(&self, file: &TreePath) -> Arc<Kustomization> {
        self.kustomizations.get_or_make(file, || {
            match self
                .inherited
                .as_ref()
                .and_then(|inherited| inherited.get(file))
            {
                Some(inherited) if self.still_holds(&inherited) => inherited,
                _ => Arc::new(Kustomization::read(&self.workspace, file)),
            }
        })
    }

    /// A path that was not found may be a folder now, and a chart may have gained a file.
    fn still_holds(&self, inherited: &Kustomization) -> bool {
        let has_missed = inherited.references().any(|one| {
            matches!(
                one.target,
                ResolvedReference::Broken(_)
                    | ResolvedReference::Unreadable(_)
                    | ResolvedReference::Remote
            )
        });
        !has_missed
            && inherited.charts.is_empty()
            && !inherited
                .inputs
                .files()
                .any(|(path, _)| self.workspace.files.is_amended(path))
    }

    /// `top`, and every kustomization below it, each once.
    pub fn with_bases(&self, top: &Arc<Kustomization>) -> Vec<Arc<Kustomization>> {
        let mut seen = HashSet::new();
        self.unseen_below(top, &mut seen)
    }

    /// [`Self::with_bases`], leaving out the bases whose files are in `seen`, and adding the others to it.
    pub fn unseen_below(
        &self,
        top: &Arc<Kustomization>,
        seen: &mut HashSet<TreePath>,
    ) -> Vec<Arc<Kustomization>> {
        seen.extend(top.file.clone());
        let (mut found, mut next) = (vec![Arc::clone(top)], 0);
        while let Some(current) = found.get(next).cloned() {
            for base in current.bases() {
                if seen.insert(base.clone()) {
                    found.push(self.kustomization(base));
                }
            }
            next += 1;
        }
        found
    }
}
