//! What an analysis owns, and what it is given from outside.

use std::sync::Arc;
use std::time::SystemTime;

use super::result::RootName;
use super::settings::{Cluster, Settings};
use super::side::Side;
use crate::files::{Places, Selection, Tree};
use crate::live::snapshot::Snapshots;
use crate::prefilter::{IndexedFiles, Prefilter};
use crate::render::kustomize::Kustomizer;
use crate::render::{Programs, RenderOptions, Root, RootKind, Workspace};

/// All that would take I/O.
#[derive(Clone)]
pub struct Services {
    pub programs: Arc<dyn Programs>,
    pub snapshots: Arc<dyn Snapshots>,
    pub now: SystemTime,
}

/// The settings and services with which the revisions of one repository are judged.
#[derive(Clone)]
pub struct Analysis {
    pub places: Places,
    pub settings: Arc<Settings>,
    pub options: Arc<RenderOptions>,
    pub prefilter: Prefilter,
    pub services: Services,
}

impl Analysis {
    /// Scans a tree, and finds its roots.
    pub fn open(&self, tree: Arc<dyn Tree>, selection: Selection) -> Side {
        let files = IndexedFiles::scan(tree, selection, self.prefilter);
        Side::new(Kustomizer::new(Workspace::new(
            files,
            Arc::clone(&self.options),
            Arc::clone(&self.services.programs),
        )))
    }

    /// The same side with the roots that `exclude` leaves out. They are not checked, but they are deployed.
    pub fn with_excluded(&self, side: &Arc<Side>) -> Arc<Side> {
        let files = side.files();
        if !files.selection().excludes_any() {
            return Arc::clone(side);
        }
        let selection = Selection {
            excluded: Vec::new(),
            ..files.selection().clone()
        };
        Arc::new(self.open(files.shared_tree(), selection))
    }

    pub fn root_name(&self, root: &Root) -> Option<RootName> {
        if root.kind == RootKind::Command {
            return Some(RootName {
                path: root.object_name(),
                object: String::new(),
            });
        }
        Some(RootName {
            path: self.places.shown(&root.path()?),
            object: root.object_name(),
        })
    }

    pub fn settings_of(&self, root: &Root) -> Cluster {
        self.settings.cluster(&self.places, root.anchors())
    }

    /// Its settings. Unless the config names it, it has the root's name.
    pub fn cluster_of(&self, root: &Root) -> Cluster {
        let mut cluster = self.settings_of(root);
        if cluster.name.is_none() {
            cluster.name = self.root_name(root).map(|name| name.to_string());
        }
        cluster
    }

    /// The cluster's name, or for a plain file with none its path.
    pub fn describe_cluster(&self, root: &Root) -> String {
        self.cluster_of(root)
            .name
            .unwrap_or_else(|| self.describe(root))
    }

    pub fn is_chosen(&self, root: &Root) -> bool {
        self.settings.chosen.is_empty()
            || self.settings.chosen.contains(&self.describe_cluster(root))
    }

    /// The root's name, or for a plain file its path.
    pub fn describe(&self, root: &Root) -> String {
        self.root_name(root)
            .map_or_else(|| self.places.shown(&root.id.file), |name| name.to_string())
    }
}
