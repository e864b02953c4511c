//! Builds a kustomization, with only the objects that are asked for.
//!
//! It is done here, not by the `kustomize` program, because origins must survive and a hook cannot
//! need another program.

use std::collections::HashSet;
use std::sync::Arc;

use super::gap::Unchecked;
use super::recipe::{Kustomization, Reference, Target};
use super::workspace::{Memo, Workspace};
use super::{patches, unapplied};
use crate::kube::object::{self, qualified_name};
use crate::kube::template::is_truthy;
use crate::source::paths;
use crate::yaml::{Dialect, Node, Origin, Value};

const MAX_LEVELS: usize = 64;
/// Diamonds of components or of renamed bases double the work at each level. These two stop them.
const MAX_COMPONENT_USES: usize = 2_000;
const MAX_RESOURCES: usize = 20_000;

/// Which objects a build keeps.
#[derive(Clone, Copy)]
pub enum Focus<'a> {
    Operators,
    /// The workloads in these files.
    Workloads(&'a HashSet<Arc<str>>),
}

#[derive(Clone)]
pub struct Resource {
    pub object: Node,
    pub file: Arc<str>,
    /// Each namespace and name that it had before, oldest first. Patches find it by those too.
    pub former: Vec<(String, String)>,
}

impl Resource {
    /// Kustomize takes no namespace for `default`.
    pub fn place(object: &Node) -> (String, String) {
        let namespace = object.text_at("metadata.namespace").unwrap_or("default".into());
        (namespace.into(), object.text_at("metadata.name").unwrap_or_default().into())
    }

    pub fn remember_place(&mut self) {
        self.former.push(Self::place(&self.object));
    }
}

/// What a kustomization has gathered so far.
#[derive(Clone, Default)]
pub struct Built {
    pub resources: Vec<Resource>,
    pub gaps: Vec<Unchecked>,
    pub istiod_kinds: Vec<Origin>,
    /// The first source whose objects we cannot see, such as a remote base.
    pub unseen: Option<Unchecked>,
    /// How many levels of kustomizations lie below.
    height: usize,
}

impl Built {
    /// Adds a gap, unless it came in by another path already.
    pub fn note(&mut self, gap: Unchecked) {
        let is_same =
            |known: &Unchecked| known.at.path() == gap.at.path() && known.at.range() == gap.at.range();
        if !self.gaps.iter().any(is_same) {
            self.gaps.push(gap);
        }
    }

    pub fn note_istiod(&mut self, kind: &Origin) {
        let place = |origin: &Origin| origin.span.as_ref().map(|span| (span.path().to_owned(), span.range()));
        if !self.istiod_kinds.iter().any(|known| place(known) == place(kind)) {
            self.istiod_kinds.push(kind.clone());
        }
    }
}

pub struct Builder<'a> {
    pub workspace: &'a Workspace,
    pub focus: Focus<'a>,
    bases: &'a Memo<String, Arc<Built>>,
    /// The kustomizations being built, outermost first.
    trail: Vec<Arc<str>>,
}

pub fn build(workspace: &Workspace, recipe: &Kustomization, focus: Focus) -> Result<Built, Unchecked> {
    let private = Memo::default();
    let bases = if matches!(focus, Focus::Operators) { &workspace.bases } else { &private };
    let mut builder = Builder { workspace, focus, bases, trail: recipe.file.iter().cloned().collect() };
    let mut built = Built::default();
    builder.run(recipe, &mut built, &mut 0)?;
    let is_local = |object: &Node| {
        let marker =
            object.at("metadata.annotations").and_then(|all| all.get("config.kubernetes.io/local-config"));
        marker.is_some_and(|marker| marker.as_str() != Some("false"))
    };
    built.resources.retain(|resource| !is_local(&resource.object));
    Ok(built)
}

impl Builder<'_> {
    /// The order is kustomize's, whatever the order of the keys.
    fn run(
        &mut self,
        recipe: &Kustomization,
        built: &mut Built,
        component_uses: &mut usize,
    ) -> Result<(), Unchecked> {
        if let Some(defect) = &recipe.defect {
            return Err(defect.clone());
        }
        for reference in &recipe.resources {
            self.add_resource(reference, built)?;
            if built.resources.len() > MAX_RESOURCES {
                return Err(Unchecked::fails(
                    &reference.written,
                    format!("the build goes past the limit of {MAX_RESOURCES} objects"),
                ));
            }
        }
        refuse_duplicates(&built.resources)?;
        unapplied::note_sources(recipe, built);
        for reference in &recipe.components {
            *component_uses += 1;
            if *component_uses > MAX_COMPONENT_USES {
                return Err(Unchecked::fails(
                    &reference.written,
                    format!("components are applied more than {MAX_COMPONENT_USES} times"),
                ));
            }
            self.add_component(reference, built, component_uses)?;
        }
        for entry in &recipe.early_patches {
            patches::apply(self, entry, built)?;
        }
        built.resources.iter_mut().for_each(|resource| set_metadata(resource, &recipe.settings));
        for entry in &recipe.late_patches {
            if entry.entry.at("target.name").is_none()
                && entry.entry.get("target").and_then(object::istiod_kind).is_none()
            {
                return Err(Unchecked::fails(
                    &entry.entry,
                    "an item of `patchesJson6902` needs a target with a name",
                ));
            }
            patches::apply(self, entry, built)?;
        }
        built.resources.iter_mut().for_each(|resource| set_replicas(&mut resource.object, &recipe.settings));
        unapplied::check_transformers(self.workspace, recipe, built)
    }

    fn add_resource(&mut self, reference: &Reference, built: &mut Built) -> Result<(), Unchecked> {
        match &reference.target {
            Target::File(path) => self.load(path, built)?,
            Target::Kustomization(file) => {
                let recipe = self.enter(reference, file, false)?;
                let base = self.bases.get_or_try(&recipe.folder, || {
                    let mut base = Built::default();
                    self.run(&recipe, &mut base, &mut 0).map(|()| Arc::new(base))
                })?;
                // A memoised base was not walked again, so its depth is checked from its height.
                if self.trail.len() + base.height > MAX_LEVELS {
                    return Err(self.too_deep());
                }
                self.trail.pop();
                built.height = built.height.max(base.height + 1);
                built.resources.extend(base.resources.iter().cloned());
                base.gaps.iter().for_each(|gap| built.note(gap.clone()));
                base.istiod_kinds.iter().for_each(|kind| built.note_istiod(kind));
                built.unseen = built.unseen.take().or_else(|| base.unseen.clone());
            }
            Target::Remote => {
                built.unseen = built.unseen.take().or_else(|| Some(reference.unusable("local")))
            }
            Target::Broken(..) => return Err(reference.unusable("there")),
        }
        Ok(())
    }

    /// A component works on all that its parent has gathered.
    fn add_component(
        &mut self,
        reference: &Reference,
        built: &mut Built,
        uses: &mut usize,
    ) -> Result<(), Unchecked> {
        let Target::Kustomization(file) = &reference.target else {
            return Err(reference.unusable("a folder"));
        };
        let recipe = self.enter(reference, file, true)?;
        let outer = std::mem::take(&mut built.height);
        self.run(&recipe, built, uses)?;
        built.height = outer.max(built.height + 1);
        self.trail.pop();
        Ok(())
    }

    fn enter(
        &mut self,
        reference: &Reference,
        file: &Arc<str>,
        as_component: bool,
    ) -> Result<Arc<Kustomization>, Unchecked> {
        let recipe = self.workspace.recipe(file);
        // Kustomize calls it a cycle when a base lies above a folder that is being built, too.
        if self.trail.iter().any(|open| paths::is_within(open, &recipe.folder)) {
            return Err(Unchecked::fails(
                &reference.written,
                format!("the kustomizations form a cycle through {file}"),
            ));
        }
        if self.trail.len() >= MAX_LEVELS {
            return Err(self.too_deep());
        }
        if recipe.defect.is_none() && recipe.is_component() != as_component {
            return Err(reference.unusable(if as_component { "a Component" } else { "a Kustomization" }));
        }
        self.trail.push(Arc::clone(file));
        Ok(recipe)
    }

    /// Points at the root, so that the finding is the same whichever thread built the bases.
    fn too_deep(&self) -> Unchecked {
        let root =
            self.trail.first().map(|file| self.workspace.recipe(file).settings.clone()).unwrap_or_default();
        Unchecked::fails(&root, format!("the kustomizations go past the limit of {MAX_LEVELS} levels"))
    }

    fn load(&self, path: &Arc<str>, built: &mut Built) -> Result<(), Unchecked> {
        let is_wanted = match self.focus {
            Focus::Operators => self.workspace.files.marks(path).is_subject(),
            Focus::Workloads(files) => files.contains(path),
        };
        if !is_wanted {
            return Ok(());
        }
        for mut object in object::deployed(self.workspace.documents(path, Dialect::Kustomize)?) {
            object::istiod_kind(&object).into_iter().for_each(|kind| built.note_istiod(&kind.origin));
            if !self.keeps(&object) {
                unapplied::embedded_operator(&object).into_iter().for_each(|gap| built.note(gap));
                continue;
            }
            if object.text_at("metadata.name").is_none() {
                return Err(Unchecked::fails(
                    object.get("kind").unwrap_or(&object),
                    "kustomize needs `metadata.name` on every object",
                ));
            }
            quote_annotations(&mut object);
            built.resources.push(Resource { object, file: Arc::clone(path), former: Vec::new() });
        }
        Ok(())
    }

    pub fn keeps(&self, object: &Node) -> bool {
        match self.focus {
            Focus::Operators => object::is_operator(object),
            Focus::Workloads(_) => object::is_workload(object),
        }
    }
}

fn refuse_duplicates(resources: &[Resource]) -> Result<(), Unchecked> {
    let mut seen = HashSet::new();
    let twice = resources
        .iter()
        .map(|resource| &resource.object)
        .find(|object| !seen.insert((object.str_at("kind"), Resource::place(object))));
    twice.map_or(Ok(()), |object| {
        let name = qualified_name(object).unwrap_or_default();
        Err(Unchecked::fails(
            object.at("metadata.name").unwrap_or(object),
            format!("`{name}` is included twice"),
        ))
    })
}

/// Kustomize writes every annotation as a string, spelled as it was typed.
pub fn quote_annotations(object: &mut Node) {
    let is_loose = |value: &Node| !value.is_collection() && value.as_str().is_none();
    if object.entries_at("metadata.annotations").any(|(_, value)| is_loose(value)) {
        for value in object.slot_at("metadata.annotations").children_mut().filter(|value| is_loose(value)) {
            value.value = Value::Str(value.spelling().unwrap_or_default().into());
        }
    }
}

fn set_metadata(resource: &mut Resource, settings: &Node) {
    if let Some(namespace) = settings.get("namespace").filter(|namespace| is_truthy(namespace)) {
        resource.remember_place();
        *resource.object.slot_at("metadata.namespace") = namespace.clone();
    }
    for (prefix, suffix) in [(settings.text_at("namePrefix"), None), (None, settings.text_at("nameSuffix"))] {
        if prefix.is_some() || suffix.is_some() {
            resource.remember_place();
            let name = resource.object.slot_at("metadata.name");
            let renamed = [prefix, name.text(), suffix].into_iter().flatten().collect::<String>();
            *name = Node::from(renamed).with_origin(name.origin.derived());
        }
    }
    let labels = settings
        .items_at("labels")
        .iter()
        .filter_map(|entry| entry.get("pairs"))
        .chain(settings.get("commonLabels"));
    labels.for_each(|pairs| set_pairs(&mut resource.object, "metadata.labels", Some(pairs)));
    set_pairs(&mut resource.object, "metadata.annotations", settings.get("commonAnnotations"));
}

/// Lays labels or annotations over an object's own.
pub fn set_pairs(object: &mut Node, path: &str, pairs: Option<&Node>) {
    for (key, value) in pairs.into_iter().flat_map(Node::entries) {
        *object.slot_at(path).slot(key) = value.clone();
    }
}

/// `replicas` reaches workloads only, never an IstioOperator.
fn set_replicas(object: &mut Node, settings: &Node) {
    for entry in settings.items_at("replicas") {
        if let Some(count) = entry.get("count")
            && object::is_workload(object)
            && entry.get("name") == object.at("metadata.name")
        {
            *object.slot_at("spec.replicas") = count.clone();
        }
    }
}
