//! Flags and the config file, settled once.

mod file;
mod reader;
mod settled;

pub use file::{ConfigFile, FailOn};
pub use settled::Config;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::analysis::{Cluster, Settings};
use crate::error::{Error, Result};
use crate::files::{CONFIG_NAME, Globs, Places, Selection, TreePath, relative_path};
use crate::istio::MeshVersion;
use crate::render::{ChartUse, Layers, Listed, ListedRelease, RenderCommand, RenderOptions};
use reader::FileReader;
use settled::Resolve;

const DEFAULT_MAX_SNAPSHOT_AGE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// The command line's part of the config.
#[derive(Default)]
pub struct Flags {
    pub cluster: Cluster,
    /// The names of the clusters to judge.
    pub chosen: Vec<String>,
    pub exclude: Vec<String>,
    pub run_helm: bool,
    pub run_commands: bool,
    pub upgrade_to: Option<MeshVersion>,
}

/// A config file, and where it is.
pub struct FoundConfig {
    pub content: ConfigFile,
    /// Absolute.
    pub location: PathBuf,
    /// As errors name it.
    pub name: String,
}

impl Config {
    pub fn new(
        flags: Flags,
        file: Option<FoundConfig>,
        working_directory: &Path,
        resolve: Resolve,
    ) -> Result<Self> {
        let mut settings = Settings {
            max_snapshot_age: DEFAULT_MAX_SNAPSHOT_AGE,
            by_flags: flags.cluster,
            chosen: flags.chosen,
            ..Settings::default()
        };
        let excluded = Globs::new(working_directory, &flags.exclude)
            .map_err(|error| Error::about("--exclude", error))?;
        let mut config = Self {
            upgrade_to: flags.upgrade_to,
            run_helm: flags.run_helm,
            run_commands: flags.run_commands,
            excluded: vec![excluded],
            ..Self::default()
        };
        if let Some(FoundConfig {
            content,
            location,
            name,
        }) = file
        {
            let folder = location.parent().unwrap_or(&location);
            let reader = FileReader {
                name,
                folder,
                resolve,
            };
            reader.read_settings(&content, &mut settings)?;
            reader.read_paths(&content, &mut config)?;
            config.commands = reader.read_commands(content.commands)?;
            config.fail_on = content.fail_on;
            settings.config = Some(location);
        }

        Ok(Self {
            settings: Arc::new(settings),
            ..config
        })
    }

    /// That of the config file, if there is one.
    pub fn folder(&self) -> Option<&Path> {
        self.settings.config.as_ref()?.parent()
    }

    /// What a scan of the tree at `places` leaves out. No snapshot that is named anywhere is a manifest.
    pub fn selection(&self, places: &Places) -> Selection {
        let snapshots = self.settings.snapshot_files();
        Selection {
            places: places.clone(),
            excluded: self.excluded.clone(),
            snapshots: snapshots.filter_map(|file| places.in_tree(file)).collect(),
            ..Selection::default()
        }
    }

    /// With the roots and charts that lie in the tree at `places`.
    pub fn render_options(&self, places: &Places, resolve: Resolve) -> RenderOptions {
        let (config, mut commands) = (self.path_in(places), Vec::new());
        for (command, inputs) in &self.commands {
            commands.push(Arc::new(RenderCommand {
                name: command.name.clone(),
                config: config.clone(),
                inputs: inputs.clone(),
                run: command.run.clone(),
            }));
        }
        let reader = |location: &PathBuf| {
            let (location, places) = (location.clone(), places.clone());
            let read = move |bytes| {
                let found = FoundConfig {
                    content: ConfigFile::parse("", bytes).ok()?,
                    location: location.clone(),
                    name: String::new(),
                };
                Some(
                    Self::new(Flags::default(), Some(found), &places.tree, resolve)
                        .ok()?
                        .listed(&places),
                )
            };
            (config, Box::new(read) as _)
        };
        RenderOptions {
            run_helm: self.run_helm,
            run_commands: self.run_commands,
            roots: self
                .roots
                .iter()
                .filter_map(|root| places.in_tree(root))
                .collect(),
            commands,
            listed: self.listed(places),
            config: self
                .settings
                .config
                .as_ref()
                .filter(|file| places.in_tree(file).is_some())
                .map(reader),
            remote_urls: None,
        }
    }

    /// A config outside the tree has its commands run at the tree's top.
    fn path_in(&self, places: &Places) -> TreePath {
        let inside = self
            .settings
            .config
            .as_ref()
            .and_then(|location| places.in_tree(location));
        inside.unwrap_or_else(|| TreePath::new(CONFIG_NAME))
    }

    fn listed(&self, places: &Places) -> Listed {
        let mut charts = Vec::new();
        for (chart, values) in &self.charts {
            // A values file outside the tree keeps its `..`, and then fails to load by name.
            let values = values
                .iter()
                .map(|file| TreePath::new(&relative_path(&places.tree, file)))
                .collect();
            charts.extend(
                places
                    .in_tree(chart)
                    .map(|chart| ChartUse { chart, values }),
            );
        }
        let mut layers = Vec::new();
        for (files, set) in &self.layers {
            // All its files have to be in the tree, or it is another tree's root.
            if let Some(files) = files.iter().map(|file| places.in_tree(file)).collect() {
                layers.push(Arc::new(Layers {
                    files,
                    set: set.clone(),
                    config: self.path_in(places),
                }));
            }
        }
        let mut releases = Vec::new();
        for (entry, files) in &self.releases {
            if let Some(values) = files.iter().map(|file| places.in_tree(file)).collect() {
                releases.push(ListedRelease {
                    chart: entry.chart.clone(),
                    version: entry.version.clone(),
                    name: entry.name.clone().unwrap_or_else(|| entry.chart.clone()),
                    namespace: entry.namespace.clone(),
                    values,
                    set: entry.set.clone(),
                    config: self.path_in(places),
                });
            }
        }
        Listed {
            charts,
            layers,
            releases,
        }
    }

    /// Whether a command or a layer reads the file, or it is a snapshot, which nothing in the tree would tell.
    pub fn names_as_input(&self, places: &Places, path: &TreePath) -> bool {
        let mut named = self
            .layers
            .iter()
            .flat_map(|(files, _)| files)
            .chain(self.releases.iter().flat_map(|(_, files)| files))
            .chain(self.settings.snapshot_files());
        let location = places.on_disk(path);
        self.commands
            .iter()
            .any(|(_, inputs)| inputs.matches(places, path))
            || named.any(|file| *file == location)
    }
}
