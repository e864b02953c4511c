//! Which tree each path belongs to. A path brings in every root that reads it, so the tree is often larger.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::request::{Baseline, Request};
use crate::error::{Error, Result};
use crate::files::{Content, IsIgnored, Layer, Places, Tree, TreePath, relative_path};
use crate::host::{
    Disk, Environment, PathKind, Repository, STDIN_NAME, absolute, file_content, kind_of,
    read_stream, work_tree_around,
};
use crate::prefilter::Prefilter;

/// The repository or folder that some of the paths lie in.
pub struct Project {
    pub places: Places,
    /// Only for a tree that is a whole repository.
    pub repository: Option<Arc<Repository>>,
    /// The paths that were asked about.
    pub scope: BTreeSet<TreePath>,
    pub extent: Extent,
}

/// How much of a project's folder is read.
pub enum Extent {
    Whole,
    /// Only the files directly in the top folder: around a lone file, that may be any folder at all.
    Shallow,
    /// One file, named by the scope.
    Single(Content),
}

impl Project {
    /// One for each repository or folder that the paths lie in.
    pub fn all(request: &Request) -> Result<Vec<Self>> {
        if request.paths.is_empty() {
            return Ok(vec![Self::of(request, Path::new("."))?]);
        }
        let mut projects: Vec<Self> = Vec::new();
        for path in &request.paths {
            let project = Self::of(request, path)?;
            match projects
                .iter_mut()
                .find(|known| known.is_same_tree(&project))
            {
                Some(known) => known.scope.extend(project.scope),
                None => projects.push(project),
            }
        }
        Ok(projects)
    }

    fn is_same_tree(&self, other: &Self) -> bool {
        self.places.tree == other.places.tree
            && matches!(
                (&self.extent, &other.extent),
                (Extent::Whole, Extent::Whole) | (Extent::Shallow, Extent::Shallow)
            )
    }

    pub fn of(request: &Request, given: &Path) -> Result<Self> {
        let here = &request.environment.working_directory;
        let path = absolute(here, given);
        let needs_git = !matches!(request.baseline, Baseline::Audit | Baseline::Copy(_));
        let kind = match kind_of(&path) {
            _ if given == Path::new("-") => PathKind::Stream,
            Ok(kind) => kind,
            Err(error) if request.baseline.reads_disk() => {
                return Err(Error::about(given.display(), error));
            }
            // The index or a revision may have a path that the disk lacks.
            Err(_) => PathKind::File,
        };
        let (folder, is_folder) = match kind {
            PathKind::Stream if needs_git => {
                return Err(Error::new("standard input has no history in git")
                    .help("compare it with --base-dir OLD_FILE"));
            }
            PathKind::Stream => {
                let is_stdin = given == Path::new("-");
                let name = if is_stdin { STDIN_NAME.as_ref() } else { given };
                let extent = Extent::Single(stream_content(given)?);
                return Ok(Self::new(here, here, &here.join(name), extent));
            }
            PathKind::Folder => (path.as_path(), true),
            PathKind::File => (path.parent().unwrap_or(&path), false),
        };
        if let Baseline::Copy(_) = request.baseline {
            let extent = if is_folder {
                Extent::Whole
            } else {
                Extent::Single(file_content(&path))
            };
            return Ok(Self::new(here, folder, &path, extent));
        }
        if let Some(repository) = Repository::around(folder, request.environment.prefilter) {
            let project = Self::new(here, repository.root(), &path, Extent::Whole);
            return Ok(Self {
                repository: Some(Arc::new(repository)),
                ..project
            });
        }
        if needs_git {
            let help = match request.baseline {
                Baseline::Since { .. } => "--since reads git's history, so run it in a clone",
                _ => "without git, compare two copies with --base-dir DIR",
            };
            return Err(Error::about(given.display(), "it is not in a git repository").help(help));
        }
        Ok(match top_without_git(request, &path) {
            Some(top) => Self::new(here, top, &path, Extent::Whole),
            None => Self::new(
                here,
                folder,
                &path,
                if is_folder {
                    Extent::Whole
                } else {
                    Extent::Shallow
                },
            ),
        })
    }

    fn new(here: &Path, top: &Path, asked: &Path, extent: Extent) -> Self {
        let repository = work_tree_around(top);
        let places = Places {
            working_directory: here.into(),
            tree: top.into(),
            repository,
        };
        Self {
            places,
            repository: None,
            scope: [TreePath::new(&relative_path(top, asked))].into(),
            extent,
        }
    }

    /// `None` outside a repository.
    pub fn is_ignored(&self, prefilter: Prefilter) -> Option<IsIgnored> {
        let around =
            || Repository::around(self.places.repository.as_ref()?, prefilter).map(Arc::new);
        let repository = self.repository.clone().or_else(around)?;
        let places = self.places.clone();
        Some(Arc::new(move |path| {
            repository.is_ignored(&TreePath::new(&places.in_repository(path)))
        }))
    }

    pub fn is_empty_stream(&self) -> bool {
        matches!(&self.extent, Extent::Single(Content::Bytes(bytes)) if bytes.trim_ascii().is_empty())
    }

    /// Its files as they are now, apart from git.
    pub fn tree_on_disk(&self) -> Arc<dyn Tree> {
        match &self.extent {
            Extent::Whole => Arc::new(Disk::new(self.places.tree.clone())),
            Extent::Shallow => Arc::new(Disk::shallow(self.places.tree.clone())),
            Extent::Single(content) => Arc::new(Layer::new(
                self.scope
                    .iter()
                    .map(|name| (name.clone(), Some(content.clone())))
                    .collect(),
                None,
            )),
        }
    }
}

/// The config's folder or the working directory stands in for the top of the repository.
fn top_without_git<'a>(request: &'a Request, path: &Path) -> Option<&'a Path> {
    let Environment {
        working_directory,
        home,
        ..
    } = &request.environment;
    let is_too_wide = |top: &Path| top.parent().is_none() || home.as_deref() == Some(top);
    let of_config = request
        .config
        .folder()
        .into_iter()
        .filter(|folder| working_directory.starts_with(folder));
    of_config
        .chain([working_directory.as_path()])
        .find(|top| path.starts_with(top) && !is_too_wide(top))
}

pub fn stream_content(path: &Path) -> Result<Content> {
    Ok(Content::Bytes(
        read_stream(path)
            .map_err(|error| Error::about(path.display(), error))?
            .into(),
    ))
}
