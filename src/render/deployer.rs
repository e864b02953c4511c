//! What Flux or Argo CD does with the objects that it has built.

use super::root_id::RootId;
use crate::kube::object::{DeployerKind, marker};
use crate::kube::template::{is_on, is_truthy};
use crate::yaml::Node;

/// The Flux or Argo CD object that applies a root to its cluster.
#[derive(Clone)]
pub struct Deployer {
    pub id: RootId,
    pub kind: DeployerKind,
    /// As it is deployed. For an ApplicationSet, the one Application that it generates.
    pub object: Node,
    /// The ApplicationSet that generates it.
    pub set: Option<Node>,
    /// Whether it stands for the Applications of clusters that only Argo CD can list.
    pub is_for_several: bool,
    pub choice: SourceChoice,
}

/// The settings that choose what a deployer reads, and that the files of one side cannot settle.
#[derive(Clone, Default)]
pub struct SourceChoice {
    /// The revision of each source in this repository.
    pub revisions: Vec<Node>,
    /// All that goes into a path which cannot be resolved.
    pub path_settings: Vec<Node>,
    /// The `suspend` of a Flux source, if it is on.
    pub suspended_by: Option<Node>,
}

impl SourceChoice {
    /// Every name for the default branch counts as one, so that spelling it out is no edit.
    pub fn add_revision(&mut self, revision: Option<&Node>, source: &Node) {
        let is_default = |node: &Node| {
            node.is_empty()
                || matches!(
                    node.as_str(),
                    Some("HEAD" | "main" | "master" | "refs/heads/main" | "refs/heads/master")
                )
        };
        self.revisions.push(match revision {
            Some(revision) if !is_default(revision) => revision.clone(),
            _ => Node::from("HEAD").with_origin(revision.unwrap_or(source).origin.clone()),
        });
    }
}

impl Deployer {
    pub fn new(id: RootId, kind: DeployerKind, object: &Node) -> Self {
        Self {
            id,
            kind,
            object: object.clone(),
            set: None,
            is_for_several: false,
            choice: SourceChoice::default(),
        }
    }
    pub fn tool(&self) -> &'static str {
        match self.kind {
            DeployerKind::FluxKustomization | DeployerKind::HelmRelease => "Flux",
            DeployerKind::Application | DeployerKind::ApplicationSet => "Argo CD",
        }
    }

    /// The setting that makes it delete an object which it no longer builds.
    pub fn prunes(&self, deployed: &Node) -> Option<&Node> {
        let setting = match self.kind {
            _ if self.spares(deployed, "Prune=false") => return None,
            DeployerKind::FluxKustomization => "spec.prune",
            DeployerKind::HelmRelease => "kind",
            DeployerKind::Application | DeployerKind::ApplicationSet => {
                "spec.syncPolicy.automated.prune"
            }
        };
        let is_automated = self
            .object
            .at("spec.syncPolicy.automated.enabled")
            .is_none_or(is_truthy);
        self.object
            .at(setting)
            .filter(|setting| is_automated && is_truthy(setting))
    }

    /// Whether the object is deleted when the deployer itself is (`finalize` in `kustomization_controller.go` of
    /// fluxcd/kustomize-controller; `applicationset/utils/utils.go` in argoproj/argo-cd).
    pub fn deletes_with_itself(&self, deployed: &Node) -> bool {
        let is_finalizer = |item: &Node| {
            item.as_str()
                .is_some_and(|name| name.starts_with("resources-finalizer.argocd.argoproj.io"))
        };
        let policy = self.object.str_at("spec.deletionPolicy");
        let finalizers = self.object.items_at("metadata.finalizers");
        match (self.kind, policy, &self.set) {
            _ if self.spares(deployed, "Delete=false") => false,
            (DeployerKind::FluxKustomization, None | Some("MirrorPrune"), _) => {
                self.prunes(deployed).is_some()
            }
            (DeployerKind::FluxKustomization, policy, _) => policy != Some("Orphan"),
            (DeployerKind::HelmRelease, ..) => true,
            (_, _, Some(set)) if finalizers.is_empty() => {
                !is_on(set, "spec.syncPolicy.preserveResourcesOnDeletion")
            }
            _ => finalizers.iter().any(is_finalizer),
        }
    }

    /// Whether the object asks to be kept. Argo CD has an option for each way of deleting.
    fn spares(&self, deployed: &Node, argo_option: &str) -> bool {
        let keeps_for_helm = marker(deployed, "helm.sh/resource-policy") == Some("keep");
        match self.kind {
            DeployerKind::FluxKustomization => ["prune", "reconcile"].iter().any(|name| {
                marker(deployed, &format!("kustomize.toolkit.fluxcd.io/{name}")) == Some("disabled")
            }),
            DeployerKind::HelmRelease => keeps_for_helm,
            DeployerKind::Application | DeployerKind::ApplicationSet => {
                let options =
                    marker(deployed, "argocd.argoproj.io/sync-options").unwrap_or_default();
                options.contains(argo_option) || (keeps_for_helm && argo_option == "Delete=false")
            }
        }
    }
}
