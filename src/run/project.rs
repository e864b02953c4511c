//! Which tree each path belongs to. A path brings in every root that reads it, so the tree is often larger.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Baseline, Request};
use crate::error::{Error, Result};
use crate::source::{Content, Repository, paths, read_file, read_within_limit};

const STDIN_NAME: &str = "<stdin>";

pub struct Project {
    /// The top of the tree: absolute, with no links in it.
    pub root: PathBuf,
    pub repository: Option<Repository>,
    /// The paths that were asked for, in the tree.
    pub scope: BTreeSet<String>,
    pub extent: Extent,
}

pub enum Extent {
    Whole,
    /// Only the files directly in `root`: around a lone file, that may be any folder at all.
    Shallow,
    /// One file, named by the scope.
    Single(Content),
}

impl Project {
    pub fn all(request: &Request) -> Result<Vec<Self>> {
        let mut projects: Vec<Self> = Vec::new();
        let here = [PathBuf::from(".")];
        // The hook's files all lie in the repository that it runs in, whether or not the disk has them.
        if matches!(request.baseline, Baseline::Hook(_)) {
            let mut project = Self::of(request, &here[0])?;
            let inside = paths::relative(&project.root, &request.cwd);
            let place = |path: &PathBuf| match path.to_str().and_then(|path| paths::join(&inside, path)) {
                Some(joined) => joined,
                None => paths::relative(&project.root, &paths::absolute(&request.cwd, path)),
            };
            project.scope = request.paths.iter().map(place).collect();
            return Ok(vec![project]);
        }
        for path in if request.paths.is_empty() { &here[..] } else { &request.paths } {
            let project = Self::of(request, path)?;
            let is_same = |known: &&mut Self| {
                known.root == project.root
                    && matches!(
                        (&known.extent, &project.extent),
                        (Extent::Whole, Extent::Whole) | (Extent::Shallow, Extent::Shallow)
                    )
            };
            match projects.iter_mut().find(is_same) {
                Some(known) => known.scope.extend(project.scope),
                None => projects.push(project),
            }
        }
        Ok(projects)
    }

    fn of(request: &Request, given: &Path) -> Result<Self> {
        let (cwd, path) = (&request.cwd, paths::absolute(&request.cwd, given));
        let project = |root: &Path, scope: String, extent| Self {
            root: root.into(),
            repository: None,
            scope: [scope].into(),
            extent,
        };
        let needs_git = !matches!(request.baseline, Baseline::None | Baseline::Copy(_));
        let parent = path.parent().unwrap_or(&path);
        if given == Path::new("-") || (path.exists() && !path.is_file() && !path.is_dir()) {
            if needs_git {
                return Err(
                    Error::new("a stream has no history in git").help("compare it with --base-dir OLD_FILE")
                );
            }
            let name = if given == Path::new("-") {
                STDIN_NAME.into()
            } else {
                paths::relative(cwd, &cwd.join(given))
            };
            return Ok(project(cwd, name, Extent::Single(stream(given)?)));
        }
        // The index or a revision may have a path that the disk lacks.
        let reads_disk =
            !matches!(request.baseline, Baseline::Staged | Baseline::Revision { head: Some(_), .. });
        if let Some(error) = path.metadata().err().filter(|_| reads_disk) {
            return Err(Error::about(given.display(), error));
        }
        let folder = if path.is_dir() { &path } else { parent };
        if let Baseline::Copy(_) = request.baseline {
            let extent =
                if path.is_dir() { Extent::Whole } else { Extent::Single(Content::OnDisk(path.clone())) };
            return Ok(project(folder, paths::relative(folder, &path), extent));
        }
        if let Some(repository) = Repository::around(folder) {
            let project =
                project(repository.root(), paths::relative(repository.root(), &path), Extent::Whole);
            return Ok(Self { repository: Some(repository), ..project });
        }
        if needs_git {
            return Err(Error::about(given.display(), "it is not in a git repository")
                .help("without git, compare two copies with --base-dir DIR"));
        }
        // Without git, the config's folder or the working directory stands in for the top of the repository.
        let is_too_wide = |top: &Path| top.parent().is_none() || std::env::home_dir().as_deref() == Some(top);
        let candidates = request.settings.folder.iter().filter(|folder| cwd.starts_with(folder)).chain([cwd]);
        Ok(match candidates.into_iter().find(|top| path.starts_with(top) && !is_too_wide(top)) {
            Some(top) => project(top, paths::relative(top, &path), Extent::Whole),
            None => project(
                folder,
                paths::relative(folder, &path),
                if path.is_dir() { Extent::Whole } else { Extent::Shallow },
            ),
        })
    }
}

/// Standard input, or a pipe such as `<(kustomize build)`.
pub fn stream(path: &Path) -> Result<Content> {
    let bytes =
        if path == Path::new("-") { read_within_limit(std::io::stdin().lock()) } else { read_file(path) };
    Ok(Content::Bytes(bytes.map_err(|error| Error::about(path.display(), error))?.into()))
}
