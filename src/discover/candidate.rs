//! Something that is deployed, before it is known whether an install is in it.

use std::sync::Arc;

use crate::files::TreePath;
use crate::kube::object::DeployerKind;
use crate::render::helm::HelmRelease;
use crate::render::kustomize::{Kustomization, Kustomizer};
use crate::render::{
    Deployer, Deployment, Inputs, ObjectSource, Root, RootId, RootKind, UnknownField, Use,
};
use crate::yaml::Node;

/// Something that is deployed, and is a root if an install is in it.
pub struct Candidate {
    pub id: RootId,
    pub kind: RootKind,
    pub deployment: Deployment,
    /// Whether it only says that its kustomizations are deployed. Those are then roots under their own names.
    pub is_plain: bool,
}

impl Candidate {
    pub fn of_source(
        kind: RootKind,
        file: &TreePath,
        object: String,
        source: ObjectSource,
    ) -> Self {
        let deployment = Deployment {
            sources: vec![source],
            ..Deployment::default()
        };
        Self {
            id: RootId::new(file, object),
            kind,
            deployment,
            is_plain: false,
        }
    }

    pub fn of_deployer(mut deployer: Deployer, mut deployment: Deployment) -> Self {
        deployer.choice = std::mem::take(&mut deployment.choice);
        let kind = match deployer.kind {
            DeployerKind::FluxKustomization | DeployerKind::HelmRelease => RootKind::Flux,
            DeployerKind::Application | DeployerKind::ApplicationSet => RootKind::Argo,
        };
        Self {
            id: deployer.id.clone(),
            kind,
            deployment: Deployment {
                deployer: Some(deployer),
                ..deployment
            },
            is_plain: false,
        }
    }

    /// Takes on the revisions and the unknown fields of the objects that deploy it.
    pub fn inherit(&mut self, revisions: &[Node], unknown_fields: &[UnknownField]) {
        let deployment = &mut self.deployment;
        deployment.unknown_fields.extend_from_slice(unknown_fields);
        if let Some(deployer) = &mut deployment.deployer {
            deployer.choice.revisions.extend_from_slice(revisions);
        }
        self.is_plain &= unknown_fields.is_empty();
    }

    /// For a plain one, the files of the roots that it deploys.
    pub fn deployed_roots(&self) -> Vec<&TreePath> {
        let mut files = Vec::new();
        for source in self.sources() {
            match source {
                ObjectSource::Kustomize(top, _) => files.extend(&top.file),
                ObjectSource::Files(plain) => files.extend(plain),
                _ => {}
            }
        }
        files
    }

    /// The files that decide which folder it deploys. They matter only if that comes out differently.
    pub fn context_inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        inputs.add(&self.id.file, Use::Context);
        inputs.extend_as(&self.deployment.inputs, Use::Context);
        for build in &self.deployment.context {
            inputs.extend_as(&build.inputs, Use::Context);
        }
        inputs
    }

    pub fn sources(&self) -> Vec<&ObjectSource> {
        ObjectSource::flatten(&self.deployment.sources)
    }

    /// The kustomizations that it builds.
    pub fn kustomizations(&self) -> impl Iterator<Item = &Arc<Kustomization>> {
        self.sources().into_iter().filter_map(|source| {
            if let ObjectSource::Kustomize(top, _) = source {
                Some(top)
            } else {
                None
            }
        })
    }

    /// Its releases of charts that give Flux or Argo CD objects.
    pub fn deployer_charts(&self) -> impl Iterator<Item = &HelmRelease> {
        self.deployment
            .sources
            .iter()
            .filter_map(|source| match source {
                ObjectSource::Helm(release, _) if release.chart.gives_deployers => Some(&**release),
                _ => None,
            })
    }

    pub fn into_root(self, kustomizer: &Kustomizer) -> Option<Root> {
        Root::new(kustomizer, self.id, self.kind, self.deployment)
    }
}

/// Picks the roots to keep even if they have no install.
pub type IsWanted<'a> = &'a (dyn Fn(&RootId) -> bool + Sync);
