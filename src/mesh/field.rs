//! The kinds of workload, the fields that are compared, and where each field lies in a manifest.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::yaml::Text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub enum Kind {
    Deployment,
    DaemonSet,
    StatefulSet,
    Pod,
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Deployment, Self::DaemonSet, Self::StatefulSet, Self::Pod]
            .into_iter()
            .find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Deployment => "Deployment",
            Self::DaemonSet => "DaemonSet",
            Self::StatefulSet => "StatefulSet",
            Self::Pod => "Pod",
        }
    }

    pub fn has(self, field: Field) -> bool {
        match field {
            Field::Replicas | Field::Autoscaling => matches!(self, Self::Deployment | Self::StatefulSet),
            Field::Strategy => self == Self::Deployment,
            Field::UpdateStrategy => matches!(self, Self::DaemonSet | Self::StatefulSet),
            _ => true,
        }
    }

    /// The dotted path of the pod's spec.
    pub fn pod_spec(self) -> &'static str {
        if self == Self::Pod { "spec" } else { "spec.template.spec" }
    }
}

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
pub enum Hop {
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
        self <= Self::Resources
    }

    /// Whether its first level is the container's name.
    pub fn is_per_container(self) -> bool {
        matches!(self, Self::Resources | Self::Env | Self::Image)
    }

    /// The dotted path of the field, or of its list of containers. For `autoscaling` and `service`
    /// it lies in the object of that kind.
    pub fn location(self, kind: Kind) -> String {
        match self {
            Self::Replicas | Self::Strategy | Self::UpdateStrategy => format!("spec.{self}"),
            Self::NodeSelector | Self::Affinity | Self::Tolerations => format!("{}.{self}", kind.pod_spec()),
            Self::Resources | Self::Env | Self::Image => format!("{}.containers", kind.pod_spec()),
            Self::PodAnnotations if kind == Kind::Pod => "metadata.annotations".into(),
            Self::PodAnnotations => "spec.template.metadata.annotations".into(),
            Self::Autoscaling | Self::Service => "spec".into(),
        }
    }

    /// The way to one leaf of the field.
    pub fn address(self, kind: Kind, leaf: &[Text]) -> Vec<Hop> {
        let mut hops: Vec<Hop> = self.location(kind).split('.').map(|key| Hop::Key(key.into())).collect();
        let mut rest = leaf.iter().cloned();
        if self.is_per_container() {
            hops.extend(rest.next().map(Hop::Named));
            hops.push(Hop::Key(self.name().into()));
        }
        match self {
            Self::Env => hops.extend(rest.map(Hop::Named)),
            Self::Image => {}
            _ => hops.extend(rest.map(Hop::Key)),
        }
        hops
    }
}

impl fmt::Display for Field {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}
