//! What the roots after a commit rest on, and which Flux objects only stand by.
//!
//! Most commits of a Flux repository edit an object that is built together with the mesh's own, and has no say in it.

use std::collections::{BTreeSet, HashMap};

use super::index::IndexedFiles;
use crate::files::{Located, TreePath};
use crate::kube::object::{
    DeployerKind, deployed, is_deployer_setting, is_git_source, is_plainly_no_setting,
};
use crate::kube::template::is_placeholder;
use crate::yaml::{Dialect, Node, parse_except};

/// What the roots after a commit rest on.
#[derive(Default)]
pub struct Watched {
    /// Their inputs. An edit to a file that is only deployed beside an install is left out.
    pub files: BTreeSet<TreePath>,
    pub folders: BTreeSet<TreePath>,
    /// Those of `files` whose objects only go through the same build as a deployer.
    pub context: BTreeSet<TreePath>,
    /// The names by which Flux Kustomizations refer to other objects.
    pub names: BTreeSet<String>,
    /// The folders in which Flux takes every file.
    pub listed_folders: BTreeSet<TreePath>,
    /// Whether one of them has a chart that can give an install.
    pub has_charts: bool,
    /// Whether one of them finds its files by a pattern.
    pub has_patterns: bool,
    /// Whether the path of some Flux Kustomization has a variable.
    pub has_variable_path: bool,
    /// Whether a patch may set such a path.
    pub has_patched_path: bool,
    /// Whether one of them is a chart or a template, to which a script can pass any file.
    pub takes_loose_files: bool,
    /// By file, what other objects can see of those in it.
    headers: HashMap<TreePath, Vec<Header>>,
}

/// What a patch can select an object by, and what tells which files a source gives.
const HEADER: [&str; 5] = ["apiVersion", "kind", "metadata", "spec.url", "spec.ignore"];

/// An object's values at [`HEADER`].
type Header = [Option<Node>; HEADER.len()];

impl Watched {
    pub(super) fn reads(&self, path: &TreePath) -> bool {
        self.files.contains(path) || path.is_covered_by(&self.folders)
    }

    /// Whether an input may be at this path or below it.
    pub(super) fn lies_at(&self, path: &TreePath, files: &IndexedFiles) -> bool {
        let holds_input = |path: &TreePath| {
            self.files.contains(path) || self.files.range(path.descendants()).next().is_some()
        };
        match files.locate(path) {
            Ok(Located::File(real)) => holds_input(path) || holds_input(&real),
            Ok(Located::Folder(real)) => {
                holds_input(&real) || !files.find(&real, |file| file.is_link).is_empty()
            }
            Err(_) => holds_input(path),
        }
    }

    /// For a file that comes or goes: whether that can change what a build lists, though none names it.
    pub(super) fn lists(&self, path: &TreePath, is_setting: bool, files: &IndexedFiles) -> bool {
        let is_listed = path.is_covered_by(&self.listed_folders);
        if path.is_kustomization() {
            return is_listed || self.lies_at(&path.parent(), files);
        }
        is_listed && is_setting
    }

    /// Whether none of the old objects of a file steers a root, or can break a build that the present ones pass.
    pub(super) fn are_bystanders(
        &mut self,
        path: &TreePath,
        old: &[Node],
        files: &IndexedFiles,
    ) -> bool {
        let mut settings = old.iter().filter(|object| is_deployer_setting(object));
        if !settings.all(|object| self.is_bystander(object, files)) {
            return false;
        } else if !self.files.contains(path) && !old.iter().any(is_git_source) {
            return true;
        }
        let present = self.headers.entry(path.clone()).or_insert_with(|| {
            let documents = files.source(path).ok().and_then(|source| {
                parse_except(&source, Dialect::Kubectl, is_plainly_no_setting).ok()
            });
            headers(&Vec::from_iter(deployed(documents.unwrap_or_default())))
        });
        *present == headers(old)
    }

    fn is_bystander(&self, object: &Node, files: &IndexedFiles) -> bool {
        let Some(name) = object.text_at("metadata.name") else {
            return false;
        };
        match DeployerKind::of(object) {
            Some(DeployerKind::FluxKustomization) => self.leads_elsewhere(object, files),
            Some(DeployerKind::HelmRelease) => !self.has_charts,
            Some(DeployerKind::Application | DeployerKind::ApplicationSet) => false,
            // Its header tells whether it is this repository. A root that uses it watches its whole file.
            None if is_git_source(object) => true,
            // A kustomization may put a prefix or a suffix on the name.
            None => !self.has_charts && self.names.iter().all(|sought| !sought.contains(&*name)),
        }
    }

    /// For a Flux Kustomization. With a variable or a patch, it can point the objects below it at any folder.
    fn leads_elsewhere(&self, object: &Node, files: &IndexedFiles) -> bool {
        let has_patches = object
            .entries_at("spec")
            .any(|(key, _)| key.starts_with("patches"));
        if self.has_variable_path
            || self.has_patched_path
            || has_patches
            || object.has_any(is_placeholder)
        {
            return false;
        }
        let path = object.str_at("spec.path").unwrap_or_default();
        let Some(folder) = TreePath::default().join(path.trim_start_matches('/')) else {
            return true;
        };
        let components = object.items_at("spec.components").iter();
        let mut components = components.filter_map(|one| folder.join(one.as_str()?));
        !self.lies_at(&folder, files) && !components.any(|one| self.lies_at(&one, files))
    }
}

fn headers(objects: &[Node]) -> Vec<Header> {
    let settings = objects.iter().filter(|object| is_deployer_setting(object));
    let header = |object: &Node| HEADER.map(|path| object.at(path).cloned());
    settings.map(header).collect()
}
