//! Plans the installs of one root, for the cluster that it is deployed to.

use std::sync::Arc;
use std::time::Duration;

use super::comparison::Task;
use super::pairing::RenderedRoot;
use super::settings::Cluster;
use super::state::Analysis;
use crate::error::{Error, Result};
use crate::install::Install;
use crate::istio::{MeshVersion, on_version};
use crate::live::snapshot::Snapshot;
use crate::plan::{ClusterContext, Model, PastEdits, Plan, PlanInputs, StatedVersion, Upgrade};
use crate::policy::{PolicyChoice, PolicySource};
use crate::render::{RenderedInstall, Root};
use crate::rules::InstallChange;

/// Plans installs for the cluster of one root.
#[derive(Clone)]
pub struct Planner<'a> {
    analysis: &'a Analysis,
    task: Task,
    cluster: Cluster,
    pub(super) snapshot: Option<Arc<Snapshot>>,
}

/// What is known of an install before its new side.
#[derive(Default)]
pub struct Before<'a> {
    pub parents: Vec<&'a RenderedInstall>,
    pub shipped: Option<&'a RenderedInstall>,
    pub edits: Option<&'a PastEdits>,
}

impl<'a> Planner<'a> {
    pub fn new(analysis: &'a Analysis, task: Task, new: &RenderedRoot) -> Result<Self> {
        let cluster = analysis.settings_of(new.root);
        let is_needed = !cluster.live.is_empty() && !new.rendered.installs.is_empty();
        let snapshot = if is_needed {
            Some(analysis.services.snapshots.get(&cluster.live)?)
        } else {
            None
        };
        Ok(Self {
            analysis,
            cluster,
            snapshot,
            task,
        })
    }

    /// Takes this version for any that is unknown.
    pub fn presume(&mut self, version: MeshVersion) {
        self.cluster
            .version
            .get_or_insert(StatedVersion::by_flag(version));
    }

    fn version_of(&self, iop: &RenderedInstall) -> Option<StatedVersion> {
        StatedVersion::find(
            self.cluster.version,
            &iop.document,
            self.snapshot.as_deref(),
        )
    }

    /// `elsewhere` is what its other sides show.
    fn policy_of(&self, iop: &RenderedInstall, elsewhere: Option<&PolicyChoice>) -> PolicyChoice {
        let settings = &self.analysis.settings;
        if !iop.document.is_operator() {
            return PolicyChoice::for_release();
        } else if let Some(policy) = self.cluster.policy {
            let source = match settings.by_flags.policy {
                Some(_) => PolicySource::Flag,
                None => PolicySource::Config,
            };
            return PolicyChoice { policy, source };
        }
        let mut versions = Vec::from_iter(self.cluster.version.map(|stated| stated.version));
        // The version that a mesh will have says nothing of today's, unless it is a vendor's build.
        if let Task::Upgrade(to) = self.task
            && to.has_build()
        {
            versions.push(to);
        }
        PolicyChoice::infer(&[&iop.document], &versions)
            .or(elsewhere)
            .or(self.snapshot.as_ref().map(|snapshot| &snapshot.policy))
    }

    /// Where an install of this root is applied. `elsewhere` is the policy that its other sides show.
    pub fn cluster(
        &self,
        root: &Root,
        iop: &RenderedInstall,
        elsewhere: Option<&PolicyChoice>,
    ) -> ClusterContext {
        let PolicyChoice { policy, source } = self.policy_of(iop, elsewhere);
        let version = self.version_of(iop).map(|stated| stated.version);
        ClusterContext {
            policy_source: source,
            is_synced: !root.deployers.is_empty(),
            ..ClusterContext::new(policy, version, self.snapshot.clone())
        }
    }

    pub fn change(
        &self,
        cluster: ClusterContext,
        iop: &RenderedInstall,
        before: &Before,
    ) -> InstallChange {
        let model = |iop: &RenderedInstall| cluster.model(&iop.document);
        let (new, shipped) = (model(iop), before.shipped.map(model));
        let parents = before.parents.iter().copied().map(model).collect();
        self.plan(cluster, iop, new, parents, shipped.as_ref(), before.edits)
    }

    /// Against a document that was merged already.
    pub fn against(&self, root: &Root, iop: &RenderedInstall, old: &Install) -> InstallChange {
        let cluster = self.cluster(root, iop, Some(&PolicyChoice::infer(&[old], &[])));
        let [new, old] = [&iop.document, old].map(|document| cluster.model(document));
        self.plan(cluster, iop, new, vec![old], None, None)
    }

    /// The install on the version `to`, against itself on today's.
    pub fn upgrade(
        &self,
        root: &Root,
        iop: &RenderedInstall,
        to: MeshVersion,
        edits: Option<&PastEdits>,
    ) -> Result<InstallChange> {
        let place = self.analysis.places.shown(&iop.file);
        let Some(StatedVersion {
            version: from,
            source,
        }) = self.version_of(iop)
        else {
            return Err(Error::about(
                place,
                "an upgrade needs today's version, and nothing states it",
            )
            .help("give it with --mesh-version, or with `mesh-version` in .iop-lint.yaml"));
        };
        if to.is_before(from) {
            return Err(Error::about(
                place,
                format!("--upgrade-to {to} is older than today's version, {from} (from {source})"),
            ));
        }
        let current = self.cluster(root, iop, None);
        let upgraded = current.on(to);
        // With no operator, no chart is rendered again, and the workloads stay as today's version made them.
        let rendering = if upgraded.kept_on_upgrade().is_some() {
            &current
        } else {
            &upgraded
        };
        let (old, new) = (
            current.model(&iop.document),
            rendering.model(&on_version(&iop.document, to)),
        );
        let mut change = self.plan(upgraded, iop, new, vec![old], None, edits);
        let settings = Upgrade::settings(
            &current,
            &change.cluster,
            &change.parents[0],
            &change.new,
            &change.plan,
        );
        change.upgrade = Some(Upgrade { from, to, settings });
        Ok(change)
    }

    fn plan(
        &self,
        cluster: ClusterContext,
        iop: &RenderedInstall,
        new: Model,
        parents: Vec<Model>,
        shipped: Option<&Model>,
        past_edits: Option<&PastEdits>,
    ) -> InstallChange {
        let staleness = self.staleness();
        let plan = Plan::of(&PlanInputs {
            new: &new,
            parents: &parents,
            shipped,
            cluster: &cluster,
            is_fresh: staleness.is_none() && self.task != Task::PastCommit,
            past_edits,
        });
        InstallChange {
            bump: parents
                .first()
                .filter(|_| !matches!(self.task, Task::Upgrade(_)))
                .and_then(|old| Upgrade::of_chart(old, &new)),
            new,
            parents,
            old_side_unchecked: None,
            plan,
            cluster,
            own_version: self.version_of(iop),
            has_whole_history: past_edits.is_some_and(|edits| edits.cut_off.is_none()),
            upgrade: None,
            hold: None,
            staleness,
        }
    }

    fn staleness(&self) -> Option<(Duration, Duration)> {
        let age = self.snapshot.as_ref()?.age(self.analysis.services.now);
        let limit = self.analysis.settings.max_snapshot_age;
        (age > limit).then_some((age, limit))
    }
}
