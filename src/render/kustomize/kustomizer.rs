//! A workspace in which each kustomization is read, and each base is built, at most once.

use std::sync::Arc;

use foldhash::HashSet;

use super::kustomization::Kustomization;
use super::reference::kustomization_in;
use super::resource::Built;
use crate::files::{Amendments, Cache, KUSTOMIZATION_NAMES, SharedCache, TreePath};
use crate::render::{Inputs, Workspace};

/// Reads kustomizations and builds bases, each at most once.
pub struct Kustomizer {
    pub workspace: Workspace,
    kustomizations: Cache<Arc<Kustomization>>,
    shared: Arc<Shared>,
    pub(super) install_bases: Cache<Arc<Built>>,
    pub(super) deployer_bases: Cache<Arc<Built>>,
}

/// What any amended copy of the workspace has read.
#[derive(Default)]
struct Shared {
    kustomizations: SharedCache<Arc<Kustomization>>,
    by_folder: SharedCache<Arc<FolderLookup>>,
}

/// What [`kustomization_in`] finds in a folder, and what that rests on.
struct FolderLookup {
    found: Result<Option<TreePath>, String>,
    inputs: Inputs,
}

impl Kustomizer {
    pub fn new(workspace: Workspace) -> Self {
        Self {
            workspace,
            kustomizations: Cache::default(),
            shared: Arc::default(),
            install_bases: Cache::default(),
            deployer_bases: Cache::default(),
        }
    }

    /// The same files with some replaced.
    pub fn amend(&self, amendments: Amendments) -> Self {
        Self {
            shared: Arc::clone(&self.shared),
            ..Self::new(self.workspace.amend(amendments))
        }
    }

    pub fn kustomization(&self, file: &TreePath) -> Arc<Kustomization> {
        let (files, shared) = (&self.workspace.files, &self.shared.kustomizations);
        let read = || {
            let read = Arc::new(Kustomization::read(&self.workspace, file));
            if read.rests_on_inputs_alone() {
                shared.keep(file, &read, files, read.inputs.paths());
            }
            read
        };
        let find = || shared.get(file, files).unwrap_or_else(read);
        self.kustomizations.get_or_make(file, find)
    }

    /// [`kustomization_in`], for a deployer. Its folder is asked about once for each way that leads to the deployer.
    pub fn file_in(
        &self,
        folder: &TreePath,
        inputs: &mut Inputs,
    ) -> Result<Option<TreePath>, String> {
        let (files, shared) = (&self.workspace.files, &self.shared.by_folder);
        let known = shared.get(folder, files).unwrap_or_else(|| {
            let mut inputs = Inputs::default();
            let found = kustomization_in(files, folder, &mut inputs);
            let lookup = Arc::new(FolderLookup { found, inputs });
            // A link can lead elsewhere though it has not changed.
            let names = KUSTOMIZATION_NAMES.map(|name| folder.child(name));
            let is_plain = |path| files.is_regular(path) || files.tree().entry(path).is_none();
            if names.iter().all(is_plain) {
                shared.keep(folder, &lookup, files, &names);
            }
            lookup
        });
        inputs.extend(&known.inputs);
        known.found.clone()
    }

    /// A root can outlive the side that it was found on. What it builds as written is then this side's.
    pub fn current(&self, top: &Arc<Kustomization>) -> Arc<Kustomization> {
        match &top.file {
            Some(file) if !top.is_edited => self.kustomization(file),
            _ => Arc::clone(top),
        }
    }

    /// `top`, and every kustomization below it, each once.
    pub fn with_bases(&self, top: &Arc<Kustomization>) -> Vec<Arc<Kustomization>> {
        let mut seen = HashSet::default();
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
