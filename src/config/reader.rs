//! Checks a config file's values. Its errors name the file and the key.

use std::fmt;
use std::path::{Path, PathBuf};

use super::file::{CommandEntry, ConfigFile, Paths, RuleLevel};
use super::settled::{Config, RequiredFile, Resolve};
use crate::analysis::{Cluster, Settings};
use crate::error::{Error, Result};
use crate::files::{CHART_NAME, Globs, KUSTOMIZATION_NAMES};
use crate::finding::Severity;
use crate::install::{CHARTS, istio_chart};
use crate::plan::StatedVersion;
use crate::policy::Policy;
use crate::rules::Rule;
use crate::yaml::Node;

/// Checks a config file, and resolves its paths.
pub struct FileReader<'a> {
    pub name: String,
    pub folder: &'a Path,
    pub resolve: Resolve,
}

impl FileReader<'_> {
    pub fn read_settings(&self, file: &ConfigFile, settings: &mut Settings) -> Result<()> {
        settings.for_all = self.cluster(&file.policy, &file.mesh_version, &file.live)?;
        let paths = file.overrides.iter().map(|entry| &entry.paths[..]);
        settings.override_paths =
            Globs::of_groups(self.folder, paths).map_err(|error| self.error("overrides", error))?;
        for entry in &file.overrides {
            let cluster = Cluster {
                name: entry.cluster.clone(),
                context: entry.context.clone(),
                ..self.cluster(&entry.policy, &entry.mesh_version, &entry.live)?
            };
            settings.overrides.push(cluster);
        }
        for (id, level) in &file.rules {
            let severity = match level {
                RuleLevel::Off => None,
                RuleLevel::Warning => Some(Severity::Warning),
                RuleLevel::Error => Some(Severity::Error),
            };
            settings.levels.insert(
                Rule::named(id)
                    .map_err(|cause| self.error("rules", cause))?
                    .id,
                severity,
            );
        }
        if let Some(text) = &file.max_snapshot_age {
            settings.max_snapshot_age = humantime::parse_duration(text).map_err(|error| {
                self.error(
                    "max-snapshot-age",
                    format!("`{text}` is not a duration such as 7d: {error}"),
                )
            })?;
        }
        Ok(())
    }

    pub fn read_commands(&self, commands: Vec<CommandEntry>) -> Result<Vec<(CommandEntry, Globs)>> {
        let mut read: Vec<(CommandEntry, Globs)> = Vec::new();
        for command in commands {
            let name = &command.name;
            if name.is_empty() || command.run.is_empty() || command.inputs.is_empty() {
                return Err(self.error(
                    "commands",
                    format!("`{name}` needs a `name`, `inputs` and `run`, none of them empty"),
                ));
            } else if read.iter().any(|(other, _)| other.name == *name) {
                return Err(self.error("commands", format!("the name `{name}` is used twice")));
            }
            let inputs = self.globs("commands", &command.inputs)?;
            read.push((command, inputs));
        }
        Ok(read)
    }

    pub fn read_paths(&self, file: &ConfigFile, config: &mut Config) -> Result<()> {
        config.excluded.push(self.globs("exclude", &file.exclude)?);
        for root in &file.roots {
            config
                .required
                .push(self.require("roots", root, &KUSTOMIZATION_NAMES));
            config.roots.push(self.path(root));
        }
        for entry in &file.layers {
            if entry.files.is_empty() {
                return Err(self.error("layers", "an item needs at least one of `files`"));
            }
            let files = self.files_and_flags("layers", &entry.files, &entry.set, config)?;
            config.layers.push((files, entry.set.clone()));
        }
        for entry in &file.releases {
            let version = entry.version.as_deref().map(Node::from);
            if !CHARTS.contains(&entry.chart.as_str()) {
                return Err(self.error(
                    "releases",
                    format!("`{}` is not one of {}", entry.chart, CHARTS.join(", ")),
                ));
            } else if istio_chart(&entry.chart, version.as_ref(), || "istio".into()).is_none() {
                return Err(self.error(
                    "releases",
                    format!(
                        "`{}` has no such version: Istio's charts start at 1.12",
                        entry.chart
                    ),
                ));
            }
            let files = self.files_and_flags("releases", &entry.values, &entry.set, config)?;
            config.releases.push((entry.clone(), files));
        }
        for entry in &file.helm {
            config
                .required
                .push(self.require("helm", &entry.chart, &[CHART_NAME]));
            config.charts.push((
                self.path(&entry.chart),
                entry.values.iter().map(|path| self.path(path)).collect(),
            ));
        }
        Ok(())
    }

    /// Checks the flags, and gives the files, which are noted as required.
    fn files_and_flags(
        &self,
        key: &str,
        files: &[String],
        set: &[String],
        config: &mut Config,
    ) -> Result<Vec<PathBuf>> {
        if let Some(flag) = set.iter().find(|flag| !flag.contains('=')) {
            return Err(self.error(key, format!("`{flag}` is not of the form `path=value`")));
        }
        for path in files {
            let if_missing = self.error(key, format!("there is no file `{path}`"));
            config.required.push(RequiredFile {
                locations: vec![self.path(path)],
                if_missing,
            });
        }
        Ok(files.iter().map(|path| self.path(path)).collect())
    }

    fn cluster(
        &self,
        policy: &Option<String>,
        version: &Option<String>,
        live: &Option<Paths>,
    ) -> Result<Cluster> {
        let live = match live {
            Some(Paths::One(path)) => std::slice::from_ref(path),
            Some(Paths::Several(paths)) => paths,
            None => &[],
        };
        Ok(Cluster {
            policy: policy
                .as_deref()
                .map(Policy::named)
                .transpose()
                .map_err(|cause| self.error("policy", cause))?,
            version: version
                .as_deref()
                .map(str::parse)
                .transpose()
                .map_err(|cause| self.error("mesh-version", cause))?
                .map(StatedVersion::by_config),
            live: live.iter().map(|path| self.path(path)).collect(),
            ..Cluster::default()
        })
    }

    fn require(&self, key: &str, folder: &str, names: &[&str]) -> RequiredFile {
        RequiredFile {
            locations: names
                .iter()
                .map(|name| self.path(folder).join(name))
                .collect(),
            if_missing: self.error(
                key,
                format!("`{folder}` has no {}", names.first().unwrap_or(&"")),
            ),
        }
    }

    fn globs(&self, key: &str, patterns: &[String]) -> Result<Globs> {
        Globs::new(self.folder, patterns).map_err(|error| self.error(key, error))
    }

    fn path(&self, path: &str) -> PathBuf {
        (self.resolve)(self.folder, Path::new(path))
    }

    fn error(&self, key: &str, cause: impl fmt::Display) -> Error {
        Error::about(&self.name, format!("{key}: {cause}"))
    }
}
