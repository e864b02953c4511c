//! The kinds of object that run pods, and what tells one such object from another.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::yaml::Node;

/// The kinds of object that run pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub enum WorkloadKind {
    Deployment,
    DaemonSet,
    StatefulSet,
    Pod,
}

impl WorkloadKind {
    pub fn named(name: &str) -> Option<Self> {
        let all = [
            Self::Deployment,
            Self::DaemonSet,
            Self::StatefulSet,
            Self::Pod,
        ];
        all.into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Deployment => "Deployment",
            Self::DaemonSet => "DaemonSet",
            Self::StatefulSet => "StatefulSet",
            Self::Pod => "Pod",
        }
    }

    /// The dotted path of the pod's spec.
    pub fn pod_spec(self) -> &'static str {
        if self == Self::Pod {
            "spec"
        } else {
            "spec.template.spec"
        }
    }
}

/// The kind, namespace and name of a workload.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct WorkloadId {
    pub kind: WorkloadKind,
    pub namespace: String,
    pub name: String,
}

impl WorkloadId {
    pub fn of(manifest: &Node) -> Option<Self> {
        Some(Self {
            kind: WorkloadKind::named(manifest.str_at("kind")?)?,
            namespace: manifest
                .text_at("metadata.namespace")
                .unwrap_or_default()
                .into(),
            name: manifest.text_at("metadata.name")?.into(),
        })
    }

    /// What identifies a workload, since an overlay may swap its kind.
    pub fn place(&self) -> (&str, &str) {
        (&self.namespace, &self.name)
    }

    /// The names that it may have where workloads carry a revision, with and without the namespace.
    pub fn revisioned(&self, revision: &str) -> [Self; 2] {
        let (namespace, name) = self.place();
        [
            format!("{name}-{revision}"),
            format!("{name}-{revision}-{namespace}"),
        ]
        .map(|name| Self {
            name,
            ..self.clone()
        })
    }

    /// The candidate in the same place, preferring one of the same kind.
    pub fn find_in<'a, T>(
        &self,
        candidates: impl IntoIterator<Item = &'a T>,
        id_of: impl Fn(&T) -> &Self,
    ) -> Option<&'a T> {
        let mut of_another_kind = None;
        for candidate in candidates {
            if id_of(candidate) == self {
                return Some(candidate);
            }
            if id_of(candidate).place() == self.place() {
                of_another_kind.get_or_insert(candidate);
            }
        }
        of_another_kind
    }
}

/// As kubectl takes it: `deployment/istiod`.
impl fmt::Display for WorkloadId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.kind.name().to_lowercase(), self.name)
    }
}
