//! The ordinary workloads that are deployed with a root, and so may be second writers.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::inputs::Use;
use super::kustomize::{self, BuildFilter, Kustomizer};
use super::name_index::NameIndex;
use super::rendered::Rendered;
use super::root::{Root, RootKind};
use super::source::ObjectSource;
use super::workspace::Workspace;
use crate::files::TreePath;
use crate::kube::WorkloadId;
use crate::kube::object::is_workload;
use crate::yaml::{Dialect, Node};

impl Root {
    /// For a plain file, those of these paths that lie in its folder.
    pub fn siblings_in<'a>(
        &self,
        paths: &'a BTreeSet<TreePath>,
    ) -> impl Iterator<Item = &'a TreePath> + use<'a> {
        let folder = (self.kind == RootKind::File).then(|| self.id.file.parent());
        folder.into_iter().flat_map(|folder| {
            paths
                .range(folder.descendants())
                .filter(move |path| path.folder() == folder.as_str())
        })
    }

    /// The files that are deployed with this root, and that may have a workload of one of these names.
    fn files_naming(&self, workspace: &Workspace, names: &[&str]) -> BTreeSet<TreePath> {
        if self.kind == RootKind::File {
            let folder = self.id.file.parent();
            let index = workspace.siblings.get_or_make(&folder, || {
                let paths = workspace.files.find(&folder, |file| {
                    file.path.folder() == folder.as_str() && file.path.is_manifest()
                });
                Arc::new(NameIndex::new(&workspace.files, paths, |path| {
                    workspace
                        .objects(path, Dialect::Kubectl)
                        .filter(is_workload)
                }))
            });
            return index.candidates(names);
        }
        let mut files = BTreeSet::new();
        for (path, how) in self.inputs.files() {
            if matches!(how, Use::Resource | Use::Read)
                && (self.may_rename || workspace.files.may_name(path, names))
            {
                files.insert(path.clone());
            }
        }
        files
    }

    /// The objects in the root's folder or among its inputs, from the files that `may_have` picks and that have this word.
    fn objects_around(
        &self,
        workspace: &Workspace,
        may_have: impl Fn(&TreePath) -> bool,
        word: &str,
    ) -> Vec<Node> {
        let (files, folder) = (&workspace.files, self.id.file.folder());
        let mut paths = files.find(&TreePath::new(folder), |file| file.path.folder() == folder);
        paths.extend(self.inputs.files().map(|(path, _)| path));
        let mut objects = Vec::new();
        for path in paths {
            let has_word = || files.has_text(path, |text| text.contains(word));
            if path.is_manifest() && may_have(path) && has_word() {
                objects.extend(workspace.objects(path, Dialect::Kubectl));
            }
        }
        objects
    }

    /// The disruption budgets that are written around the root.
    pub fn budgets(&self, workspace: &Workspace) -> Vec<Node> {
        const KIND: &str = "PodDisruptionBudget";
        let mut objects = self.objects_around(workspace, |_| true, KIND);
        objects.retain(|object| object.str_at("kind") == Some(KIND));
        objects
    }

    /// The `scaleTargetRef` of an autoscaler for this workload that is written around the root.
    pub fn autoscaler_of(&self, workspace: &Workspace, id: &WorkloadId) -> Option<Node> {
        let may_have = |path: &TreePath| workspace.files.may_hold_autoscaler(path);
        for object in self.objects_around(workspace, may_have, &id.name) {
            let (kind, namespace) = (object.str_at("kind"), object.str_at("metadata.namespace"));
            if matches!(kind, Some("HorizontalPodAutoscaler" | "ScaledObject"))
                && namespace.is_none_or(|own| own == id.namespace)
                && object.str_at("spec.scaleTargetRef.name") == Some(&id.name)
            {
                return object.at("spec.scaleTargetRef").cloned();
            }
        }
        None
    }

    /// The workloads that are deployed with this root and may have one of these names.
    pub fn neighbours(
        &self,
        kustomizer: &Kustomizer,
        rendered: &Rendered,
        names: &[&str],
    ) -> Vec<Node> {
        let (workspace, mut found) = (&kustomizer.workspace, rendered.workloads.clone());
        if names.is_empty() {
            return found;
        }
        let candidates = self.files_naming(workspace, names);
        if candidates.is_empty() {
            return found;
        }
        for source in &self.sources {
            match source {
                ObjectSource::Files(listed) => {
                    let is_listed = |file: &&TreePath| {
                        self.kind == RootKind::File || listed.binary_search(file).is_ok()
                    };
                    for file in candidates.iter().filter(is_listed) {
                        found.extend(
                            workspace
                                .objects(file, Dialect::Kubectl)
                                .filter(is_workload),
                        );
                    }
                }
                ObjectSource::Kustomize(kustomization, _) => {
                    let names = if self.may_rename { None } else { Some(names) };
                    let built = kustomize::build(
                        kustomizer,
                        kustomization,
                        BuildFilter::Workloads(&candidates, names),
                    );
                    let resources = built.unwrap_or_default().resources.into_iter();
                    found.extend(resources.map(|resource| resource.object));
                }
                _ => {}
            }
        }
        found
    }
}
