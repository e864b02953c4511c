//! A root that the config lists under `layers`: files and flags that merge into one install.

use super::listed::Layers;
use super::rendered::{Rendered, RenderedInstall};
use super::unchecked::{Unchecked, start_of};
use super::workspace::Workspace;
use crate::files::TreePath;
use crate::install::{NOUN, layers};
use crate::kube::object::deployed;
use crate::yaml::{Dialect, Node, Origin};

pub fn render(
    workspace: &Workspace,
    listed: &Layers,
    rendered: &mut Rendered,
) -> Result<(), Unchecked> {
    // An old side may lack a file that the change adds.
    let files: Vec<&TreePath> = listed
        .files
        .iter()
        .filter(|file| workspace.files.tree().entry(file).is_some())
        .collect();
    let mut documents = Vec::new();
    for file in &files {
        documents.extend(only_document(workspace, file)?);
    }
    let (Some((first, later)), Some(&file)) = (documents.split_first(), files.first()) else {
        return Ok(());
    };
    let flags: Vec<_> = listed
        .set
        .iter()
        .map(|flag| (flag.as_str(), origin_of(workspace, listed, flag)))
        .collect();
    match layers::merge(first, later, &flags) {
        Ok(document) => rendered.installs.push(RenderedInstall {
            document,
            file: file.clone(),
        }),
        Err(error) if error.is_refused => return Err(Unchecked::fails(&error.value, error.cause)),
        Err(error) => return Err(Unchecked::unapplied(&error.value, error.cause)),
    }
    Ok(())
}

/// `None` for an empty file.
fn only_document(workspace: &Workspace, file: &TreePath) -> Result<Option<Node>, Unchecked> {
    let documents = workspace.documents(&workspace.files.real_path(file), Dialect::Kubectl)?;
    let mut objects = deployed(documents).filter(|object| !object.is_null());
    match (objects.next(), objects.next()) {
        (_, Some(second)) => Err(Unchecked::fails(
            &second,
            format!("a file under `layers` must hold one {NOUN}, and nothing else"),
        )),
        (Some(object), _) if !layers::is_layer(&object) => Err(Unchecked::fails(
            &object,
            format!("`layers` in the config lists this file, but it is not an {NOUN}"),
        )),
        (first, _) => Ok(first),
    }
}

fn origin_of(workspace: &Workspace, listed: &Layers, flag: &str) -> Origin {
    let config = workspace.files.source(&listed.config).ok();
    let span = config.and_then(|config| {
        config
            .text()
            .find(flag)
            .map(|start| config.span(start..start + flag.len()))
    });
    Origin::rendered(span.unwrap_or_else(|| start_of(&listed.config)))
}
