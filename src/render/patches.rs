//! Finds the objects that one entry of `patches` is for, and applies it to them.

use super::gap::{Unchecked, span_of};
use super::kustomize::{Builder, Built, Focus, Resource, quote_annotations};
use super::recipe::{PatchEntry, Target};
use super::selector::Selector;
use super::{json_patch, merge_patch};
use crate::kube::object::{self, OPERATOR_KIND, istiod_kind};
use crate::kube::template::is_truthy;
use crate::source::Marks;
use crate::yaml::{Dialect, Node, parse_embedded};

/// Objects that carry patches or values of their own for what they deploy.
const DEPLOYERS: [&str; 4] = ["Kustomization", "HelmRelease", "Application", "ApplicationSet"];

pub fn apply(builder: &Builder, entry: &PatchEntry, built: &mut Built) -> Result<(), Unchecked> {
    let marks = match (entry.file.as_ref().map(|file| (file, &file.target)), &entry.inline) {
        (Some((_, Target::File(path))), _) => builder.workspace.files.marks(path),
        (Some((file, _)), _) => return Err(file.unusable("a file")),
        (None, Some(text)) => Marks::of(text.as_str().unwrap_or_default().as_bytes()),
        (None, None) => return Err(Unchecked::fails(&entry.entry, "a patch needs `path:` or `patch:`")),
    };
    match entry.entry.get("target") {
        Some(target) => apply_to_target(builder, entry, target, marks, built),
        None if marks.is_subject() || (marks.workload && matches!(builder.focus, Focus::Workloads(_))) => {
            documents(builder, entry, Dialect::Kustomize)?
                .iter()
                .try_for_each(|patch| apply_by_name(builder, entry, patch, built))
        }
        None => Ok(()),
    }
}

fn apply_to_target(
    builder: &Builder,
    entry: &PatchEntry,
    target: &Node,
    marks: Marks,
    built: &mut Built,
) -> Result<(), Unchecked> {
    if let Some(kind) = istiod_kind(target) {
        built.note_istiod(&kind.origin);
        return Ok(());
    }
    let selector = Selector::new(target).map_err(|cause| Unchecked::fails(target, cause))?;
    let chosen: Vec<usize> =
        (0..built.resources.len()).filter(|&index| selector.matches(&built.resources[index])).collect();
    if chosen.is_empty() {
        let kind = target.str_at("kind").unwrap_or_default();
        if kind.contains(OPERATOR_KIND) || (marks.operator && kind.is_empty()) {
            built.unseen.clone().into_iter().for_each(|gap| built.note(gap));
        } else if marks.operator && DEPLOYERS.contains(&kind) {
            built.note(passed_on(target, kind));
        }
        return Ok(());
    }
    let mut patches = documents(builder, entry, Dialect::Kustomize)?;
    if patches.iter().any(Node::is_list) {
        patches = documents(builder, entry, Dialect::Kubectl)?;
    }
    let [patch] = &patches[..] else {
        return Err(Unchecked::fails(target, "a patch with a target takes exactly one document"));
    };
    // From the end, since a patch may delete its object.
    chosen.into_iter().rev().try_for_each(|index| change(built, index, entry, patch))
}

/// Without a target, a merge patch is for the one object of its own kind and name.
fn apply_by_name(
    builder: &Builder,
    entry: &PatchEntry,
    patch: &Node,
    built: &mut Built,
) -> Result<(), Unchecked> {
    if patch.is_list() {
        return Err(Unchecked::fails(&entry.entry, "a JSON patch needs a target"));
    }
    let Some(kind) = patch.get("kind") else { return Ok(()) };
    if !builder.keeps(patch) {
        let name = kind.as_str().unwrap_or_default();
        let mentions_operator =
            patch.descendants().filter_map(Node::as_str).any(|text| text.contains(OPERATOR_KIND));
        if DEPLOYERS.contains(&name) && mentions_operator && patch.at("spec.healthChecks").is_none() {
            built.note(passed_on(kind, name));
        }
        istiod_kind(patch).into_iter().for_each(|kind| built.note_istiod(&kind.origin));
        return Ok(());
    }
    let place = Resource::place(patch);
    let is_meant = |resource: &Resource| {
        ["apiVersion", "kind"].iter().all(|key| resource.object.get(key) == patch.get(key))
            && (Resource::place(&resource.object) == place || resource.former.contains(&place))
    };
    let meant: Vec<usize> =
        (0..built.resources.len()).filter(|&index| is_meant(&built.resources[index])).collect();
    match (&meant[..], built.unseen.clone()) {
        (&[index], _) => return change(built, index, entry, patch),
        // Most workloads were never loaded.
        _ if !object::is_operator(patch) => {}
        ([], Some(gap)) => built.note(gap),
        _ => {
            let how_many = if meant.is_empty() { "no" } else { "more than one" };
            let cause =
                format!("the patch matches {how_many} IstioOperator by `apiVersion`, namespace and name");
            return Err(Unchecked::fails(kind, cause));
        }
    }
    Ok(())
}

fn passed_on(at: &Node, kind: &str) -> Unchecked {
    Unchecked::unapplied(
        at,
        format!(
            "this patch changes what a {kind} does to an IstioOperator, and such objects are read unpatched"
        ),
    )
}

fn change(built: &mut Built, index: usize, entry: &PatchEntry, patch: &Node) -> Result<(), Unchecked> {
    let Some(resource) = built.resources.get_mut(index) else { return Ok(()) };
    let may_rename = entry.entry.at("options.allowNameChange").is_some_and(is_truthy);
    if patch.is_list() || may_rename {
        resource.remember_place();
    }
    if patch.is_list() {
        json_patch::apply(&mut resource.object, patch)?;
        merge_patch::settle_empty_values(&mut resource.object);
    } else if patch.text_at("metadata.name").is_none() {
        return Err(Unchecked::fails(patch, "a merge patch needs `metadata.name`"));
    } else if patch.str_at("$patch") == Some("delete") {
        built.resources.remove(index);
        return Ok(());
    } else {
        merge_patch::apply(&mut resource.object, patch, may_rename)?;
    }
    quote_annotations(&mut resource.object);
    Ok(())
}

fn documents(builder: &Builder, entry: &PatchEntry, dialect: Dialect) -> Result<Vec<Node>, Unchecked> {
    match (entry.file.as_ref().map(|file| &file.target), &entry.inline) {
        (Some(Target::File(path)), _) => builder.workspace.documents(path, dialect),
        (_, Some(inline)) => embedded(inline, dialect),
        _ => Ok(Vec::new()),
    }
}

/// The documents in a string. Older Flux objects give a patch as YAML instead.
pub fn embedded(inline: &Node, dialect: Dialect) -> Result<Vec<Node>, Unchecked> {
    let Some(text) = inline.as_str() else { return Ok(vec![inline.clone()]) };
    parse_embedded(text, &inline.origin.span.clone().unwrap_or_else(|| span_of(inline)), dialect).map_err(
        |error| {
            Unchecked::new(
                super::UncheckedKind::Fails,
                error.span,
                format!("the inline YAML cannot be read: {}", error.cause),
            )
        },
    )
}
