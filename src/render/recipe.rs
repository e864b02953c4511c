//! A kustomization with its paths looked up: what it reads, and what it does to that.

use std::sync::Arc;

use super::gap::{Unchecked, UncheckedKind, start_of};
use super::workspace::Workspace;
use crate::kube::template::is_truthy;
use crate::source::{Files, Located, ReadError, paths};
use crate::yaml::{Dialect, Node, Origin};

const KEYS: [&str; 34] = [
    "apiVersion",
    "bases",
    "buildMetadata",
    "commonAnnotations",
    "commonLabels",
    "components",
    "configMapGenerator",
    "configurations",
    "crds",
    "generatorOptions",
    "generators",
    "helmChartInflationGenerator",
    "helmCharts",
    "helmGlobals",
    "imageTags",
    "images",
    "kind",
    "labels",
    "metadata",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "openapi",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "replicas",
    "resources",
    "secretGenerator",
    "sortOptions",
    "transformers",
    "validators",
    "vars",
];

#[derive(Clone, Default)]
pub struct Kustomization {
    pub folder: String,
    /// `None` for the recipe that Flux makes up for a plain folder.
    pub file: Option<Arc<str>>,
    /// The kustomization, less its lists of paths. Flux and Argo CD set keys in it.
    pub settings: Node,
    pub resources: Vec<Reference>,
    pub components: Vec<Reference>,
    /// `patchesStrategicMerge`, then `patches`.
    pub early_patches: Vec<PatchEntry>,
    /// `patchesJson6902`, which run after names and annotations.
    pub late_patches: Vec<PatchEntry>,
    /// The files and folders of features that are not applied, each with its key.
    pub extras: Vec<(&'static str, Reference)>,
    /// Why kustomize would refuse it.
    pub defect: Option<Unchecked>,
}

/// A path in a kustomization.
#[derive(Clone)]
pub struct Reference {
    pub written: Node,
    pub target: Target,
}

#[derive(Clone)]
pub enum Target {
    File(Arc<str>),
    /// A folder, as the path of its kustomization.
    Kustomization(Arc<str>),
    Remote,
    /// With the path that it would have, and what is wrong.
    Broken(Option<Arc<str>>, String),
}

#[derive(Clone)]
pub struct PatchEntry {
    /// Holds `target` and `options`.
    pub entry: Node,
    pub file: Option<Reference>,
    pub inline: Option<Node>,
}

/// The kustomization in a folder, or `Ok(None)`.
pub fn kustomization_in(files: &Files, folder: &str) -> Result<Option<Arc<str>>, String> {
    let candidates = paths::KUSTOMIZATION_NAMES.iter().map(|name| paths::child(folder, name));
    let mut found = candidates.filter(|path| matches!(files.locate(path), Ok(Located::File(_))));
    match (found.next(), found.next()) {
        (_, Some(_)) => Err("it holds more than one kustomization".into()),
        (first, None) => Ok(first.map(Into::into)),
    }
}

impl Reference {
    pub fn new(files: &Files, folder: &str, written: &Node) -> Self {
        let text = written.text().unwrap_or_default();
        let broken = |cause: String| Target::Broken(paths::join(folder, &text).map(Into::into), cause);
        let target = match files.locate_from(folder, &text) {
            _ if text.is_empty() => Target::Broken(None, "it is no path".into()),
            Ok(Located::File(path)) => Target::File(path),
            Ok(Located::Folder(path)) => match kustomization_in(files, &path) {
                Ok(Some(file)) => Target::Kustomization(file),
                Ok(None) => broken("it holds no kustomization".into()),
                Err(cause) => broken(cause),
            },
            Err(ReadError::Missing) if is_remote(&text) => Target::Remote,
            Err(error) => broken(error.to_string()),
        };
        Self { written: written.clone(), target }
    }

    /// The gap for a reference that does not lead to `wanted`.
    pub fn unusable(&self, wanted: &str) -> Unchecked {
        let path = self.written.text().unwrap_or_default();
        match &self.target {
            Target::Remote => {
                Unchecked::unapplied(&self.written, format!("`{path}` is remote, and nothing is fetched"))
            }
            Target::Broken(_, cause) => {
                Unchecked::fails(&self.written, format!("`{path}` cannot be loaded: {cause}"))
            }
            _ => Unchecked::fails(&self.written, format!("`{path}` is not {wanted}")),
        }
    }
}

fn is_remote(path: &str) -> bool {
    let host = path.split_once('/').map(|(host, _)| host).filter(|host| !host.starts_with('.'));
    path.contains("://")
        || path.starts_with("git@")
        || path.contains("?ref=")
        || host.is_some_and(|host| host.ends_with(".com") || host.ends_with(".org"))
}

impl Kustomization {
    pub fn read(workspace: &Workspace, file: &Arc<str>) -> Self {
        let files = &workspace.files;
        let mut recipe =
            Self { folder: paths::parent(file).into(), file: Some(Arc::clone(file)), ..Self::default() };
        let mut settings = match workspace.documents(&files.real_path(file), Dialect::Kubectl) {
            Ok(documents) => documents.into_iter().next().unwrap_or_default(),
            Err(gap) => return recipe.salvaged(files, gap),
        };
        recipe.defect = defect(&settings, file);
        for key in ["resources", "bases"] {
            recipe.resources.extend(recipe.references(files, &settings.remove(key).unwrap_or_default()));
        }
        recipe.components = recipe.references(files, &settings.remove("components").unwrap_or_default());
        for patch in settings.items_at("patchesStrategicMerge") {
            let key = if is_inline(patch) { "patch" } else { "path" };
            let entry = Node::map([(key, patch.clone())]).with_origin(patch.origin.clone());
            recipe.early_patches.push(recipe.patch_entry(files, &entry));
        }
        recipe.add_patches(files, settings.items_at("patches"));
        recipe.late_patches = settings
            .items_at("patchesJson6902")
            .iter()
            .map(|entry| recipe.patch_entry(files, entry))
            .collect();
        recipe.extras = extras(&settings)
            .map(|(key, path)| (key, Reference::new(files, &recipe.folder, &path)))
            .collect();
        Self { settings, ..recipe }
    }

    /// A kustomization that does not parse still names its inputs, and those tell whether it concerns us.
    fn salvaged(mut self, files: &Files, gap: Unchecked) -> Self {
        let words = gap
            .at
            .source()
            .text()
            .split(|character: char| character.is_whitespace() || "[]{},'\"".contains(character));
        let references = words
            .filter(|word| !word.is_empty())
            .map(|word| Reference::new(files, &self.folder, &word.into()));
        self.resources = references
            .filter(|found| matches!(found.target, Target::File(_) | Target::Kustomization(_)))
            .collect();
        Self { defect: Some(gap), ..self }
    }

    fn references(&self, files: &Files, list: &Node) -> Vec<Reference> {
        list.items()
            .iter()
            .filter(|path| !path.is_null())
            .map(|path| Reference::new(files, &self.folder, path))
            .collect()
    }

    /// Appends the `components` of a Flux or Argo CD object.
    pub fn add_components(&mut self, files: &Files, overrides: &Node) {
        let skips_missing = overrides.get("ignoreMissingComponents").is_some_and(is_truthy);
        let added = overrides.get("components").map(|list| self.references(files, list)).unwrap_or_default();
        self.components.extend(
            added.into_iter().filter(|one| !(skips_missing && matches!(one.target, Target::Broken(..)))),
        );
    }

    pub fn add_patches(&mut self, files: &Files, entries: &[Node]) {
        let entries: Vec<_> = entries.iter().map(|entry| self.patch_entry(files, entry)).collect();
        self.early_patches.extend(entries);
    }

    fn patch_entry(&self, files: &Files, entry: &Node) -> PatchEntry {
        let file = entry.get("path").map(|path| Reference::new(files, &self.folder, path));
        PatchEntry { entry: entry.clone(), file, inline: entry.get("patch").cloned() }
    }

    pub fn is_component(&self) -> bool {
        self.settings.str_at("kind") == Some("Component")
    }

    /// A Flux object that happens to be in a file called `kustomization.yaml`.
    pub fn is_foreign(&self) -> bool {
        self.settings.str_at("apiVersion").is_some_and(|version| version.contains("fluxcd.io"))
    }

    fn all_references(&self) -> impl Iterator<Item = &Reference> {
        let patches =
            self.early_patches.iter().chain(&self.late_patches).filter_map(|patch| patch.file.as_ref());
        let extras = self.extras.iter().filter(|(key, _)| *key != GENERATED).map(|(_, reference)| reference);
        self.resources.iter().chain(&self.components).chain(patches).chain(extras)
    }

    /// The files that it reads as YAML, itself included, and those that it lacks.
    pub fn files(&self) -> impl Iterator<Item = &Arc<str>> {
        self.file.iter().chain(self.all_references().filter_map(|reference| match &reference.target {
            Target::File(path) | Target::Broken(Some(path), _) => Some(path),
            _ => None,
        }))
    }

    pub fn resource_files(&self) -> impl Iterator<Item = &Arc<str>> {
        self.resources.iter().filter_map(|reference| {
            if let Target::File(path) = &reference.target { Some(path) } else { None }
        })
    }

    /// The files that it turns into ConfigMaps and Secrets, which a replacement can copy from.
    pub fn data_files(&self) -> impl Iterator<Item = &Arc<str>> {
        self.extras.iter().filter_map(|(key, reference)| match &reference.target {
            Target::File(path) if *key == GENERATED => Some(path),
            _ => None,
        })
    }

    pub fn bases(&self) -> impl Iterator<Item = &Arc<str>> {
        self.all_references().filter_map(|reference| match &reference.target {
            Target::Kustomization(file) => Some(file),
            _ => None,
        })
    }
}

const GENERATED: &str = "configMapGenerator";

pub fn is_inline(entry: &Node) -> bool {
    entry.as_str().is_some_and(|text| text.contains('\n') || text.contains(": ") || text.starts_with('{'))
}

fn extras(settings: &Node) -> impl Iterator<Item = (&'static str, Node)> {
    let listed = ["transformers", "configurations"].into_iter().flat_map(|key| {
        settings.items_at(key).iter().filter(|entry| !is_inline(entry)).map(move |path| (key, path.clone()))
    });
    let replacements = settings
        .items_at("replacements")
        .iter()
        .filter_map(|entry| Some(("replacements", entry.get("path")?.clone())));
    let generators = settings.items_at(GENERATED).iter().chain(settings.items_at("secretGenerator"));
    let data =
        generators.flat_map(|generator| generator.items_at("files").iter().chain(generator.items_at("envs")));
    let data = data.filter_map(|entry| Some((GENERATED, entry.as_str()?.rsplit('=').next()?.into())));
    listed.chain(replacements).chain(data)
}

fn defect(settings: &Node, file: &str) -> Option<Unchecked> {
    let at = |origin: &Origin| origin.focus().unwrap_or_else(|| start_of(file));
    let fails =
        |origin: &Origin, cause: String| Some(Unchecked::new(UncheckedKind::Fails, at(origin), cause));
    if !settings.is_map() {
        return fails(&settings.origin, "the kustomization is empty, or no mapping".into());
    }
    let is_known = |key: &str| KEYS.iter().any(|known| known.eq_ignore_ascii_case(key));
    if let Some((key, value)) = settings.entries().find(|(key, _)| !is_known(key)) {
        return fails(&value.origin.at_label(), format!("kustomize does not know the key `{key}`"));
    }
    let lists = ["resources", "bases", "components", "patches", "patchesStrategicMerge", "patchesJson6902"];
    if let Some((key, value)) =
        lists.iter().find_map(|key| Some((key, settings.get(key).filter(|value| !value.is_list())?)))
    {
        return fails(&value.origin, format!("`{key}` takes a list"));
    }
    if let Some(bare) = settings.items_at("patches").iter().find(|entry| !entry.is_map()) {
        return fails(&bare.origin, "an item of `patches` takes `path:` or `patch:`".into());
    }
    let (key, value) = settings
        .entries_at("commonAnnotations")
        .find(|(_, value)| value.as_str().is_none() && !value.is_null())?;
    fails(&value.origin, format!("the value of `{key}` in `commonAnnotations` must be quoted"))
}
