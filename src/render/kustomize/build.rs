//! Builds a kustomization, with only the objects that are asked for.

use std::collections::HashSet;
use std::sync::Arc;

use super::kustomization::{Kustomization, PatchEntry};
use super::kustomizer::Kustomizer;
use super::metadata::{quote_annotations, set_metadata, set_replicas};
use super::reference::{Reference, ResolvedReference};
use super::resource::{BuildFilter, BuildScope, Built, Resource};
use super::{patches, replacements, transformers};
use crate::files::{Cache, TreePath};
use crate::install::{Release, is_install, lookalike, mistaken_kind};
use crate::kube::object::{annotation, api_group, deployed, qualified_name};
use crate::render::{Unchecked, Workspace, helm};
use crate::yaml::{Dialect, Node};

const MAX_LEVELS: usize = 64;
/// Diamonds of components or of renamed bases double the work at each level. These two stop them.
const MAX_COMPONENT_USES: usize = 2_000;
const MAX_RESOURCES: usize = 20_000;

pub fn build(
    kustomizer: &Kustomizer,
    top: &Arc<Kustomization>,
    filter: BuildFilter,
) -> Result<Built, Unchecked> {
    let (top, mut source_kinds) = (&kustomizer.current(top), Vec::new());
    for kustomization in kustomizer.with_bases(top) {
        let sources = kustomization
            .replacements
            .iter()
            .filter_map(|replacement| replacement.get("source"));
        source_kinds
            .extend(sources.map(|source| source.str_at("kind").unwrap_or_default().to_owned()));
    }
    let private = Cache::default();
    let bases = match filter {
        BuildFilter::Installs if source_kinds.is_empty() => &kustomizer.install_bases,
        BuildFilter::Deployers if source_kinds.is_empty() => &kustomizer.deployer_bases,
        _ => &private,
    };
    let focus = BuildScope {
        filter,
        source_kinds: &source_kinds,
    };
    let mut builder = Builder {
        kustomizer,
        top,
        focus,
        bases,
        trail: top.file.iter().cloned().collect(),
    };
    let mut built = Built::default();
    builder.run(top, &mut built, &mut 0)?;
    built
        .resources
        .retain(|resource| filter.wants(&resource.object) && !is_local_config(&resource.object));
    Ok(built)
}

/// Patches the installs that a chart gave, as a HelmRelease's post-renderer does.
pub fn post_render(
    workspace: &Workspace,
    objects: &mut Vec<(Node, TreePath)>,
    entries: &[Node],
) -> Result<(), Unchecked> {
    let mut built = Built::default();
    for (object, file) in objects.extract_if(.., |(object, _)| is_install(object)) {
        built.resources.push(Resource::new(object, &file));
    }
    for entry in entries {
        let focus = BuildScope {
            filter: BuildFilter::Installs,
            source_kinds: &[],
        };
        let (entry, file) = (entry.clone(), None);
        patches::apply(workspace, focus, &PatchEntry { entry, file }, &mut built)?;
    }
    objects.extend(
        built
            .resources
            .into_iter()
            .map(|resource| (resource.object, resource.file)),
    );
    Ok(())
}

/// The same for the releases of Istio's charts, which keep the patches for the model to apply.
pub fn post_render_releases(
    workspace: &Workspace,
    releases: &mut [(Release, TreePath)],
    entries: &[Node],
) -> Result<(), Unchecked> {
    for entry in entries.iter().filter(|entry| entry.get("patch").is_some()) {
        patches::note_on_releases(
            workspace,
            &PatchEntry {
                entry: entry.clone(),
                file: None,
            },
            releases,
        )?;
    }
    Ok(())
}

/// Such an object only feeds the build (`IgnoreLocal` in `api/internal/target/kusttarget.go`).
fn is_local_config(object: &Node) -> bool {
    annotation(object, "config.kubernetes.io/local-config")
        .is_some_and(|on| on.as_str() != Some("false"))
}

struct Builder<'a> {
    kustomizer: &'a Kustomizer,
    top: &'a Kustomization,
    focus: BuildScope<'a>,
    bases: &'a Cache<Arc<Built>>,
    /// The kustomizations being built, outermost first.
    trail: Vec<TreePath>,
}

impl Builder<'_> {
    /// The order is kustomize's, whatever the order of the keys (`api/internal/target/kusttarget.go`,
    /// and `kusttarget_configplugin.go` beside it).
    fn run(
        &mut self,
        kustomization: &Kustomization,
        built: &mut Built,
        component_uses: &mut usize,
    ) -> Result<(), Unchecked> {
        let workspace = &self.kustomizer.workspace;
        if let Some(defect) = &kustomization.defect {
            return Err(defect.clone());
        }
        for reference in &kustomization.resources {
            self.add_resource(reference, built)?;
            if built.resources.len() > MAX_RESOURCES {
                let cause = format!("the build goes past the limit of {MAX_RESOURCES} objects");
                return Err(Unchecked::gave_up(&reference.written, cause));
            }
        }
        self.generate(kustomization, built)?;
        if !matches!(
            self.focus.filter,
            BuildFilter::Deployers | BuildFilter::Everything
        ) {
            refuse_duplicates(&built.resources)?;
        }
        for reference in &kustomization.components {
            self.add_component(reference, built, component_uses)?;
        }
        for patch in &kustomization.early_patches {
            self.heed(patches::apply(workspace, self.focus, patch, built))?;
        }
        for resource in &mut built.resources {
            set_metadata(resource, &kustomization.settings);
        }
        if let Some(namespace) = kustomization.settings.text_at("namespace") {
            for (release, _) in &mut built.releases {
                release
                    .namespace
                    .get_or_insert_with(|| namespace.to_string());
            }
        }
        for patch in &kustomization.late_patches {
            if patch.entry.at("target.name").is_none()
                && patch.entry.get("target").and_then(mistaken_kind).is_none()
            {
                return Err(Unchecked::fails(
                    &patch.entry,
                    "an item of `patchesJson6902` needs a target with a name",
                ));
            }
            self.heed(patches::apply(workspace, self.focus, patch, built))?;
        }
        for resource in &mut built.resources {
            set_replicas(&mut resource.object, &kustomization.settings);
        }
        for replacement in &kustomization.replacements {
            self.heed(replacements::apply(replacement, built))?;
        }
        transformers::check_transformers(workspace, self.focus.filter, kustomization, built)
    }

    /// Only the objects that we judge are patched exactly as kustomize does it, so a step on the others may fail
    /// here and work there.
    fn heed(&self, step: Result<(), Unchecked>) -> Result<(), Unchecked> {
        if matches!(self.focus.filter, BuildFilter::Everything) {
            Ok(())
        } else {
            step
        }
    }

    fn generate(&self, kustomization: &Kustomization, built: &mut Built) -> Result<(), Unchecked> {
        let workspace = &self.kustomizer.workspace;
        for generator in &kustomization.generators {
            let file = kustomization.file.as_ref().unwrap_or(&kustomization.folder);
            self.heed(generator.run(workspace, self.focus, file, built))?;
        }
        for (entry, release) in &kustomization.charts {
            if let (Some(release), BuildFilter::Installs) = (release, self.focus.filter) {
                let (releases, unseen) = helm::releases(workspace, release)?;
                built.releases.extend(releases);
                unseen
                    .into_iter()
                    .for_each(|unchecked| built.note(unchecked));
            }
            match release {
                Some(release)
                    if release.chart.gives_only_releases() && !release.has_install_in_values() => {}
                Some(release) if matches!(self.focus.filter, BuildFilter::Everything) => {
                    for (object, template) in helm::render_all(workspace, release)? {
                        self.take(object, &template, built)?;
                    }
                }
                Some(release)
                    if !release.chart.install_files.is_empty()
                        || release.has_install_in_values() =>
                {
                    if matches!(self.focus.filter, BuildFilter::Installs) {
                        for (object, template) in helm::render(workspace, release)? {
                            self.take(object, &template, built)?;
                        }
                    }
                }
                _ => {
                    built.unseen.get_or_insert_with(|| {
                        Unchecked::unapplied(entry, "this chart is not rendered")
                    });
                    for lookalike in lookalike::in_object(entry) {
                        built.note(lookalike.into());
                    }
                }
            }
        }
        transformers::note_sources(kustomization, built);
        Ok(())
    }

    fn add_resource(&mut self, reference: &Reference, built: &mut Built) -> Result<(), Unchecked> {
        match &reference.target {
            ResolvedReference::File(path) => self.load(path, built)?,
            ResolvedReference::Kustomization(file) => {
                let kustomization = self.enter(reference, file, false)?;
                let base = match self.bases.get(file) {
                    Some(base) => base,
                    None => {
                        let mut base = Built::default();
                        self.run(&kustomization, &mut base, &mut 0)?;
                        self.bases.keep(file, Arc::new(base))
                    }
                };
                // A base from the cache was not walked again, so its depth is checked from its height.
                if self.trail.len() + base.height > MAX_LEVELS {
                    return Err(self.too_deep());
                }
                self.trail.pop();
                built.add_base(&base);
            }
            ResolvedReference::Remote => {
                built.unseen.get_or_insert_with(|| reference.unusable());
            }
            ResolvedReference::Broken(_) | ResolvedReference::Unreadable(_) => {
                return Err(reference.unusable());
            }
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
        *uses += 1;
        if *uses > MAX_COMPONENT_USES {
            let cause = format!("components are applied more than {MAX_COMPONENT_USES} times");
            return Err(Unchecked::gave_up(&reference.written, cause));
        }
        let ResolvedReference::Kustomization(file) = &reference.target else {
            return Err(reference.unusable());
        };
        let component = self.enter(reference, file, true)?;
        let outer = std::mem::take(&mut built.height);
        self.run(&component, built, uses)?;
        built.height = outer.max(built.height + 1);
        self.trail.pop();
        Ok(())
    }

    fn enter(
        &mut self,
        reference: &Reference,
        file: &TreePath,
        as_component: bool,
    ) -> Result<Arc<Kustomization>, Unchecked> {
        let kustomization = self.kustomizer.kustomization(file);
        // It counts as a cycle when a base lies above a folder that is being built, too
        // (`api/internal/loader/fileloader.go`).
        let mut trail = self.trail.iter();
        if trail.any(|open| open.is_within(&kustomization.folder)) {
            return Err(Unchecked::fails(
                &reference.written,
                format!("the kustomizations form a cycle through {file}"),
            ));
        }
        if self.trail.len() >= MAX_LEVELS {
            return Err(self.too_deep());
        }
        if kustomization.defect.is_none() && kustomization.is_component() != as_component {
            let wanted = if as_component {
                "Component"
            } else {
                "Kustomization"
            };
            let cause = format!(
                "`{}` is not a {wanted}",
                reference.written.text().unwrap_or_default()
            );
            return Err(Unchecked::fails(&reference.written, cause));
        }
        self.trail.push(file.clone());
        Ok(kustomization)
    }

    /// Points at the root, so that the finding is the same whichever thread built the bases.
    fn too_deep(&self) -> Unchecked {
        Unchecked::gave_up(
            &self.top.settings,
            format!("the kustomizations go past the limit of {MAX_LEVELS} levels"),
        )
    }

    fn load(&self, path: &TreePath, built: &mut Built) -> Result<(), Unchecked> {
        let workspace = &self.kustomizer.workspace;
        if let Some(obstacle) = workspace.obstacle(path) {
            if workspace.is_locked(path) {
                built.note(obstacle.clone());
            }
            built.unseen.get_or_insert(obstacle);
        } else if !self.focus.reads(workspace, path) {
            return Ok(());
        } else if matches!(self.focus.filter, BuildFilter::Deployers)
            && self.focus.source_kinds.is_empty()
        {
            for object in workspace.deployer_settings(path, Dialect::Kustomize) {
                self.take(object, path, built)?;
            }
        } else {
            // A broken file that is about something else is not our business.
            let is_ours = matches!(self.focus.filter, BuildFilter::Installs)
                && workspace.concerns_install(path);
            let documents = workspace.documents(path, Dialect::Kustomize);
            for object in deployed(if is_ours {
                documents?
            } else {
                documents.unwrap_or_default()
            }) {
                self.take(object, path, built)?;
            }
        }
        Ok(())
    }

    fn take(&self, mut object: Node, file: &TreePath, built: &mut Built) -> Result<(), Unchecked> {
        if matches!(self.focus.filter, BuildFilter::Installs) {
            if let Some(kind) = mistaken_kind(&object) {
                built.note_mistaken_kind(&kind.origin);
            }
            for lookalike in lookalike::in_object(&object) {
                built.note(lookalike.into());
            }
        }
        if !self.focus.keeps(&object) {
            return Ok(());
        }
        if object.text_at("metadata.name").is_none() {
            let at = object.get("kind").unwrap_or(&object);
            return Err(Unchecked::fails(
                at,
                "kustomize needs `metadata.name` on every object",
            ));
        }
        quote_annotations(&mut object);
        built.resources.push(Resource::new(object, file));
        Ok(())
    }
}

/// `Append` in `api/resmap/reswrangler.go`.
fn refuse_duplicates(resources: &[Resource]) -> Result<(), Unchecked> {
    let mut seen = HashSet::new();
    for Resource { object, .. } in resources {
        let kind = (api_group(object), object.str_at("kind"));
        if !seen.insert((kind, Resource::place(object))) {
            let name = qualified_name(object).unwrap_or_default();
            let at = object.at("metadata.name").unwrap_or(object);
            return Err(Unchecked::fails(at, format!("`{name}` is included twice")));
        }
    }
    Ok(())
}
