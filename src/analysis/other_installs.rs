//! What the other roots of a side install. A release is often right or wrong only beside those.

use super::comparison::Comparison;
use super::side::Side;
use super::side_installs::SideInstalls;
use super::state::Analysis;
use crate::files::TreePath;
use crate::kube::WorkloadId;
use crate::render::{Root, RootKind};
use crate::rules::{ClusterMate, OtherInstalls, Successors};
use crate::yaml::Node;

/// It runs on one thread, since the others are waiting for it.
fn installs_of(analysis: &Analysis, side: &Side) -> SideInstalls {
    let mut installs = SideInstalls::default();
    let takes_no_program = |root: &&Root| {
        root.kind != RootKind::Command && (root.releases.is_empty() || root.has_releases())
    };
    for root in side.roots.all().iter().filter(takes_no_program) {
        let stated = analysis.settings_of(root).version;
        let cluster = cluster_key(analysis, root);
        for rendered in side.render(root).installs {
            installs.add(
                &cluster,
                root.id.clone(),
                rendered.document,
                stated.map(|stated| stated.version),
            );
        }
    }
    installs
}

/// Roots with the same key go to one cluster: by the config, else by what deploys them, else by their folder.
pub fn cluster_key(analysis: &Analysis, root: &Root) -> String {
    if let Some(name) = analysis.settings_of(root).name {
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

/// What takes the place of an IstioOperator that this root of the old side gave.
pub fn successors<'a>(
    analysis: &Analysis,
    comparison: &'a Comparison,
    root: &Root,
) -> Successors<'a> {
    let of = |side: &'a Side| side.installs.get_or_init(|| installs_of(analysis, side));
    let (new, mut successors) = (&*comparison.new, Successors::default());
    let old = || of(comparison.parents.first().map_or(new, |old| &old.side));
    for entry in of(new).successors(&cluster_key(analysis, root), old) {
        successors.releases.push(entry.mesh());
        successors.budgets.extend(
            new.roots
                .get(&entry.root)
                .into_iter()
                .flat_map(|root| root.budgets(new.workspace())),
        );
    }
    successors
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
            .get_or_init(|| installs_of(self.analysis, self.side))
    }
}

impl OtherInstalls for Surrounding<'_> {
    fn in_cluster(&self) -> Vec<ClusterMate<'_>> {
        let comparison = self.comparison;
        let is_judged = |root: &Root| {
            comparison.audits(root) || (comparison.asks_about(root) && comparison.touches(root))
        };
        let mut mates = Vec::new();
        for entry in self
            .installs()
            .in_cluster(&cluster_key(self.analysis, self.root))
        {
            mates.push(ClusterMate {
                mesh: entry.mesh(),
                is_judged: comparison.new.roots.get(&entry.root).is_some_and(is_judged),
            });
        }
        mates
    }

    fn are_all_judged(&self) -> bool {
        self.comparison.task == super::Task::Audit
            && self.comparison.scope.contains(&TreePath::default())
    }

    fn is_used_by_any(&self, setting: &Node) -> bool {
        self.installs().is_used_by_any(setting)
    }

    fn autoscaler_of(&self, workload: &WorkloadId) -> Option<Node> {
        self.root.autoscaler_of(self.side.workspace(), workload)
    }
}
