//! The paths that a user names: files, folders, pipes and standard input.

use std::fs::File;
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::files::{ReadError, read_within_limit};

pub const STDIN_NAME: &str = "<stdin>";

/// What the disk has at a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PathKind {
    File,
    Folder,
    /// A pipe such as `<(kustomize build)`.
    Stream,
}

pub fn kind_of(path: &Path) -> io::Result<PathKind> {
    let metadata = path.metadata()?;
    Ok(if metadata.is_dir() {
        PathKind::Folder
    } else if metadata.is_file() {
        PathKind::File
    } else {
        PathKind::Stream
    })
}

/// An absolute path without links in its folders. The file itself may be a link, or missing.
pub fn absolute(base: &Path, path: &Path) -> PathBuf {
    let full = base.join(path);
    let real = match (full.parent(), full.components().next_back()) {
        (Some(folder), Some(Component::Normal(name))) if !full.is_dir() => {
            folder.canonicalize().map(|real| real.join(name))
        }
        _ => full.canonicalize(),
    };
    real.unwrap_or(full)
}

pub fn read_file(path: &Path) -> Result<Vec<u8>, ReadError> {
    read_within_limit(File::open(path)?)
}

/// [`read_file`], where `-` is standard input.
pub fn read_stream(path: &Path) -> Result<Vec<u8>, ReadError> {
    if path == Path::new("-") {
        read_within_limit(io::stdin().lock())
    } else {
        read_file(path)
    }
}

/// `None` if there is no such file.
pub fn last_written(path: &Path) -> Option<std::time::SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// [`absolute`], with the file's own link followed too.
pub fn real_location(base: &Path, path: &Path) -> PathBuf {
    let location = absolute(base, path);
    location.canonicalize().unwrap_or(location)
}
