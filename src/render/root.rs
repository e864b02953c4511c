//! A root: something that gets deployed, and is judged as a whole.

use std::collections::BTreeSet;

use super::inputs::{Inputs, Use};
use super::kustomize::{self, Focus, Kustomizer};
use super::mention::operator_kind;
use super::rendered::Rendered;
use super::source::{Deployment, ObjectSource};
use super::unchecked::{Unchecked, UncheckedKind};
use super::workspace::Workspace;
use super::{helm, plain};
use crate::files::TreePath;
use crate::kube::object::is_workload;
use crate::yaml::{Dialect, Node};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RootId {
    /// The manifest, kustomization or `Chart.yaml` that defines it.
    pub file: TreePath,
    /// Tells apart the roots of one file: an object's name, or a chart's values files.
    pub object: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootKind {
    /// A file that nothing else uses. It is judged like a root, but findings name none.
    File,
    Kustomization,
    Flux,
    Argo,
    Chart,
}

pub struct Root {
    pub id: RootId,
    pub kind: RootKind,
    pub inputs: Inputs,
    /// The files about IstioOperators that it takes over, which are then no manifests of their own.
    pub mesh_files: BTreeSet<TreePath>,
    sources: Vec<ObjectSource>,
    names_operator: bool,
    /// Whether a workload may get another name than its file gives it.
    may_rename: bool,
}

impl Root {
    /// `None` if it cannot lead to an IstioOperator.
    pub fn new(
        kustomizer: &Kustomizer,
        id: RootId,
        kind: RootKind,
        deployment: Deployment,
    ) -> Option<Self> {
        let workspace = &kustomizer.workspace;
        let Deployment {
            sources,
            mut inputs,
            names_operator,
        } = deployment;
        let (mut mesh_files, mut kustomizations) = (BTreeSet::new(), Vec::new());
        for source in ObjectSource::flatten(&sources) {
            match source {
                ObjectSource::Files(files) => {
                    for file in files {
                        inputs.add(file, Use::Resource);
                    }
                    mesh_files.extend(
                        files
                            .iter()
                            .filter(|file| workspace.holds_mesh(file))
                            .cloned(),
                    );
                }
                ObjectSource::Kustomize(top, _) => {
                    kustomizations.extend(kustomizer.with_bases(top))
                }
                ObjectSource::Helm(release) => {
                    mesh_files.extend(release.record_inputs(workspace, &mut inputs))
                }
                ObjectSource::Unbuilt(..) => {}
            }
        }
        mesh_files.extend(
            kustomizations
                .iter()
                .flat_map(|one| one.mesh_files.iter().cloned()),
        );
        if mesh_files.is_empty() && !names_operator {
            return None;
        }
        for kustomization in &kustomizations {
            inputs.extend(&kustomization.inputs);
        }
        for file in &mesh_files {
            inputs.add(file, Use::Read);
        }
        inputs.add(
            &id.file,
            if kind == RootKind::File {
                Use::Sought
            } else {
                Use::Read
            },
        );
        let may_rename = kustomizations.iter().any(|one| one.may_rename());
        Some(Self {
            id,
            kind,
            inputs,
            mesh_files,
            sources,
            names_operator,
            may_rename,
        })
    }

    /// The folder or file by which findings name it.
    pub fn path(&self) -> Option<TreePath> {
        match self.kind {
            RootKind::File => None,
            RootKind::Kustomization | RootKind::Chart => Some(self.id.file.parent()),
            RootKind::Flux | RootKind::Argo => Some(self.id.file.clone()),
        }
    }

    /// The paths that `overrides` in the config are matched against. A chart's values files tell its
    /// clusters apart.
    pub fn anchors(&self) -> Vec<&TreePath> {
        let mut anchors = vec![&self.id.file];
        if let (RootKind::Chart, [ObjectSource::Helm(release)]) = (self.kind, &self.sources[..]) {
            anchors.extend(release.value_files());
        }
        anchors
    }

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

    pub fn render(&self, kustomizer: &Kustomizer) -> Rendered {
        let mut rendered = Rendered::default();
        for source in &self.sources {
            if let Err(unchecked) = self.render_source(kustomizer, source, &mut rendered)
                && (unchecked.kind == UncheckedKind::Invalid
                    || self.involves_operator(&kustomizer.workspace))
            {
                rendered.unchecked.push(unchecked);
            }
        }
        rendered
    }

    fn render_source(
        &self,
        kustomizer: &Kustomizer,
        source: &ObjectSource,
        rendered: &mut Rendered,
    ) -> Result<(), Unchecked> {
        match source {
            ObjectSource::Files(files) => {
                for file in files.iter().filter(|file| self.mesh_files.contains(*file)) {
                    plain::render(&kustomizer.workspace, file, rendered);
                }
            }
            ObjectSource::Kustomize(kustomization, post_build) => {
                let built = kustomize::build(kustomizer, kustomization, Focus::Operators)?;
                for mut resource in built.resources {
                    if let Some(post_build) = post_build {
                        post_build.apply(&mut resource.object)?;
                    }
                    rendered.take(resource.object, &resource.file);
                }
                rendered.unchecked.extend(built.unchecked);
                rendered.istiod_kinds.extend(built.istiod_kinds);
            }
            ObjectSource::Helm(release) => {
                for (object, template) in helm::render(&kustomizer.workspace, release)? {
                    if is_workload(&object) {
                        rendered.workloads.push(object.clone());
                    }
                    rendered.take(object, &template);
                }
            }
            ObjectSource::Unbuilt(unchecked, _) => return Err(unchecked.clone()),
        }
        Ok(())
    }

    /// Whether a root that failed to build has to do with an IstioOperator, and not just with the word.
    fn involves_operator(&self, workspace: &Workspace) -> bool {
        let has_kind = |path| {
            workspace
                .files
                .source(path)
                .map_or(true, |source| operator_kind(&source).is_some())
        };
        self.names_operator || self.mesh_files.iter().any(has_kind)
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
            workspace
                .files
                .find(&folder, |file| is_directly_in(&file.path, &folder))
        } else {
            self.inputs
                .files()
                .filter(|&(_, how)| how != Use::Sought)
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
                        Focus::Workloads(&candidates, names),
                    );
                    found.extend(
                        built
                            .unwrap_or_default()
                            .resources
                            .into_iter()
                            .map(|resource| resource.object),
                    );
                }
                ObjectSource::Helm(_) | ObjectSource::Unbuilt(..) => {}
            }
        }
        found
    }
}

fn is_directly_in(path: &TreePath, folder: &TreePath) -> bool {
    path.below(folder).is_some_and(|rest| !rest.contains('/'))
}
