//! Finds the objects that one entry of `patches` is for, and applies it to them
//! (`api/internal/builtins/PatchTransformer.go`).

use super::kustomization::PatchEntry;
use super::metadata::quote_annotations;
use super::resource::{BuildFilter, BuildScope, Built, Resource};
use super::selector::Selector;
use super::{json_patch, merge_patch};
use crate::files::TreePath;
use crate::install::{
    NOUN, Release, is_install, lookalike, mentions_install, mistaken_kind, names_install_kind,
};
use crate::kube::template::is_on;
use crate::render::workspace::embedded_documents;
use crate::render::{Unchecked, UncheckedKind, Workspace};
use crate::yaml::{Dialect, Node};

pub fn apply(
    workspace: &Workspace,
    focus: BuildScope,
    patch: &PatchEntry,
    built: &mut Built,
) -> Result<(), Unchecked> {
    let concerns_install = match (&patch.file, patch.entry.get("patch")) {
        (Some(file), _) => workspace.concerns_install(file.file()?),
        (None, Some(inline)) => mentions_install(inline),
        (None, None) => {
            return Err(Unchecked::fails(
                &patch.entry,
                "a patch needs `path:` or `patch:`",
            ));
        }
    };
    note_on_releases(workspace, patch, &mut built.releases)?;
    if let Some(target) = patch.entry.get("target") {
        return apply_to_target(workspace, patch, target, concerns_install, built);
    }
    let documents = match documents(workspace, patch, Dialect::Kustomize) {
        Ok(documents) => documents,
        // A patch that cannot be read at all may be for anything.
        Err(unchecked) if concerns_install || unchecked.kind == UncheckedKind::Unreadable => {
            return Err(unchecked);
        }
        Err(_) => Vec::new(),
    };
    for document in &documents {
        apply_by_name(focus, patch, document, built)?;
    }
    Ok(())
}

/// Gives the patch to each release, unless it is for a kind that the model of a chart lacks.
pub fn note_on_releases(
    workspace: &Workspace,
    patch: &PatchEntry,
    releases: &mut [(Release, TreePath)],
) -> Result<(), Unchecked> {
    const MODELLED: [&str; 5] = [
        "Deployment",
        "DaemonSet",
        "HorizontalPodAutoscaler",
        "PodDisruptionBudget",
        "Service",
    ];
    if releases.is_empty() {
        return Ok(());
    }
    let target = patch.entry.get("target");
    for document in documents(workspace, patch, Dialect::Kustomize)? {
        let kind = target
            .unwrap_or(&document)
            .str_at("kind")
            .unwrap_or_default();
        if MODELLED.contains(&kind) || !kind.chars().all(char::is_alphanumeric) || kind.is_empty() {
            let origin = document.origin.clone();
            let entry = Node::map([
                ("target", target.cloned().unwrap_or_default()),
                ("patch", document),
            ])
            .with_origin(origin);
            for (release, _) in releases.iter_mut() {
                release.patches.push(entry.clone());
            }
        }
    }
    Ok(())
}

/// Applies such a patch to an object of the model, if it is meant for it. The model has only a part of each object, so
/// an operation that finds nothing there is skipped. Returns `None` if it is for another object.
pub fn patch_modelled(object: &mut Node, entry: &Node) -> Option<()> {
    let (document, resource) = (
        entry.get("patch")?,
        Resource::new(object.clone(), &TreePath::default()),
    );
    let is_meant = match entry.get("target") {
        Some(target) => Selector::new(target).ok()?.matches(&resource),
        None => ["kind", "metadata.name"]
            .iter()
            .all(|path| object.at(path) == document.at(path)),
    };
    if !is_meant {
        return None;
    } else if document.str_at("$patch") == Some("delete") {
        *object = Node::default();
    } else if document.is_map() {
        let _ = merge_patch::apply(object, document, false);
    }
    for operation in document.items() {
        let _ = json_patch::apply(object, &Node::list([operation.clone()]));
    }
    Some(())
}

fn apply_to_target(
    workspace: &Workspace,
    patch: &PatchEntry,
    target: &Node,
    concerns_install: bool,
    built: &mut Built,
) -> Result<(), Unchecked> {
    if let Some(kind) = mistaken_kind(target) {
        built.note_mistaken_kind(&kind.origin);
        return Ok(());
    }
    let selector = Selector::new(target).map_err(|cause| Unchecked::fails(target, cause))?;
    let chosen = built.select(|resource| selector.matches(resource));
    if chosen.is_empty() {
        let kind = target.str_at("kind").unwrap_or_default();
        if names_install_kind(kind) || (concerns_install && kind.is_empty()) {
            built.note_unseen();
        }
        return Ok(());
    }
    let mut all = documents(workspace, patch, Dialect::Kustomize)?;
    // A JSON patch goes through another parser, in which `yes` is true.
    if all.iter().any(Node::is_list) {
        all = documents(workspace, patch, Dialect::Kubectl)?;
    }
    let [document] = &all[..] else {
        return Err(Unchecked::fails(
            target,
            "a patch with a target takes exactly one document",
        ));
    };
    // From the end, since a patch may delete its object.
    for index in chosen.into_iter().rev() {
        change(built, index, patch, document)?;
    }
    Ok(())
}

/// Without a target, a merge patch is for the one object of its own kind and name.
fn apply_by_name(
    focus: BuildScope,
    patch: &PatchEntry,
    document: &Node,
    built: &mut Built,
) -> Result<(), Unchecked> {
    if document.is_list() {
        return Err(Unchecked::fails(
            &patch.entry,
            "a JSON patch needs a target",
        ));
    }
    let Some(kind) = document.get("kind") else {
        return Ok(());
    };
    if !focus.keeps(document) {
        if matches!(focus.filter, BuildFilter::Installs) {
            for lookalike in lookalike::in_object(document) {
                built.note(lookalike.into());
            }
        }
        if mistaken_kind(document).is_some() {
            built.note_mistaken_kind(&kind.origin);
        }
        return Ok(());
    }
    let place = Resource::place(document);
    let meant = built.select(|resource| {
        ["apiVersion", "kind"]
            .iter()
            .all(|key| resource.object.get(key) == document.get(key))
            && (Resource::place(&resource.object) == place || resource.former.contains(&place))
    });
    match meant[..] {
        [index] => return change(built, index, patch, document),
        // Most other objects were never loaded.
        _ if !is_install(document) => {}
        [] if built.unseen.is_some() => built.note_unseen(),
        _ => {
            let how_many = if meant.is_empty() {
                "no"
            } else {
                "more than one"
            };
            let cause =
                format!("the patch matches {how_many} {NOUN} by `apiVersion`, namespace and name");
            return Err(Unchecked::fails(kind, cause));
        }
    }
    Ok(())
}

fn change(
    built: &mut Built,
    index: usize,
    patch: &PatchEntry,
    document: &Node,
) -> Result<(), Unchecked> {
    let resource = &mut built.resources[index];
    let may_rename = is_on(&patch.entry, "options.allowNameChange");
    if document.is_list() || may_rename {
        resource.remember_place();
    }
    if document.is_list() {
        resource.has_json_patch = true;
        json_patch::apply(&mut resource.object, document)?;
        merge_patch::settle_empty_values(&mut resource.object);
    } else if document.text_at("metadata.name").is_none() {
        return Err(Unchecked::fails(
            document,
            "a merge patch needs `metadata.name`",
        ));
    } else if document.str_at("$patch") == Some("delete") {
        built.resources.remove(index);
        return Ok(());
    } else {
        merge_patch::apply(&mut resource.object, document, may_rename)?;
    }
    quote_annotations(&mut resource.object);
    Ok(())
}

fn documents(
    workspace: &Workspace,
    patch: &PatchEntry,
    dialect: Dialect,
) -> Result<Vec<Node>, Unchecked> {
    match (&patch.file, patch.entry.get("patch")) {
        (Some(file), _) => workspace.documents(file.file()?, dialect),
        (None, Some(inline)) => embedded_documents(inline, dialect),
        (None, None) => Ok(Vec::new()),
    }
}
