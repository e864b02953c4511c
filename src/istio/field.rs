//! The fields that are compared, and where each field lies in a manifest.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::kube::WorkloadKind;
use crate::yaml::{Node, Text};

/// A part of a workload that is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Field {
    Replicas,
    Strategy,
    UpdateStrategy,
    NodeSelector,
    Affinity,
    Tolerations,
    Resources,
    Env,
    Image,
    Autoscaling,
    PodAnnotations,
    Service,
}

/// One step into a manifest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ManifestStep {
    Key(Text),
    /// The list item of this name.
    Named(Text),
}

impl Field {
    pub const ALL: [Self; 12] = [
        Self::Replicas,
        Self::Strategy,
        Self::UpdateStrategy,
        Self::NodeSelector,
        Self::Affinity,
        Self::Tolerations,
        Self::Resources,
        Self::Env,
        Self::Image,
        Self::Autoscaling,
        Self::PodAnnotations,
        Self::Service,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|field| field.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Replicas => "replicas",
            Self::Strategy => "strategy",
            Self::UpdateStrategy => "updateStrategy",
            Self::NodeSelector => "nodeSelector",
            Self::Affinity => "affinity",
            Self::Tolerations => "tolerations",
            Self::Resources => "resources",
            Self::Env => "env",
            Self::Image => "image",
            Self::Autoscaling => "autoscaling",
            Self::PodAnnotations => "podAnnotations",
            Self::Service => "service",
        }
    }

    pub fn exists_on(self, kind: WorkloadKind) -> bool {
        match self {
            Self::Replicas | Self::Autoscaling => {
                matches!(kind, WorkloadKind::Deployment | WorkloadKind::StatefulSet)
            }
            Self::Strategy => kind == WorkloadKind::Deployment,
            Self::UpdateStrategy => {
                matches!(kind, WorkloadKind::DaemonSet | WorkloadKind::StatefulSet)
            }
            _ => true,
        }
    }

    /// The key under a component's `k8s` that sets it.
    pub fn k8s_key(self) -> Option<&'static str> {
        match self {
            Self::Replicas => Some("replicaCount"),
            Self::Autoscaling => Some("hpaSpec"),
            Self::UpdateStrategy | Self::Image => None,
            _ => Some(self.name()),
        }
    }

    /// Whether the field is held against a cluster whole, chart defaults and additions included.
    /// The others are held against it only on what the IstioOperator declares.
    pub fn is_compared_whole(self) -> bool {
        !matches!(
            self,
            Self::Env | Self::Image | Self::Autoscaling | Self::PodAnnotations | Self::Service
        )
    }

    /// Whether a change to it replaces the pods.
    pub fn is_in_pod_template(self) -> bool {
        !matches!(
            self,
            Self::Replicas
                | Self::Strategy
                | Self::UpdateStrategy
                | Self::Autoscaling
                | Self::Service
        )
    }

    /// Whether its first level is the container's name.
    pub fn is_per_container(self) -> bool {
        matches!(self, Self::Resources | Self::Env | Self::Image)
    }

    /// The dotted path of the field, or of its list of containers. For `autoscaling` and `service`
    /// it lies in the object of that kind.
    pub fn location(self, kind: WorkloadKind) -> &'static str {
        let in_pod = |path: &'static str| match kind {
            WorkloadKind::Pod => path.trim_start_matches("spec.template."),
            _ => path,
        };
        match self {
            Self::Replicas => "spec.replicas",
            Self::Strategy => "spec.strategy",
            Self::UpdateStrategy => "spec.updateStrategy",
            Self::NodeSelector => in_pod("spec.template.spec.nodeSelector"),
            Self::Affinity => in_pod("spec.template.spec.affinity"),
            Self::Tolerations => in_pod("spec.template.spec.tolerations"),
            Self::Resources | Self::Env | Self::Image => in_pod("spec.template.spec.containers"),
            Self::PodAnnotations => in_pod("spec.template.metadata.annotations"),
            Self::Autoscaling | Self::Service => "spec",
        }
    }

    /// The way to one leaf of the field.
    pub fn address(self, kind: WorkloadKind, leaf: &[Text]) -> Vec<ManifestStep> {
        let mut steps: Vec<ManifestStep> = self
            .location(kind)
            .split('.')
            .map(|key| ManifestStep::Key(key.into()))
            .collect();
        let mut rest = leaf.iter().cloned();
        if self.is_per_container() {
            steps.extend(rest.next().map(ManifestStep::Named));
            steps.push(ManifestStep::Key(self.name().into()));
        }
        match self {
            Self::Env => steps.extend(rest.map(ManifestStep::Named)),
            Self::Image => {}
            _ => steps.extend(rest.map(ManifestStep::Key)),
        }
        steps
    }

    /// The place of one leaf in a manifest that is being built. It starts as null if it is new.
    pub fn slot_in<'a>(
        self,
        manifest: &'a mut Node,
        kind: WorkloadKind,
        leaf: &[Text],
    ) -> &'a mut Node {
        let mut node = manifest;
        for step in self.address(kind, leaf) {
            node = match step {
                ManifestStep::Key(key) => node.slot(&key),
                ManifestStep::Named(name) => node.named_slot(&name),
            };
        }
        node
    }
}

impl fmt::Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// The path of an overlay's patch that takes these steps.
pub fn overlay_path_to(steps: &[ManifestStep]) -> String {
    let segment = |step: &ManifestStep| match step {
        ManifestStep::Key(key) => key.as_str().replace('.', "\\."),
        ManifestStep::Named(name) => format!("[name:{}]", name.as_str().replace('.', "\\.")),
    };
    steps.iter().map(segment).collect::<Vec<_>>().join(".")
}
