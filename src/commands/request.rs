//! What was asked for: the paths, the mode and the config.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::analysis::{Services, Task};
use crate::config::{Config, ConfigFile, Flags, FoundConfig};
use crate::error::{Error, Result};
use crate::files::{CONFIG_NAME, Progress, relative_path};
use crate::host::{
    Environment, LocalPrograms, PathKind, SnapshotFiles, absolute, kind_of, read_file,
};
use crate::live::snapshot::Snapshots;
use crate::rules::Mode;

/// What the new side is compared with. This is the run's mode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Baseline {
    /// No flag: everything is reported, and uncommitted edits are judged too.
    Audit,
    Staged,
    Revision {
        base: String,
        head: Option<String>,
    },
    /// Each commit after `when`, against the one before it.
    Since {
        when: String,
        head: Option<String>,
    },
    /// An older copy of the one path.
    Copy(PathBuf),
    Hook,
}

impl Baseline {
    /// Whether the new side is the working tree.
    pub fn reads_disk(&self) -> bool {
        !matches!(
            self,
            Self::Staged | Self::Revision { head: Some(_), .. } | Self::Since { .. }
        )
    }
    pub fn mode(&self) -> Mode {
        if matches!(self, Self::Audit | Self::Since { .. }) {
            Mode::Audit
        } else {
            Mode::Change
        }
    }
}

/// The paths, baseline and config of one run.
pub struct Request {
    pub environment: Environment,
    pub paths: Vec<PathBuf>,
    pub baseline: Baseline,
    pub config: Config,
    pub services: Services,
    /// Whether to say what became of each changed file.
    pub is_verbose: bool,
    /// Whether to scan the tree even for a change that cannot concern an IstioOperator.
    pub needs_roots: bool,
    pub progress: Arc<Progress>,
}

impl Request {
    /// Without `config_file`, the nearest config at or above the working directory is used.
    pub fn new(
        environment: Environment,
        paths: Vec<PathBuf>,
        baseline: Baseline,
        flags: Flags,
        config_file: Option<&Path>,
    ) -> Result<Self> {
        let here = &environment.working_directory;
        let live = flags.cluster.live.clone();
        let config = Config::new(
            flags,
            find_config(&environment, config_file)?,
            here,
            absolute,
        )?;
        let snapshots = Arc::new(SnapshotFiles::new(
            here.clone(),
            environment.unsaved.clone(),
            match baseline {
                _ if paths.is_empty() => vec![here.clone()],
                Baseline::Hook => vec![here.clone()],
                _ => paths.iter().map(|path| absolute(here, path)).collect(),
            },
            config.settings.snapshot_files().cloned().collect(),
        ));
        // What `--live` names is read at once. The config's snapshots are read when a root needs them,
        // so that other commits do not pay for them.
        if !live.is_empty() {
            snapshots.get(&live)?;
        }
        let services = Services {
            programs: Arc::new(LocalPrograms),
            snapshots,
            now: environment.now,
        };
        Ok(Self {
            environment,
            paths,
            baseline,
            config,
            services,
            is_verbose: false,
            needs_roots: false,
            progress: Arc::default(),
        })
    }

    pub fn task(&self) -> Task {
        match (self.config.upgrade_to, self.baseline.mode()) {
            (Some(version), _) => Task::Upgrade(version),
            (None, Mode::Audit) => Task::Audit,
            (None, Mode::Change) => Task::Change,
        }
    }

    /// Whether the command line or the config names the file. `location` is absolute.
    pub fn names(&self, location: &Path) -> bool {
        let (here, settings) = (&self.environment.working_directory, &self.config.settings);
        let is_older_copy = matches!(&self.baseline, Baseline::Copy(older) if location.starts_with(absolute(here, older)));
        let mut paths = self.paths.iter().map(|path| absolute(here, path));
        let mut files = settings.snapshot_files().chain(&settings.config);
        is_older_copy || paths.any(|path| path == location) || files.any(|file| file == location)
    }
}

fn find_config(environment: &Environment, given: Option<&Path>) -> Result<Option<FoundConfig>> {
    let here = &environment.working_directory;
    let mut nearest = here.ancestors().map(|folder| folder.join(CONFIG_NAME));
    let location = given.map(|path| absolute(here, path));
    let Some(location) =
        location.or_else(|| nearest.find(|path| matches!(kind_of(path), Ok(PathKind::File))))
    else {
        return Ok(None);
    };
    let name = relative_path(here, &location);
    let bytes = match environment.unsaved.get(&location) {
        Some(text) => text.to_vec(),
        None => read_file(&location).map_err(|error| Error::about(&name, error))?,
    };
    Ok(Some(FoundConfig {
        content: ConfigFile::parse(&name, bytes)?,
        location,
        name,
    }))
}
