//! The config once the flags and the file have been read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::{self, FailOn};
use crate::analysis::Settings;
use crate::error::Error;
use crate::files::Globs;
use crate::istio::MeshVersion;

/// Makes a path absolute, given the folder that it starts at. That can take following links.
pub type Resolve = fn(&Path, &Path) -> PathBuf;

/// The flags and the config file together.
#[derive(Default)]
pub struct Config {
    pub fail_on: Option<FailOn>,
    pub upgrade_to: Option<MeshVersion>,
    pub settings: Arc<Settings>,
    /// The files that the config file names, or that the folders which it names must hold.
    pub required: Vec<RequiredFile>,
    pub(super) run_helm: bool,
    pub(super) run_commands: bool,
    /// Each with its inputs.
    pub(super) commands: Vec<(file::CommandEntry, Globs)>,
    pub(super) excluded: Vec<Globs>,
    pub(super) roots: Vec<PathBuf>,
    pub(super) charts: Vec<(PathBuf, Vec<PathBuf>)>,
    /// The files of each item of `layers`, and its `set`.
    pub(super) layers: Vec<(Vec<PathBuf>, Vec<String>)>,
    /// Each with its values files.
    pub(super) releases: Vec<(file::ReleaseEntry, Vec<PathBuf>)>,
}

/// A file that the config needs, with the error to give without it.
pub struct RequiredFile {
    /// Any one of them will do.
    pub locations: Vec<PathBuf>,
    pub if_missing: Error,
}
