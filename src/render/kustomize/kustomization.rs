//! A kustomization with its paths looked up: what it reads, and what it does to that.

use std::collections::BTreeSet;

use super::reference::{Reference, Referent};
use super::settings::{defect, is_inline};
use crate::files::{Located, TreePath};
use crate::kube::object::api_group;
use crate::kube::template::is_truthy;
use crate::render::{Inputs, Unchecked, Use, Workspace};
use crate::yaml::{Dialect, Node};

#[derive(Clone, Default)]
pub struct Kustomization {
    pub folder: TreePath,
    /// `None` for the one that Flux makes up for a plain folder.
    pub file: Option<TreePath>,
    /// The document, less its lists of paths. Flux and Argo CD set keys in it.
    pub settings: Node,
    pub resources: Vec<Reference>,
    pub components: Vec<Reference>,
    /// `patchesStrategicMerge`, then `patches`.
    pub early_patches: Vec<PatchEntry>,
    /// `patchesJson6902`, which run after names and annotations.
    pub late_patches: Vec<PatchEntry>,
    pub replacement_files: Vec<Reference>,
    pub transformers: Vec<Reference>,
    pub configurations: Vec<Reference>,
    /// Why kustomize would refuse it.
    pub defect: Option<Unchecked>,
    /// Its own, without those of its bases.
    pub inputs: Inputs,
    /// Those of its YAML files that are about an IstioOperator.
    pub mesh_files: BTreeSet<TreePath>,
}

#[derive(Clone)]
pub struct PatchEntry {
    /// Holds `target` and `options`, and `patch` if the patch is inline.
    pub entry: Node,
    pub file: Option<Reference>,
}

impl Kustomization {
    pub fn read(workspace: &Workspace, file: &TreePath) -> Self {
        let mut this = Self {
            folder: file.parent(),
            file: Some(file.clone()),
            ..Self::default()
        };
        let real = match this.inputs.locate(&workspace.files, file, Use::Read) {
            Ok(Located::File(real)) => real,
            _ => file.clone(),
        };
        this.note_file(workspace, &real);
        let mut settings = match workspace.documents(&real, Dialect::Kubectl) {
            Ok(documents) => documents.into_iter().next().unwrap_or_default(),
            Err(unchecked) => return this.salvaged(workspace, unchecked),
        };
        this.defect = defect(&settings, file);
        for key in ["resources", "bases"] {
            for path in settings
                .remove(key)
                .unwrap_or_default()
                .items()
                .iter()
                .filter(|path| !path.is_null())
            {
                let reference = this.refer(workspace, path, Use::Resource);
                this.resources.push(reference);
            }
        }
        this.add_components(workspace, &settings);
        for patch in settings.items_at("patchesStrategicMerge") {
            let key = if is_inline(patch) { "patch" } else { "path" };
            this.add_patches(
                workspace,
                &[Node::map([(key, patch.clone())]).with_origin(patch.origin.clone())],
            );
        }
        this.add_patches(workspace, settings.items_at("patches"));
        this.late_patches = this.patch_entries(workspace, settings.items_at("patchesJson6902"));
        let listed = |key| {
            settings
                .items_at(key)
                .iter()
                .filter(|entry| !is_inline(entry))
        };
        this.transformers = this.refer_to_each(workspace, listed("transformers"));
        this.configurations = this.refer_to_each(workspace, listed("configurations"));
        this.replacement_files = this.refer_to_each(
            workspace,
            listed("replacements").filter_map(|entry| entry.get("path")),
        );
        for generator in settings
            .items_at("configMapGenerator")
            .iter()
            .chain(settings.items_at("secretGenerator"))
        {
            for entry in generator
                .items_at("files")
                .iter()
                .chain(generator.items_at("envs"))
            {
                let path = Node::from(
                    entry
                        .as_str()
                        .unwrap_or_default()
                        .rsplit('=')
                        .next()
                        .unwrap_or_default(),
                );
                Reference::new(
                    &workspace.files,
                    &this.folder,
                    &path,
                    &mut this.inputs,
                    Use::Read,
                );
            }
        }
        Self { settings, ..this }
    }

    /// A kustomization that does not parse still names its inputs, and those tell whether it concerns us.
    fn salvaged(mut self, workspace: &Workspace, defect: Unchecked) -> Self {
        let is_separator =
            |character: char| character.is_whitespace() || "[]{},'\"".contains(character);
        for word in defect
            .at
            .source()
            .text()
            .split(is_separator)
            .filter(|word| !word.is_empty())
        {
            let reference = self.refer(workspace, &word.into(), Use::Resource);
            if matches!(
                reference.target,
                Referent::File(_) | Referent::Kustomization(_)
            ) {
                self.resources.push(reference);
            }
        }
        Self {
            defect: Some(defect),
            ..self
        }
    }

    fn refer(&mut self, workspace: &Workspace, written: &Node, how: Use) -> Reference {
        let reference = Reference::new(
            &workspace.files,
            &self.folder,
            written,
            &mut self.inputs,
            how,
        );
        if let Referent::File(path) = &reference.target {
            self.note_file(workspace, path);
        }
        reference
    }

    fn refer_to_each<'a>(
        &mut self,
        workspace: &Workspace,
        paths: impl Iterator<Item = &'a Node>,
    ) -> Vec<Reference> {
        paths
            .filter(|path| !path.is_null())
            .map(|path| self.refer(workspace, path, Use::Read))
            .collect()
    }

    fn note_file(&mut self, workspace: &Workspace, path: &TreePath) {
        if workspace.holds_mesh(path) {
            self.mesh_files.insert(path.clone());
        }
    }

    /// Adds a file or a folder that Flux has found for itself.
    pub fn add_resource(&mut self, workspace: &Workspace, reference: Reference) {
        if let Referent::File(path) = &reference.target {
            self.inputs.add(path, Use::Resource);
            self.note_file(workspace, path);
        }
        self.resources.push(reference);
    }

    /// Appends the `components` of a kustomization, or of a Flux or Argo CD object.
    pub fn add_components(&mut self, workspace: &Workspace, settings: &Node) {
        let mut added = self.refer_to_each(workspace, settings.items_at("components").iter());
        if settings
            .get("ignoreMissingComponents")
            .is_some_and(is_truthy)
        {
            added.retain(|component| !matches!(component.target, Referent::Broken(_)));
        }
        self.components.extend(added);
    }

    pub fn add_patches(&mut self, workspace: &Workspace, entries: &[Node]) {
        let added = self.patch_entries(workspace, entries);
        self.early_patches.extend(added);
    }

    fn patch_entries(&mut self, workspace: &Workspace, entries: &[Node]) -> Vec<PatchEntry> {
        let mut patches = Vec::new();
        for entry in entries {
            let file = entry
                .get("path")
                .map(|path| self.refer(workspace, path, Use::Read));
            patches.push(PatchEntry {
                entry: entry.clone(),
                file,
            });
        }
        patches
    }

    pub fn is_component(&self) -> bool {
        self.settings.str_at("kind") == Some("Component")
    }

    /// A Flux object that happens to be in a file called `kustomization.yaml`.
    pub fn is_foreign(&self) -> bool {
        api_group(&self.settings).ends_with("fluxcd.io")
    }

    pub fn may_rename(&self) -> bool {
        !(self.early_patches.is_empty() && self.late_patches.is_empty())
            || ["namePrefix", "nameSuffix"]
                .iter()
                .any(|key| self.settings.get(key).is_some())
    }

    /// The paths that may lead to a folder.
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        self.resources
            .iter()
            .chain(&self.components)
            .chain(&self.transformers)
    }

    /// The kustomizations that it uses directly.
    pub fn bases(&self) -> impl Iterator<Item = &TreePath> {
        self.references()
            .filter_map(|reference| match &reference.target {
                Referent::Kustomization(file) => Some(file),
                _ => None,
            })
    }
}
