//! What the user has chosen, as far as it bears on findings.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::files::{Globs, Places, TreePath};
use crate::finding::{Finding, Severity};
use crate::plan::StatedVersion;
use crate::policy::Policy;
use crate::rules::Rule;

/// What can differ from one cluster to the next.
#[derive(Clone, Default)]
pub struct Cluster {
    pub name: Option<String>,
    /// kubectl's.
    pub context: Option<String>,
    pub policy: Option<&'static Policy>,
    pub version: Option<StatedVersion>,
    /// The files of its snapshot, by absolute path.
    pub live: Vec<PathBuf>,
}

/// The settings of each cluster, and the level of each rule.
#[derive(Default)]
pub struct Settings {
    /// What the top of the config says of every root.
    pub for_all: Cluster,
    /// They beat that, and later ones beat earlier ones.
    pub overrides: Vec<Cluster>,
    /// With a group for each of them.
    pub override_paths: Globs,
    /// What the flags say, which beats all else.
    pub by_flags: Cluster,
    /// The clusters that `--cluster` names. With none, all are judged.
    pub chosen: Vec<String>,
    /// The config file, by absolute path, if there is one.
    pub config: Option<PathBuf>,
    /// The rules whose level is not their own; `None` turns one off.
    pub levels: HashMap<&'static str, Option<Severity>>,
    pub max_snapshot_age: Duration,
}

impl Settings {
    /// `anchors` are the paths that `overrides` are matched against.
    pub fn cluster(&self, places: &Places, anchors: &[TreePath]) -> Cluster {
        let matching = self.override_paths.matching(places, anchors);
        let mut cluster = self.for_all.clone();
        for layer in matching
            .into_iter()
            .map(|index| &self.overrides[index])
            .chain([&self.by_flags])
        {
            cluster.name = layer.name.clone().or(cluster.name);
            cluster.context = layer.context.clone().or(cluster.context);
            cluster.policy = layer.policy.or(cluster.policy);
            cluster.version = layer.version.or(cluster.version);
            if !layer.live.is_empty() {
                cluster.live.clone_from(&layer.live);
            }
        }
        cluster
    }

    /// The files of every snapshot that is named anywhere.
    pub fn snapshot_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.overrides
            .iter()
            .chain([&self.for_all, &self.by_flags])
            .flat_map(|cluster| &cluster.live)
    }

    pub(super) fn is_off(&self, rule: &Rule) -> bool {
        self.levels.get(rule.id) == Some(&None)
    }

    /// A level that the user chose holds for every finding of the rule.
    pub(super) fn severity(&self, rule: &Rule, finding: &Finding) -> Severity {
        match self.levels.get(rule.id) {
            Some(&Some(chosen)) => chosen,
            _ if finding.is_doubtful => Severity::Warning,
            _ if finding.is_grave => Severity::Error,
            _ => rule.level,
        }
    }
}
