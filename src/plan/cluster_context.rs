//! The mesh that an IstioOperator is applied to, and whether anything there acts on it.

use std::cell::LazyCell;
use std::sync::Arc;
use std::time::SystemTime;

use super::model::Model;
use super::stated_version::running_version;
use crate::install::Install;
use crate::istio::{Mesh, MeshVersion, is_rewritten};
use crate::live::snapshot::Snapshot;
use crate::policy::{KeptOnUpgrade, PAUSE_ANNOTATION, Policy, PolicySource};
use crate::yaml::Node;

/// The cluster that an install is applied to: its policy, version and snapshot.
#[derive(Clone)]
pub struct ClusterContext {
    pub policy: &'static Policy,
    pub policy_source: PolicySource,
    /// Every side of a change is modelled as this version.
    pub version: Option<MeshVersion>,
    /// Whether the mesh is known to be the vendor's build, by an `-rN`.
    pub is_vendor_build: bool,
    pub snapshot: Option<Arc<Snapshot>>,
    /// Whether Flux or Argo CD applies the IstioOperator to the cluster, so that istioctl never sees it.
    pub is_synced: bool,
}

/// What acts on the IstioOperator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reconciler {
    Active,
    Paused(Pause),
    Absent(NoOperatorReason),
}

/// What shows that reconciling is paused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pause {
    InGit,
    InCluster,
    /// Nothing shows it, but the vendor's routine leaves it so.
    ByRoutine,
}

/// Whether the vendor or upstream Istio removed the operator from this version.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoOperatorReason {
    Vendor,
    Upstream,
}

impl ClusterContext {
    pub fn new(
        policy: &'static Policy,
        version: Option<MeshVersion>,
        snapshot: Option<Arc<Snapshot>>,
    ) -> Self {
        Self {
            policy,
            policy_source: PolicySource::Assumed,
            version,
            is_vendor_build: version.is_some_and(MeshVersion::has_build),
            snapshot,
            is_synced: false,
        }
    }

    /// Whether it has the code that 1.24 brought, with no controller.
    pub fn is_rewritten(&self) -> bool {
        is_rewritten(self.version)
    }

    /// The same mesh on another version.
    pub fn on(&self, version: MeshVersion) -> Self {
        Self {
            version: Some(version),
            is_vendor_build: self.is_vendor_build || version.has_build(),
            ..self.clone()
        }
    }

    /// With its workloads named as they are in the snapshot.
    pub fn model(&self, document: &Install) -> Model {
        let mut mesh = Mesh::of(document, self.version);
        if let Some(snapshot) = self
            .snapshot
            .as_ref()
            .filter(|_| self.policy.revisioned_names)
        {
            let revisions = LazyCell::new(|| self.revisions(document, snapshot));
            for workload in &mut mesh.workloads {
                if snapshot.workload(&workload.id).is_none() {
                    let mut names = revisions
                        .iter()
                        .flat_map(|revision| workload.id.revisioned(revision));
                    if let Some(id) = names.find(|id| snapshot.workload(id).is_some()) {
                        workload.id = id;
                    }
                }
            }
        }
        Model::new(mesh)
    }

    /// The change that moves the version meets workloads that still carry the one before.
    fn revisions(&self, document: &Install, snapshot: &Snapshot) -> Vec<String> {
        if let Some(revision) = Mesh::revision(document) {
            return vec![revision.into()];
        }
        let version = self.version.into_iter();
        let versions = version.chain(running_version(document, snapshot));
        versions.map(MeshVersion::as_revision).collect()
    }

    /// `None` also for a raw export that counts as just made.
    pub fn snapshot_time(&self) -> Option<SystemTime> {
        Some(self.snapshot.as_ref()?.stamp.as_ref()?.0)
    }

    pub fn live_operator(&self, document: &Install) -> Option<&Install> {
        self.snapshot
            .as_ref()
            .filter(|_| document.is_operator())?
            .operator(document)
    }

    /// What the vendor kept when it took the operator away, if it has on this version.
    pub fn kept_on_upgrade(&self) -> Option<&'static KeptOnUpgrade> {
        let kept_on_upgrade = self.policy.no_operator.as_ref();
        kept_on_upgrade.filter(|kept_on_upgrade| {
            self.is_vendor_build && kept_on_upgrade.versions.may_contain(self.version)
        })
    }

    /// Whether the vendor's routine leaves the IstioOperator paused between edits.
    pub fn rests_paused(&self) -> bool {
        self.is_vendor_build
            && self
                .policy
                .rests_paused
                .is_some_and(|versions| versions.contains(self.version) == Some(true))
    }

    pub(super) fn reconciler(&self, new: &Model, parents: &[Model]) -> Reconciler {
        let has_controller = !self.is_rewritten();
        if !new.document.is_operator() {
            return Reconciler::Active;
        } else if self.kept_on_upgrade().is_some() {
            return Reconciler::Absent(NoOperatorReason::Vendor);
        } else if !has_controller && self.is_synced {
            return Reconciler::Absent(NoOperatorReason::Upstream);
        } else if !has_controller && !self.rests_paused() {
            return Reconciler::Active;
        }
        let is_paused = |document| pause_of(document).and_then(Node::as_str) == Some("true");
        // An annotation that was set only in the cluster survives a sync that does not mention it.
        let is_mentioned = parents
            .iter()
            .chain([new])
            .any(|model| pause_of(&model.document).is_some());
        let (is_paused, evidence) = match self.live_operator(&new.document) {
            _ if is_mentioned => (is_paused(&new.document), Pause::InGit),
            Some(live) => (is_paused(live), Pause::InCluster),
            None => (self.rests_paused(), Pause::ByRoutine),
        };
        if is_paused {
            Reconciler::Paused(evidence)
        } else {
            Reconciler::Active
        }
    }
}

pub fn pause_of(document: &Install) -> Option<&Node> {
    document.at("metadata.annotations")?.get(PAUSE_ANNOTATION)
}
