//! The ordinary workloads that are deployed with a root, and so may be second writers.

use std::collections::BTreeSet;

use super::inputs::Use;
use super::kustomize::{self, Aim, Kustomizer};
use super::rendered::Rendered;
use super::root::{Root, RootKind};
use super::source::ObjectSource;
use crate::files::TreePath;
use crate::kube::object::is_workload;
use crate::yaml::{Dialect, Node};

impl Root {
    /// For a plain file, those of these paths that lie in its folder.
    pub fn siblings_in<'a>(&self, paths: &'a BTreeSet<TreePath>) -> Vec<&'a TreePath> {
        if self.kind != RootKind::File {
            return Vec::new();
        }
        let folder = self.id.file.parent();
        paths
            .range(folder.descendants())
            .filter(|path| is_directly_in(path, &folder))
            .collect()
    }

    /// The workloads that are deployed with this root and may have one of these names.
    pub fn neighbours(
        &self,
        kustomizer: &Kustomizer,
        rendered: &Rendered,
        names: &[&str],
    ) -> Vec<Node> {
        let (workspace, mut found) = (&kustomizer.workspace, rendered.workloads.clone());
        let deployed_files: Vec<&TreePath> = if self.kind == RootKind::File {
            let folder = self.id.file.parent();
            workspace.files.find(&folder, |file| {
                is_directly_in(&file.path, &folder) && file.path.is_manifest()
            })
        } else {
            self.inputs
                .files()
                .filter(|&(_, how)| matches!(how, Use::Resource | Use::Read))
                .map(|(path, _)| path)
                .collect()
        };
        let may_have_one =
            |path: &&TreePath| self.may_rename || workspace.files.may_name(path, names);
        let candidates: BTreeSet<TreePath> = deployed_files
            .into_iter()
            .filter(may_have_one)
            .cloned()
            .collect();
        if candidates.is_empty() || names.is_empty() {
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
                        Aim::Workloads(&candidates, names),
                    );
                    found.extend(
                        built
                            .unwrap_or_default()
                            .resources
                            .into_iter()
                            .map(|resource| resource.object),
                    );
                }
                _ => {}
            }
        }
        found
    }
}

fn is_directly_in(path: &TreePath, folder: &TreePath) -> bool {
    path.below(folder).is_some_and(|rest| !rest.contains('/'))
}
