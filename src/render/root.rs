//! A root: something that gets deployed, and is judged as a whole.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::gap::{Unchecked, UncheckedKind, operator_kind};
use super::helm::{self, Release};
use super::kustomize::{self, Focus};
use super::recipe::Kustomization;
use super::workspace::Workspace;
use super::{Rendered, flux, plain};
use crate::kube::object::{self, OPERATOR_KIND};
use crate::source::{Marks, paths};
use crate::yaml::{Dialect, Node};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RootId {
    /// The manifest, kustomization or `Chart.yaml` that defines it.
    pub file: Arc<str>,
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

/// One source of a root's objects.
#[derive(Clone)]
pub(super) enum Part {
    Files(Vec<Arc<str>>),
    /// With the Flux object whose `postBuild` and `commonMetadata` follow the build.
    Kustomize(Arc<Kustomization>, Option<Node>),
    Helm(Release),
    /// Stands in for a source that cannot be built, and reads what that would read.
    Unbuilt(Unchecked, Vec<Part>),
}

pub struct Root {
    pub id: RootId,
    pub kind: RootKind,
    pub(super) parts: Vec<Part>,
    /// Whether the Flux or Argo CD object itself aims something at an IstioOperator.
    pub(super) names_operator: bool,
    /// Sorted. Filled in by the layout.
    pub(super) inputs: Vec<Arc<str>>,
    pub(super) decisive_inputs: Vec<Arc<str>>,
    /// Charts, every file of which is an input.
    pub(super) input_folders: Vec<String>,
}

impl Root {
    pub(super) fn new(kind: RootKind, file: &Arc<str>, object: String, parts: Vec<Part>) -> Self {
        let id = RootId { file: Arc::clone(file), object };
        Self {
            id,
            kind,
            parts,
            names_operator: false,
            inputs: Vec::new(),
            decisive_inputs: Vec::new(),
            input_folders: Vec::new(),
        }
    }

    /// A root that a Flux or Argo CD object defines. `overrides` are the places where it may patch.
    pub(super) fn of_object<'a>(
        kind: RootKind,
        file: &Arc<str>,
        object: &Node,
        parts: Vec<Part>,
        overrides: impl IntoIterator<Item = &'a Node>,
    ) -> Self {
        let name = object::qualified_name(object).unwrap_or_default();
        Self {
            names_operator: overrides.into_iter().any(mentions_subject),
            ..Self::new(kind, file, name, parts)
        }
    }

    /// The folder or file by which findings name it.
    pub fn path(&self) -> Option<&str> {
        match self.kind {
            RootKind::File => None,
            RootKind::Kustomization | RootKind::Chart => Some(paths::parent(&self.id.file)),
            RootKind::Flux | RootKind::Argo => Some(&self.id.file),
        }
    }

    /// The paths that `overrides` in the config are matched against. A chart's values files tell its clusters apart.
    pub fn anchors(&self) -> impl Iterator<Item = &str> {
        let values = self.parts.iter().filter(|_| self.kind == RootKind::Chart).flat_map(|part| match part {
            Part::Helm(release) => release.value_files().collect(),
            _ => Vec::new(),
        });
        std::iter::once(&self.id.file).chain(values).map(|path| &**path)
    }

    pub fn inputs(&self) -> &[Arc<str>] {
        &self.inputs
    }

    /// The inputs without the resources that hold no IstioOperator.
    pub fn decisive_inputs(&self) -> impl Iterator<Item = &Arc<str>> {
        self.decisive_inputs.iter()
    }

    pub fn reads(&self, path: &str) -> bool {
        self.inputs.binary_search_by(|input| (**input).cmp(path)).is_ok()
            || self.input_folders.iter().any(|folder| paths::is_within(path, folder))
    }

    /// Whether it reads one of these files, or a file in one of these folders.
    pub fn reads_any(&self, places: &BTreeSet<String>) -> bool {
        self.inputs.iter().any(|input| paths::is_covered(input, places))
            || self.input_folders.iter().any(|folder| below(places, folder).next().is_some())
    }

    /// For a plain file, those of these paths that lie in its folder.
    pub fn siblings_in<'a>(&'a self, places: &'a BTreeSet<String>) -> impl Iterator<Item = &'a str> {
        let folder = Some(paths::parent(&self.id.file)).filter(|_| self.kind == RootKind::File);
        folder
            .into_iter()
            .flat_map(|folder| below(places, folder).filter(move |path| paths::parent(path) == folder))
    }

    /// Whether this file says how the root is built, so that a change to it takes a new layout.
    pub fn is_steered_by(&self, path: &str) -> bool {
        self.kind != RootKind::File && (*self.id.file == *path || paths::is_kustomization(path))
    }

    pub fn render(&self, workspace: &Workspace) -> Rendered {
        let mut rendered = Rendered::default();
        for part in &self.parts {
            let outcome = match part {
                Part::Files(files) => {
                    let subjects = files.iter().filter(|path| workspace.files.marks(path).is_subject());
                    subjects.for_each(|path| plain::render(workspace, path, &mut rendered));
                    Ok(())
                }
                Part::Kustomize(recipe, flux) => build(workspace, recipe, flux.as_ref(), &mut rendered),
                Part::Helm(release) => helm::render(workspace, release, &mut rendered),
                Part::Unbuilt(gap, _) => Err(gap.clone()),
            };
            rendered.gaps.extend(
                outcome
                    .err()
                    .filter(|gap| gap.kind == UncheckedKind::Invalid || self.involves_operator(workspace)),
            );
        }
        rendered
    }

    /// Whether a root that failed to build has to do with an IstioOperator, and not just with the word.
    fn involves_operator(&self, workspace: &Workspace) -> bool {
        let mentions = self.inputs.iter().filter(|path| workspace.files.marks(path).operator);
        let mut own = mentions.filter(|path| **path != self.id.file || self.kind == RootKind::Kustomization);
        self.names_operator
            || own.any(|path| {
                workspace.files.source(path).map_or(true, |source| operator_kind(&source).is_some())
            })
    }

    /// The workloads that are deployed with this root and may have one of these names.
    pub fn workloads(&self, workspace: &Workspace, rendered: &Rendered, names: &[&str]) -> Vec<Node> {
        let files = &workspace.files;
        let may_have_one = |marks: Marks| marks.workload && names.iter().any(|name| marks.may_name(name));
        let candidates: HashSet<Arc<str>> = match self.kind {
            RootKind::File => files
                .within(paths::parent(&self.id.file))
                .filter(|&(_, marks)| may_have_one(marks))
                .map(|(path, _)| Arc::clone(path))
                .collect(),
            _ => self.inputs.iter().filter(|path| may_have_one(files.marks(path))).cloned().collect(),
        };
        let mut found = rendered.chart_workloads.clone();
        let mut plain: Vec<&Arc<str>> = Vec::new();
        for part in self.parts.iter().filter(|_| !candidates.is_empty()) {
            match part {
                Part::Files(_) if self.kind == RootKind::File => plain.extend(&candidates),
                Part::Files(listed) => plain.extend(listed.iter().filter(|path| candidates.contains(*path))),
                Part::Kustomize(recipe, _) => {
                    let built = kustomize::build(workspace, recipe, Focus::Workloads(&candidates))
                        .unwrap_or_default();
                    found.extend(built.resources.into_iter().map(|resource| resource.object));
                }
                Part::Helm(_) | Part::Unbuilt(..) => {}
            }
        }
        plain.sort();
        for path in plain {
            found.extend(
                object::deployed(workspace.documents(path, Dialect::Kubectl).unwrap_or_default())
                    .filter(object::is_workload),
            );
        }
        found
    }
}

fn below<'a>(places: &'a BTreeSet<String>, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let prefix = paths::child(folder, "");
    places.range(prefix.clone()..).map(String::as_str).take_while(move |path| path.starts_with(&prefix))
}

fn build(
    workspace: &Workspace,
    recipe: &Kustomization,
    flux: Option<&Node>,
    rendered: &mut Rendered,
) -> Result<(), Unchecked> {
    let built = kustomize::build(workspace, recipe, Focus::Operators)?;
    for mut resource in built.resources {
        flux.map_or(Ok(()), |flux| flux::finish(&mut resource.object, flux))?;
        rendered.take(resource.object, &resource.file);
    }
    rendered.gaps.extend(built.gaps);
    rendered.istiod_kinds.extend(built.istiod_kinds);
    Ok(())
}

pub(super) fn mentions_subject(node: &Node) -> bool {
    let in_text = |text: &str| text.contains(OPERATOR_KIND) || text.contains("kind: Istiod");
    node.descendants()
        .any(|inner| inner.as_str().is_some_and(in_text) || object::istiod_kind(inner).is_some())
}
