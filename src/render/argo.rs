//! Argo CD's Application, whose sources are kustomizations, charts or plain folders.
//!
//! Argo CD applies its `kustomize` overrides by editing the kustomization and then building it
//! (`Build` in its `util/kustomize/kustomize.go`), so they run in kustomize's order: the prefix, suffix
//! and namespace replace the file's own, and patches and components follow the file's own.

use std::sync::Arc;

use globset::Glob;

use super::gap::Unchecked;
use super::helm::{Release, Values};
use super::kustomize::set_pairs;
use super::recipe::{Kustomization, kustomization_in};
use super::root::{Part, Root, RootKind, mentions_subject};
use super::workspace::Workspace;
use crate::kube::template::is_truthy;
use crate::source::{Files, Located, paths};
use crate::yaml::{Node, to_block};

pub fn application(workspace: &Workspace, file: &Arc<str>, object: &Node) -> Root {
    let sources = sources(object);
    let parts = sources.iter().filter_map(|source| part(workspace, object, source)).collect();
    Root::of_object(
        RootKind::Argo,
        file,
        object,
        parts,
        sources.iter().filter_map(|source| source.get("kustomize")),
    )
}

/// What an ApplicationSet generates is not known, so its overrides make a gap and nothing else.
pub fn application_set(workspace: &Workspace, file: &Arc<str>, object: &Node) -> Option<Root> {
    let template = object.at("spec.template")?;
    let can_matter = |overrides: &&Node| {
        ["patches", "components", "commonAnnotations"].iter().any(|key| overrides.get(key).is_some())
    };
    let overridden: Vec<(&Node, &Node)> = sources(template)
        .iter()
        .filter_map(|source| Some((source, source.get("kustomize").filter(can_matter)?)))
        .collect();
    let patch = object.at("spec.templatePatch").filter(|patch| mentions_subject(patch));
    let at = overridden.first().map(|&(_, overrides)| overrides).or(patch)?;
    let parts = overridden.iter().filter_map(|(source, _)| part(workspace, template, source)).collect();
    let unbuilt =
        Part::Unbuilt(Unchecked::unapplied(at, "an ApplicationSet's overrides are not applied"), parts);
    Some(Root::of_object(
        RootKind::Argo,
        file,
        object,
        vec![unbuilt],
        overridden.iter().map(|&(_, overrides)| overrides).chain(patch),
    ))
}

/// `sources`, when it is there, makes Argo CD ignore `source`.
fn sources(application: &Node) -> &[Node] {
    match application.items_at("spec.sources") {
        [] => application.at("spec.source").map_or(&[], std::slice::from_ref),
        several => several,
    }
}

fn part(workspace: &Workspace, application: &Node, source: &Node) -> Option<Part> {
    let (files, path) = (&workspace.files, source.get("path")?);
    let Ok(Located::Folder(folder)) = files.locate_from("", path.as_str()?) else {
        let gap = Unchecked::unapplied(path, "its `path` is not in this repository");
        return source.get("kustomize").is_some_and(mentions_subject).then(|| Part::Unbuilt(gap, Vec::new()));
    };
    let is_plain = source.get("directory").is_some();
    let release = Release::at(files, &folder).filter(|_| !is_plain && source.get("kustomize").is_none());
    let part = match (release, kustomization_in(files, &folder)) {
        (Some(release), _) => helm(release, application, source),
        (None, Ok(Some(file))) if !is_plain => {
            Part::Kustomize(Arc::new(overridden(workspace, &file, source)), None)
        }
        _ => Part::Files(directory(files, &folder, source)),
    };
    let name = application.text_at("metadata.name").unwrap_or_default();
    let has = |file: &str| files.locate(&paths::child(&folder, file)).is_ok();
    let gap = match source.get("plugin") {
        Some(plugin) => Unchecked::unapplied(plugin, "a config management plugin is not run"),
        None if has(".argocd-source.yaml") || has(&format!(".argocd-source-{name}.yaml")) => {
            Unchecked::unapplied(path, "the overrides in its `.argocd-source` file are not applied")
        }
        None => return Some(part),
    };
    Some(Part::Unbuilt(gap, vec![part]))
}

fn overridden(workspace: &Workspace, file: &Arc<str>, source: &Node) -> Kustomization {
    let mut recipe = Kustomization::clone(&workspace.recipe(file));
    let Some(overrides) = source.get("kustomize") else { return recipe };
    for key in ["namePrefix", "nameSuffix", "namespace"] {
        overrides.get(key).into_iter().for_each(|value| *recipe.settings.slot(key) = value.clone());
    }
    for (key, force) in
        [("commonLabels", "forceCommonLabels"), ("commonAnnotations", "forceCommonAnnotations")]
    {
        let is_taken = |name: &str| recipe.settings.get(key).is_some_and(|own| own.get(name).is_some());
        let clash = overrides.entries_at(key).find(|(name, _)| is_taken(name));
        if let Some((name, value)) = clash.filter(|_| !overrides.get(force).is_some_and(is_truthy)) {
            recipe.defect.get_or_insert(Unchecked::fails(
                value,
                format!("the kustomization sets `{name}` too, which takes `{force}: true`"),
            ));
        }
        set_pairs(&mut recipe.settings, key, overrides.get(key));
    }
    recipe.add_patches(&workspace.files, overrides.items_at("patches"));
    recipe.add_components(&workspace.files, overrides);
    recipe
}

fn directory(files: &Files, folder: &str, source: &Node) -> Vec<Arc<str>> {
    let glob = |key| Some(Glob::new(&source.text_at(key)?).ok()?.compile_matcher());
    let (include, exclude) = (glob("directory.include"), glob("directory.exclude"));
    let recurses = source.at("directory.recurse").is_some_and(is_truthy);
    let is_taken = |name: &str| {
        (recurses || !name.contains('/'))
            && paths::has_extension(name, &["yaml", "yml", "json"])
            && include.as_ref().is_none_or(|glob| glob.is_match(name))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(name))
    };
    let relevant = files.below(folder).filter(|(_, marks)| marks.is_subject() || marks.workload);
    relevant
        .filter(|(path, _)| paths::below(path, folder).is_some_and(is_taken))
        .map(|(path, _)| Arc::clone(path))
        .collect()
}

/// Later values win: files, then `valuesObject` or else `values`, then parameters.
fn helm(mut release: Release, application: &Node, source: &Node) -> Part {
    let options = source.get("helm").cloned().unwrap_or_default();
    release.name =
        options.text_at("releaseName").or_else(|| application.text_at("metadata.name")).map(Into::into);
    release.namespace = application.text_at("spec.destination.namespace").map(Into::into);
    release.skips_missing_values = options.get("ignoreMissingValueFiles").is_some_and(is_truthy);
    let mut gap = options
        .get("fileParameters")
        .map(|given| Unchecked::unapplied(given, "`fileParameters` is not applied"));
    for entry in options.items_at("valueFiles") {
        // `$name/path` and `/path` both start at the top of a repository.
        let path =
            entry.as_str().filter(|path| !path.contains("://")).and_then(|path| match path.split_once('/') {
                Some((first, rest)) if first.is_empty() || first.starts_with('$') => paths::join("", rest),
                _ => paths::join(&release.chart, path),
            });
        match path {
            Some(path) => release.values.push(Values::File(path.into())),
            None => gap = Some(Unchecked::unapplied(entry, "this values file is not in the repository")),
        }
    }
    let inline =
        options.get("valuesObject").map(to_block).or_else(|| options.text_at("values").map(Into::into));
    release.values.extend(inline.map(Values::Text));
    release.values.extend(options.items_at("parameters").iter().filter_map(|parameter| {
        let assignment =
            format!("{}={}", parameter.text_at("name")?, parameter.text_at("value").unwrap_or_default());
        Some(Values::Set { assignment, as_string: parameter.get("forceString").is_some_and(is_truthy) })
    }));
    match gap {
        Some(gap) => Part::Unbuilt(gap, vec![Part::Helm(release)]),
        None => Part::Helm(release),
    }
}
