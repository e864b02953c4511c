//! Flags and the config file, resolved once into settings.

mod file;
mod globs;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::finding::Severity;
use crate::istio::MeshVersion;
use crate::plan::Policy;
use crate::render::{self, ChartUse};
use crate::rules::Rule;
use crate::source::paths;
use file::{ConfigFile, Paths, RuleLevel};
use globs::Globs;

pub use file::FailOn;

const DEFAULT_MAX_SNAPSHOT_AGE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// What can differ from one cluster to the next.
#[derive(Clone, Default)]
pub struct Cluster {
    pub policy: Option<&'static Policy>,
    pub version: Option<MeshVersion>,
    /// Absolute.
    pub live: Vec<PathBuf>,
}

impl Cluster {
    fn or(self, fallback: &Self) -> Self {
        Self {
            policy: self.policy.or(fallback.policy),
            version: self.version.or(fallback.version),
            live: if self.live.is_empty() { fallback.live.clone() } else { self.live },
        }
    }
}

/// The command line's part of the settings.
pub struct Flags<'a> {
    pub config: Option<&'a Path>,
    pub cluster: Cluster,
    pub exclude: &'a [String],
    pub run_helm: bool,
}

pub struct Settings {
    /// The config's folder, if there is a config.
    pub folder: Option<PathBuf>,
    pub fail_on: Option<FailOn>,
    pub max_snapshot_age: Duration,
    pub flags: Cluster,
    pub run_helm: bool,
    /// The config's own, then each override.
    clusters: Vec<(Option<Globs>, Cluster)>,
    excludes: [Globs; 2],
    levels: HashMap<&'static str, RuleLevel>,
    roots: Vec<PathBuf>,
    charts: Vec<(PathBuf, Vec<PathBuf>)>,
}

impl Settings {
    pub fn resolve(flags: Flags, cwd: &Path) -> Result<Self> {
        let found = || cwd.ancestors().map(|folder| folder.join(file::NAME)).find(|path| path.is_file());
        let path = flags.config.map(|path| paths::absolute(cwd, path)).or_else(found);
        let shown = path.as_ref().map(|path| paths::relative(cwd, path)).unwrap_or_default();
        let file = path.as_ref().map(|path| ConfigFile::read(path, &shown)).transpose()?.unwrap_or_default();
        let folder = path.as_deref().and_then(Path::parent);
        let excluded = Globs::new(cwd, flags.exclude).map_err(|error| Error::about("--exclude", error))?;
        let resolver = Resolver { base: folder.unwrap_or(cwd) };
        let settings =
            resolver.settings(file, flags, excluded).map_err(|cause| Error::about(shown, cause))?;
        Ok(Self { folder: folder.map(Into::into), ..settings })
    }

    /// For the root with these paths in the tree at `root`. Flags beat overrides, and those the rest of the config.
    pub fn cluster(&self, root: &Path, anchors: &[&str]) -> Cluster {
        let applies = |globs: &Option<Globs>| {
            globs.as_ref().is_none_or(|globs| anchors.iter().any(|path| globs.matches(root, path)))
        };
        let layers = self.clusters.iter().rev().filter(|(globs, _)| applies(globs));
        layers.fold(self.flags.clone(), |cluster, (_, fallback)| cluster.or(fallback))
    }

    pub fn is_excluded(&self, root: &Path, path: &str) -> bool {
        self.excludes.iter().any(|globs| globs.matches(root, path))
    }

    /// Every snapshot that is named anywhere. None of them is a manifest.
    pub fn snapshots(&self) -> impl Iterator<Item = &PathBuf> {
        self.clusters.iter().flat_map(|(_, cluster)| &cluster.live).chain(&self.flags.live)
    }

    /// `None` if the rule is off. A level in the config holds even for a doubtful finding.
    pub fn severity(&self, rule: &Rule, is_doubtful: bool) -> Option<Severity> {
        match self.levels.get(rule.id) {
            Some(RuleLevel::Off) => None,
            Some(RuleLevel::Error) => Some(Severity::Error),
            None if !is_doubtful => Some(rule.level),
            _ => Some(Severity::Warning),
        }
    }

    /// The roots and charts that lie in the tree at `root`.
    pub fn render_options(&self, root: &Path) -> render::Options {
        let inside = |path: &PathBuf| path.starts_with(root).then(|| paths::relative(root, path));
        let chart = |(chart, values): &(PathBuf, Vec<PathBuf>)| {
            Some(ChartUse {
                chart: inside(chart)?,
                values: values.iter().map(|path| paths::relative(root, path)).collect(),
            })
        };
        render::Options {
            run_helm: self.run_helm,
            roots: self.roots.iter().filter_map(inside).collect(),
            charts: self.charts.iter().filter_map(chart).collect(),
        }
    }
}

/// Checks a config's values. Its errors name the key.
struct Resolver<'a> {
    base: &'a Path,
}

impl Resolver<'_> {
    fn settings(&self, file: ConfigFile, flags: Flags, excluded: Globs) -> Result<Settings, String> {
        let mut clusters = vec![(None, self.cluster(file.policy, file.mesh_version, file.live)?)];
        for entry in file.overrides {
            clusters.push((
                Some(self.globs("overrides", &entry.paths)?),
                self.cluster(entry.policy, entry.mesh_version, entry.live)?,
            ));
        }
        let level = |(id, level): (String, RuleLevel)| {
            Ok((Rule::named(&id).map_err(|cause| format!("rules: {cause}"))?.id, level))
        };
        let age = |text: String| {
            humantime::parse_duration(&text)
                .map_err(|error| format!("max-snapshot-age: `{text}` is no age such as 7d: {error}"))
        };
        let chart = |entry: &file::Chart| {
            Ok((
                self.folder_with("helm", &entry.chart, &[paths::CHART_NAME])?,
                entry.values.iter().map(|path| self.path(path)).collect(),
            ))
        };
        Ok(Settings {
            folder: None,
            fail_on: file.fail_on,
            max_snapshot_age: file.max_snapshot_age.map_or(Ok(DEFAULT_MAX_SNAPSHOT_AGE), age)?,
            flags: flags.cluster,
            run_helm: flags.run_helm,
            clusters,
            excludes: [excluded, self.globs("exclude", &file.exclude)?],
            levels: file.rules.into_iter().map(level).collect::<Result<_, String>>()?,
            roots: file
                .roots
                .iter()
                .map(|root| self.folder_with("roots", root, &paths::KUSTOMIZATION_NAMES))
                .collect::<Result<_, _>>()?,
            charts: file.helm.iter().map(chart).collect::<Result<_, String>>()?,
        })
    }

    fn cluster(
        &self,
        policy: Option<String>,
        version: Option<String>,
        live: Option<Paths>,
    ) -> Result<Cluster, String> {
        let live = match live {
            Some(Paths::One(path)) => vec![path],
            Some(Paths::Several(paths)) => paths,
            None => Vec::new(),
        };
        Ok(Cluster {
            policy: policy
                .map(|name| Policy::named(&name))
                .transpose()
                .map_err(|cause| format!("policy: {cause}"))?,
            version: version
                .map(|text| text.parse())
                .transpose()
                .map_err(|cause| format!("mesh-version: {cause}"))?,
            live: live.iter().map(|path| self.path(path)).collect(),
        })
    }

    fn globs(&self, key: &str, patterns: &[String]) -> Result<Globs, String> {
        Globs::new(self.base, patterns).map_err(|error| format!("{key}: {error}"))
    }

    fn path(&self, path: &str) -> PathBuf {
        paths::absolute(self.base, Path::new(path))
    }

    fn folder_with(&self, key: &str, path: &str, names: &[&str]) -> Result<PathBuf, String> {
        let folder = self.path(path);
        let has_one = names.iter().any(|name| folder.join(name).is_file());
        has_one
            .then_some(folder)
            .ok_or_else(|| format!("{key}: `{path}` has no {}", names.first().unwrap_or(&"")))
    }
}
