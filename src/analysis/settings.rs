//! What the user has chosen, as far as it bears on findings.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::files::{Globs, Places};
use crate::finding::Severity;
use crate::istio::MeshVersion;
use crate::plan::{Policy, StatedVersion};
use crate::render::Root;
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

#[derive(Default)]
pub struct Settings {
    /// Later ones win. One without globs is for every root.
    pub clusters: Vec<(Option<Globs>, Cluster)>,
    /// The config file, by absolute path, if there is one.
    pub config: Option<PathBuf>,
    /// The rules whose level is not their own; `None` turns one off.
    pub levels: HashMap<&'static str, Option<Severity>>,
    pub max_snapshot_age: Duration,
    /// Judge each IstioOperator against itself on this version, in place of all else.
    pub upgrade_to: Option<MeshVersion>,
}

impl Settings {
    pub(super) fn cluster(&self, places: &Places, root: &Root) -> Cluster {
        let (mut cluster, anchors) = (Cluster::default(), root.anchors());
        for (globs, layer) in &self.clusters {
            if globs
                .as_ref()
                .is_none_or(|globs| anchors.iter().any(|path| globs.matches(places, path)))
            {
                cluster.name = layer.name.clone().or(cluster.name);
                cluster.context = layer.context.clone().or(cluster.context);
                cluster.policy = layer.policy.or(cluster.policy);
                cluster.version = layer.version.or(cluster.version);
                if !layer.live.is_empty() {
                    cluster.live.clone_from(&layer.live);
                }
            }
        }
        cluster
    }

    /// The files of every snapshot that is named anywhere.
    pub fn snapshot_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.clusters.iter().flat_map(|(_, cluster)| &cluster.live)
    }

    /// `None` if the rule is off. A level that the user chose holds even for a doubtful finding.
    pub(super) fn severity(&self, rule: &Rule, is_doubtful: bool) -> Option<Severity> {
        match self.levels.get(rule.id) {
            Some(&chosen) => chosen,
            None if is_doubtful => Some(Severity::Warning),
            None => Some(rule.level),
        }
    }
}
