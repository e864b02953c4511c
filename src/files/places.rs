//! Where a tree lies, so that its paths can be named from outside it.

use std::path::{Path, PathBuf};

use super::path::{TreePath, relative_path};

/// Where the tree, its repository and the working directory are, as absolute paths with no links.
#[derive(Clone, Default)]
pub struct Places {
    pub working_directory: PathBuf,
    pub tree: PathBuf,
    /// The top of the git work tree, if the tree lies in one.
    pub repository: Option<PathBuf>,
}

impl Places {
    /// From the working directory, as people want it.
    pub fn shown(&self, path: &TreePath) -> String {
        let shown = self.seen_from(&self.working_directory, path);
        if shown.is_empty() { ".".into() } else { shown }
    }

    /// From the top of the repository, as code hosts want it.
    pub fn in_repository(&self, path: &TreePath) -> String {
        match &self.repository {
            Some(top) => self.seen_from(top, path),
            None => self.shown(path),
        }
    }

    pub fn seen_from(&self, folder: &Path, path: &TreePath) -> String {
        if folder == self.tree {
            path.to_string()
        } else {
            relative_path(folder, &self.on_disk(path))
        }
    }

    pub fn on_disk(&self, path: &TreePath) -> PathBuf {
        self.tree.join(path.as_str())
    }

    /// `None` if the absolute `location` lies outside the tree.
    pub fn in_tree(&self, location: &Path) -> Option<TreePath> {
        TreePath::default().join(&relative_path(&self.tree, location))
    }
}
