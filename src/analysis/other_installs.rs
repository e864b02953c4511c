//! What the other roots of a side install. A release is often right or wrong only beside those.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::comparison::Comparison;
use super::side::Side;
use super::state::Analysis;
use crate::files::{Cache, TreePath};
use crate::install::Install;
use crate::istio::{Effect, Mesh, MeshVersion};
use crate::kube::WorkloadId;
use crate::render::{Root, RootId, RootKind};
use crate::rules::{ClusterMate, OtherInstalls};
use crate::yaml::Node;

/// Every install of one side. It is made when a rule first asks, which most runs never do.
#[derive(Default)]
pub struct SideInstalls {
    all: Vec<Entry>,
    by_cluster: HashMap<String, Vec<usize>>,
    /// By the files that their values are written in.
    by_file: HashMap<String, Vec<usize>>,
    istiods: Vec<usize>,
    /// By file, the settings there that some release uses.
    used: Cache<Arc<HashSet<SettingPlace>>, String>,
}

struct Entry {
    root: RootId,
    install: Install,
    version: Option<MeshVersion>,
    mesh: OnceLock<Mesh>,
}

/// An offset, and a key, since all the values in a program's output have one offset.
type SettingPlace = (usize, Option<String>);

fn place_of(setting: &Node) -> Option<(&str, SettingPlace)> {
    let span = setting.origin.span.as_ref()?;
    Some((
        span.path(),
        (
            span.range().start,
            setting.origin.key.last_key().map(String::from),
        ),
    ))
}

impl Entry {
    fn mesh(&self) -> &Mesh {
        self.mesh
            .get_or_init(|| Mesh::of(&self.install, self.version))
    }
}

impl SideInstalls {
    /// It runs on one thread, since the others are waiting for it.
    fn of(analysis: &Analysis, side: &Side) -> Self {
        let mut this = Self::default();
        let takes_no_program = |root: &&Root| {
            root.kind != RootKind::Command && (root.releases.is_empty() || root.has_releases())
        };
        for root in side.roots.all().iter().filter(takes_no_program) {
            let version = analysis
                .settings
                .cluster(&analysis.places, root.anchors())
                .version;
            let cluster = this
                .by_cluster
                .entry(cluster_key(analysis, root))
                .or_default();
            for rendered in side.render(root).installs {
                let (index, install) = (this.all.len(), rendered.document);
                cluster.push(index);
                if install.chart() == Some("istiod") {
                    this.istiods.push(index);
                }
                let values = install.at("spec.values").filter(|_| !install.is_operator());
                let files: HashSet<&str> = values
                    .into_iter()
                    .flat_map(Node::descendants)
                    .filter_map(|node| Some(node.origin.span.as_ref()?.path()))
                    .collect();
                for file in files {
                    this.by_file.entry(file.into()).or_default().push(index);
                }
                let version = version.map(|stated| stated.version);
                this.all.push(Entry {
                    root: root.id.clone(),
                    install,
                    version,
                    mesh: OnceLock::new(),
                });
            }
        }
        this
    }
}

/// Roots with the same key go to one cluster: by the config, else by what deploys them, else by their folder.
fn cluster_key(analysis: &Analysis, root: &Root) -> String {
    if let Some(name) = analysis
        .settings
        .cluster(&analysis.places, root.anchors())
        .name
    {
        return format!("cluster {name}");
    }
    let folder = |file: Option<&TreePath>| file.unwrap_or(&root.id.file).folder().to_owned();
    match (root.kind, root.deployers.first()) {
        (RootKind::Argo, Some(deployer)) => {
            let [name, server] = ["name", "server"].map(|key| {
                deployer
                    .object
                    .at("spec.destination")
                    .and_then(|all| all.text_at(key))
            });
            format!(
                "{} {:?} {name:?} {server:?}",
                folder(None),
                root.id.via.first()
            )
        }
        // The first anchor is the file of the outermost object.
        (RootKind::Flux, _) => folder(root.anchors().first()),
        (RootKind::ListedRelease, _) => folder(root.anchors().last()),
        (RootKind::Chart, _) => format!("{} {}", root.id.file, root.id.object),
        _ => folder(None),
    }
}

/// The other installs, as one root sees them.
pub struct Surrounding<'a> {
    pub analysis: &'a Analysis,
    pub comparison: &'a Comparison,
    pub side: &'a Side,
    pub root: &'a Root,
}

impl Surrounding<'_> {
    fn installs(&self) -> &SideInstalls {
        self.side
            .installs
            .get_or_init(|| SideInstalls::of(self.analysis, self.side))
    }
}

impl OtherInstalls for Surrounding<'_> {
    fn in_cluster(&self) -> Vec<ClusterMate<'_>> {
        let (installs, comparison) = (self.installs(), self.comparison);
        let own = installs
            .by_cluster
            .get(&cluster_key(self.analysis, self.root));
        // A repository with one istiod is one cluster, however it is laid out.
        let indices = if installs.istiods.len() == 1 {
            (0..installs.all.len()).collect()
        } else {
            own.cloned().unwrap_or_default()
        };
        let is_judged = |root: &Root| {
            comparison.audits(root) || (comparison.asks_about(root) && comparison.touches(root))
        };
        let mate = |index: usize| {
            let entry = &installs.all[index];
            ClusterMate {
                mesh: entry.mesh(),
                is_judged: comparison.new.roots.get(&entry.root).is_some_and(is_judged),
            }
        };
        indices.into_iter().map(mate).collect()
    }

    fn are_all_judged(&self) -> bool {
        self.comparison.task == super::Task::Audit
            && self.comparison.scope.contains(&TreePath::default())
    }

    fn is_used_by_any(&self, setting: &Node) -> bool {
        let (installs, Some((file, place))) = (self.installs(), place_of(setting)) else {
            return false;
        };
        let readers = installs.by_file.get(file).map_or(&[][..], Vec::as_slice);
        let used = installs.used.get_or_make(&file.to_owned(), || {
            let mut used = HashSet::new();
            for mesh in readers.iter().map(|&index| installs.all[index].mesh()) {
                let fed = mesh
                    .settings()
                    .into_iter()
                    .filter(|one| matches!(mesh.effects().of(one), Some(Effect::Feeds { .. })));
                used.extend(
                    fed.filter_map(place_of)
                        .filter(|(own, _)| *own == file)
                        .map(|(_, place)| place),
                );
            }
            Arc::new(used)
        });
        readers.len() > 1 && used.contains(&place)
    }

    fn autoscaler_of(&self, workload: &WorkloadId) -> Option<Node> {
        self.root.autoscaler_of(self.side.workspace(), workload)
    }
}
