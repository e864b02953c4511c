//! Files and `--set` flags that istioctl merges into one IstioOperator.

mod merge;
mod set;

use super::rendered::{Rendered, RenderedIop};
use super::unchecked::{Unchecked, start_of};
use super::workspace::Workspace;
use crate::files::TreePath;
use crate::kube::object::{OPERATOR_KIND, deployed, is_operator};
use crate::render::rendered::to_iop;
use crate::yaml::{Dialect, Node, Origin};

/// An item of `layers` in the config.
pub struct Layers {
    /// Later ones win.
    pub files: Vec<TreePath>,
    /// Each as `path=value`.
    pub set: Vec<String>,
    /// The config that lists them.
    pub config: TreePath,
}

/// 1.24 gave istioctl new code to merge with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Engine {
    Old,
    New,
}

/// Which version the mesh has is not known yet, so the result is made both ways.
pub fn render(
    workspace: &Workspace,
    layers: &Layers,
    rendered: &mut Rendered,
) -> Result<(), Unchecked> {
    // An old side may lack a file that the change adds.
    let files: Vec<&TreePath> = layers
        .files
        .iter()
        .filter(|file| workspace.files.tree().entry(file).is_some())
        .collect();
    let mut documents = Vec::new();
    for file in &files {
        documents.extend(only_document(workspace, file)?);
    }
    let (Some(first), Some(&file)) = (documents.first(), files.first()) else {
        return Ok(());
    };
    let merged = |engine| {
        let mut result = first.clone();
        for document in &documents[1..] {
            merge::over(&mut result, document, "", engine);
        }
        if result.get("kind").is_none() {
            *result.slot("kind") = Node::from(OPERATOR_KIND).with_origin(first.origin.derived());
        }
        for flag in &layers.set {
            set::apply(
                result.slot("spec"),
                flag,
                &place_of(workspace, layers, flag),
                engine,
            )?;
        }
        Ok(to_iop(result))
    };
    rendered.iops.push(RenderedIop {
        document: merged(Engine::Old)?,
        from_1_24: Some(merged(Engine::New)?),
        file: file.clone(),
    });
    Ok(())
}

/// `None` for an empty file.
fn only_document(workspace: &Workspace, file: &TreePath) -> Result<Option<Node>, Unchecked> {
    let documents = workspace.documents(&workspace.files.real_path(file), Dialect::Kubectl)?;
    let mut objects = deployed(documents).filter(|object| !object.is_null());
    let first = objects.next();
    if let Some(second) = objects.next() {
        return Err(Unchecked::fails(
            &second,
            "a file that istioctl merges holds one IstioOperator, and nothing else",
        ));
    }
    match first {
        Some(object)
            if !object.is_map() || (object.get("kind").is_some() && !is_operator(&object)) =>
        {
            Err(Unchecked::fails(
                &object,
                "`layers` in the config lists this file, and it is no IstioOperator",
            ))
        }
        first => Ok(first),
    }
}

fn place_of(workspace: &Workspace, layers: &Layers, flag: &str) -> Origin {
    let config = workspace.files.source(&layers.config).ok();
    let span = config.and_then(|config| {
        config
            .text()
            .find(flag)
            .map(|start| config.span(start..start + flag.len()))
    });
    Origin::rendered(span.unwrap_or_else(|| start_of(&layers.config)))
}
