//! The parts of a mesh: istiod, the gateways, the CNI agent and ztunnel.

use crate::kube::WorkloadKind;
use crate::yaml::Node;

/// Which part of the mesh a chart installs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The CRDs and the roles for the whole cluster.
    Base,
    Pilot,
    /// What points a cluster at an istiod elsewhere.
    RemotePilot,
    /// These two are the operator's own charts, which are not published.
    Ingress,
    Egress,
    /// The published chart for any gateway.
    Gateway,
    Cni,
    Ztunnel,
}

impl Role {
    pub const COUNT: usize = Self::Ztunnel as usize + 1;
    /// The components of an IstioOperator.
    pub const ALL: [Self; 7] = [
        Self::Base,
        Self::Pilot,
        Self::RemotePilot,
        Self::Ingress,
        Self::Egress,
        Self::Cni,
        Self::Ztunnel,
    ];

    pub const PUBLISHED: [Self; 5] = [
        Self::Base,
        Self::Pilot,
        Self::Gateway,
        Self::Cni,
        Self::Ztunnel,
    ];

    /// Its key under `spec.components`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Pilot => "pilot",
            Self::RemotePilot => "istiodRemote",
            Self::Ingress => "ingressGateways",
            Self::Egress => "egressGateways",
            Self::Gateway => "gateway",
            Self::Cni => "cni",
            Self::Ztunnel => "ztunnel",
        }
    }

    /// Its path under `spec.values`. All gateways of one direction share it.
    pub fn values_path(self) -> &'static str {
        match self {
            Self::Ingress => "gateways.istio-ingressgateway",
            Self::Egress => "gateways.istio-egressgateway",
            _ => self.key(),
        }
    }

    pub fn chart(self) -> &'static str {
        match self {
            Self::Pilot => "istiod",
            Self::RemotePilot => "istiod-remote",
            Self::Ingress => "istio-ingress",
            Self::Egress => "istio-egress",
            _ => self.key(),
        }
    }

    pub fn default_name(self) -> &'static str {
        match self {
            Self::Pilot => "istiod",
            Self::Ingress => "istio-ingressgateway",
            Self::Egress => "istio-egressgateway",
            Self::Cni => "istio-cni-node",
            _ => self.key(),
        }
    }

    /// The first minor on which Helm can install it.
    pub fn first_published(self) -> u32 {
        if self == Self::Ztunnel { 18 } else { 12 }
    }

    pub fn has_workload(self) -> bool {
        !matches!(self, Self::Base | Self::RemotePilot)
    }

    /// Whether it is one of the operator's gateways.
    pub fn is_gateway(self) -> bool {
        matches!(self, Self::Ingress | Self::Egress)
    }

    /// The published chart that takes its place.
    pub fn successor(self) -> Self {
        if self.is_gateway() {
            Self::Gateway
        } else {
            self
        }
    }

    pub fn kind(self) -> WorkloadKind {
        if matches!(self, Self::Cni | Self::Ztunnel) {
            WorkloadKind::DaemonSet
        } else {
            WorkloadKind::Deployment
        }
    }
}

/// istiod, one gateway, the CNI agent or ztunnel, as the install configures it.
#[derive(Clone)]
pub struct Component {
    pub role: Role,
    /// A gateway's own name, else the role's default.
    pub name: String,
    pub enabled: bool,
    pub namespace: String,
    /// Its entry as the IstioOperator has it; null if it has none.
    pub declared: Node,
    /// Its entry over the profile's.
    pub(super) merged: Node,
    /// The `k8s` of that.
    pub k8s: Node,
}
