//! A path in a kustomization, and what it leads to.

use crate::files::{KUSTOMIZATION_NAMES, Located, ReadError, TreePath};
use crate::prefilter::IndexedFiles;
use crate::render::{Inputs, Unchecked, Use};
use crate::yaml::Node;

/// A path in a kustomization, with what it leads to.
#[derive(Clone)]
pub struct Reference {
    pub written: Node,
    pub target: ResolvedReference,
}

/// What such a path leads to.
#[derive(Clone)]
pub enum ResolvedReference {
    File(TreePath),
    /// A folder, as the path of its kustomization.
    Kustomization(TreePath),
    Remote,
    /// Holds what is wrong.
    Broken(String),
    /// It may well be there for the deployer, as a submodule is.
    Unreadable(ReadError),
}

impl ResolvedReference {
    pub fn is_found(&self) -> bool {
        matches!(self, Self::File(_) | Self::Kustomization(_))
    }
}

/// The kustomization in a folder, if it has one.
pub fn kustomization_in(
    files: &IndexedFiles,
    folder: &TreePath,
    inputs: &mut Inputs,
) -> Result<Option<TreePath>, String> {
    let mut found = None;
    for name in KUSTOMIZATION_NAMES {
        let path = folder.child(name);
        if let Ok(Located::File(_)) = inputs.locate(files, &path, Use::Sought)
            && found.replace(path).is_some()
        {
            return Err("it holds more than one kustomization".into());
        }
    }
    Ok(found)
}

impl Reference {
    /// A file that `written` leads to is recorded in `inputs`, as used `how`.
    pub fn new(
        files: &IndexedFiles,
        folder: &TreePath,
        written: &Node,
        inputs: &mut Inputs,
        how: Use,
    ) -> Self {
        let text = written.text().unwrap_or_default();
        let located = folder
            .join(&text)
            .ok_or(ReadError::Outside)
            .and_then(|path| inputs.locate(files, &path, how));
        let target = match located {
            _ if text.is_empty() => ResolvedReference::Broken("the path is empty".into()),
            Ok(Located::File(path)) => ResolvedReference::File(path),
            Ok(Located::Folder(path)) => match kustomization_in(files, &path, inputs) {
                Ok(Some(file)) => ResolvedReference::Kustomization(file),
                Ok(None) => ResolvedReference::Broken("it holds no kustomization".into()),
                Err(cause) => ResolvedReference::Broken(cause),
            },
            Err(ReadError::Missing) if is_remote(&text) => ResolvedReference::Remote,
            Err(ReadError::Missing) => ResolvedReference::Broken(ReadError::Missing.to_string()),
            Err(error) => ResolvedReference::Unreadable(error),
        };
        Self {
            written: written.clone(),
            target,
        }
    }

    pub fn file(&self) -> Result<&TreePath, Unchecked> {
        match &self.target {
            ResolvedReference::File(path) => Ok(path),
            _ => Err(self.unusable()),
        }
    }

    /// Why it does not lead to what its key needs.
    pub fn unusable(&self) -> Unchecked {
        let path = self.written.text().unwrap_or_default();
        let at = &self.written;
        let cause = match &self.target {
            ResolvedReference::Remote => {
                let cause = format!("`{path}` is remote, and nothing is fetched");
                return Unchecked::unapplied(at, cause);
            }
            ResolvedReference::Unreadable(error) => {
                return Unchecked::gave_up(at, format!("`{path}` cannot be loaded: {error}"));
            }
            ResolvedReference::Broken(cause) => format!("`{path}` cannot be loaded: {cause}"),
            ResolvedReference::File(_) => format!("`{path}` is not a folder"),
            ResolvedReference::Kustomization(_) => format!("`{path}` is not a file"),
        };
        Unchecked::fails(&self.written, cause)
    }
}

/// The usual forms of what `api/internal/git/repospec.go` takes.
fn is_remote(path: &str) -> bool {
    let host = path
        .split_once('/')
        .map(|(host, _)| host)
        .filter(|host| !host.starts_with('.'));
    path.contains("://")
        || path.starts_with("git@")
        || path.contains("?ref=")
        || host.is_some_and(|host| host.ends_with(".com") || host.ends_with(".org"))
}
