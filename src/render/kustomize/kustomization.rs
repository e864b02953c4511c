//! A kustomization with its paths looked up: what it reads, and what it does to that.

use std::collections::BTreeSet;

use super::generators::Generator;
use super::inflation::release_of;
use super::reference::{Reference, ResolvedReference};
use super::settings::{defect, is_inline};
use crate::files::{Located, TreePath};
use crate::kube::object::api_group;
use crate::kube::object::may_patch_flux_path;
use crate::kube::template::is_on;
use crate::prefilter::COPYING_KEYS;
use crate::render::fields::FieldTable;
use crate::render::helm::HelmRelease;
use crate::render::{Inputs, Unchecked, Use, Workspace};
use crate::yaml::{Dialect, Node};

/// A kustomization file, with its paths resolved.
#[derive(Clone, Default)]
pub struct Kustomization {
    pub folder: TreePath,
    /// `None` for the one that Flux makes up for a plain folder.
    pub file: Option<TreePath>,
    /// Whether this is a copy in which Flux or Argo CD has set something.
    pub is_edited: bool,
    /// The document, less its lists of paths. Flux and Argo CD set keys in it.
    pub settings: Node,
    pub resources: Vec<Reference>,
    pub components: Vec<Reference>,
    /// `patchesStrategicMerge`, then `patches`.
    pub early_patches: Vec<PatchEntry>,
    /// `patchesJson6902`, which run after names and annotations.
    pub late_patches: Vec<PatchEntry>,
    pub replacements: Vec<Node>,
    pub generators: Vec<Generator>,
    /// Each item of `helmCharts`, with its release if the chart is in the repository or one of Istio's.
    pub charts: Vec<(Node, Option<HelmRelease>)>,
    pub transformers: Vec<Reference>,
    pub configurations: Vec<Reference>,
    /// Why kustomize would refuse it.
    pub defect: Option<Unchecked>,
    /// Its own, without those of its bases.
    pub inputs: Inputs,
    /// Those of its YAML files that are about an install.
    pub install_files: BTreeSet<TreePath>,
}

/// One patch, inline or in a file.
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
        FieldTable::of("kustomization").respell(&mut settings);
        this.defect = defect(&settings, file);
        for key in ["resources", "bases"] {
            let paths = settings.remove(key).unwrap_or_default();
            for path in paths.items().iter().filter(|path| !path.is_null()) {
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
        for entry in settings.items_at("replacements") {
            this.add_replacements(workspace, entry);
        }
        this.generators =
            Generator::all(&workspace.files, &this.folder, &settings, &mut this.inputs);
        for entry in settings.items_at("helmCharts") {
            let release = release_of(workspace, &this.folder, &settings, entry, &mut this.inputs);
            if let Some(release) = &release {
                this.install_files
                    .extend(release.record_inputs(workspace, &mut this.inputs));
            }
            this.charts.push((entry.clone(), release));
        }
        // These are not applied, but an edit to one of them must not pass in silence.
        this.refer_to_each(
            workspace,
            listed("generators").chain(settings.at("openapi.path")),
        );
        Self { settings, ..this }
    }

    fn add_replacements(&mut self, workspace: &Workspace, entry: &Node) {
        let Some(path) = entry.get("path") else {
            return self.replacements.push(entry.clone());
        };
        let reference = self.refer(workspace, path, Use::Read);
        match reference
            .file()
            .and_then(|file| workspace.documents(file, Dialect::Kustomize))
        {
            Ok(documents) => {
                for mut document in documents {
                    FieldTable::of("kustomization.replacements").respell(&mut document);
                    self.replacements.extend(if document.is_list() {
                        document.items().to_vec()
                    } else {
                        vec![document]
                    });
                }
            }
            Err(unchecked) => self.defect = self.defect.take().or(Some(unchecked)),
        }
    }

    /// It does not if a path was not found, which may become a folder, or if it has a chart, which may gain a file.
    pub(super) fn rests_on_inputs_alone(&self) -> bool {
        let mut targets = self.references().map(|one| &one.target);
        self.charts.is_empty() && self.defect.is_none() && targets.all(ResolvedReference::is_found)
    }

    /// Whether it reads the same files as `other`, and to the same ends.
    pub fn has_layout_of(&self, other: &Self) -> bool {
        let is_simple =
            |one: &Self| one.charts.is_empty() && one.generators.is_empty() && !one.copies();
        is_simple(self)
            && is_simple(other)
            && self.inputs == other.inputs
            && self.install_files == other.install_files
            && self.bases().eq(other.bases())
            && self.is_component() == other.is_component()
            && self.may_rename() == other.may_rename()
    }

    /// Whether it can copy from one resource into another.
    pub fn copies(&self) -> bool {
        COPYING_KEYS
            .iter()
            .any(|key| self.settings.get(key).is_some())
    }

    /// A kustomization that does not parse still names its inputs, and those tell whether it concerns us.
    fn salvaged(mut self, workspace: &Workspace, defect: Unchecked) -> Self {
        let is_separator =
            |character: char| character.is_whitespace() || "[]{},'\"".contains(character);
        let words = defect.at.source().text().split(is_separator);
        for word in words.filter(|word| !word.is_empty()) {
            let reference = self.refer(workspace, &word.into(), Use::Resource);
            if reference.target.is_found() {
                self.resources.push(reference);
            }
        }
        Self {
            defect: Some(defect),
            ..self
        }
    }

    fn refer(&mut self, workspace: &Workspace, written: &Node, how: Use) -> Reference {
        let (files, inputs) = (&workspace.files, &mut self.inputs);
        let reference = Reference::new(files, &self.folder, written, inputs, how);
        if let ResolvedReference::File(path) = &reference.target {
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
        // A file that may not be opened can hold anything.
        if workspace.concerns_install(path) || workspace.is_locked(path) {
            self.install_files.insert(path.clone());
        }
    }

    /// Adds a file or a folder that Flux has found for itself.
    pub fn add_resource(&mut self, workspace: &Workspace, reference: Reference) {
        if let ResolvedReference::File(path) = &reference.target {
            self.inputs.add(path, Use::Resource);
            self.note_file(workspace, path);
        }
        self.resources.push(reference);
    }

    /// Appends the `components` of a kustomization, or of a Flux or Argo CD object.
    pub fn add_components(&mut self, workspace: &Workspace, settings: &Node) {
        let mut added = self.refer_to_each(workspace, settings.items_at("components").iter());
        if is_on(settings, "ignoreMissingComponents") {
            added.retain(|component| !matches!(component.target, ResolvedReference::Broken(_)));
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

    pub fn has_patch_file(&self, path: &TreePath) -> bool {
        let mut files = self
            .early_patches
            .iter()
            .chain(&self.late_patches)
            .filter_map(|patch| patch.file.as_ref());
        files.any(|file| matches!(&file.target, ResolvedReference::File(own) if own == path))
    }

    /// Whether one of its patches may point a Flux Kustomization at another folder.
    pub fn may_patch_flux_path(&self, workspace: &Workspace) -> bool {
        let in_text = |text: &str| may_patch_flux_path(text.as_bytes());
        let mut patches = self.early_patches.iter().chain(&self.late_patches);
        patches.any(
            |PatchEntry { entry, file }| match file.as_ref().map(|file| &file.target) {
                Some(ResolvedReference::File(file)) => workspace.files.has_text(file, in_text),
                _ => {
                    entry.at("patch.spec.path").is_some()
                        || entry.has_any(|node| node.as_str().is_some_and(in_text))
                }
            },
        )
    }

    pub fn is_component(&self) -> bool {
        self.settings.str_at("kind") == Some("Component")
    }

    /// A Flux object that happens to be in a file called `kustomization.yaml`.
    pub fn is_foreign(&self) -> bool {
        api_group(&self.settings).ends_with("fluxcd.io")
    }

    pub fn may_rename(&self) -> bool {
        self.copies()
            || !(self.early_patches.is_empty() && self.late_patches.is_empty())
            || ["namePrefix", "nameSuffix"]
                .iter()
                .any(|key| self.settings.get(key).is_some())
    }

    /// The paths that may lead to a folder.
    pub fn references(&self) -> impl Iterator<Item = &Reference> {
        let resources = self.resources.iter();
        resources.chain(&self.components).chain(&self.transformers)
    }

    /// The kustomizations that it uses directly.
    pub fn bases(&self) -> impl Iterator<Item = &TreePath> {
        self.references()
            .filter_map(|reference| match &reference.target {
                ResolvedReference::Kustomization(file) => Some(file),
                _ => None,
            })
    }
}
