//! How a vendor's operator behaves, from `rules/policies.yaml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::istio::{Field, MeshVersion, Versions, embedded};
use crate::kube::{WorkloadId, WorkloadKind};
use crate::yaml::{KeyPath, Node};

/// Upstream's controller skips an IstioOperator on which this is exactly `true`
/// (`operator/pkg/controller/istiocontrolplane/istiocontrolplane_controller.go` in istio/istio 1.18.7).
pub const PAUSE_ANNOTATION: &str = "install.istio.io/ignoreReconcile";

static POLICIES: LazyLock<IndexMap<String, Policy>> =
    LazyLock::new(|| embedded(include_str!("../../rules/policies.yaml")));

#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Policy {
    pub annotation: Option<String>,
    key_fields: Vec<KeyFields>,
    /// Dotted paths under `values`, in which `*` is any key. `None` if the charts are upstream's.
    own_values: Option<Vec<String>>,
    #[serde(default)]
    pub revisioned_names: bool,
    pub rests_paused: Option<Versions>,
    pub no_operator: Option<Handover>,
}

/// The vendor's versions that have no operator, and what the upgrade to one of them keeps.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Handover {
    #[serde(flatten)]
    pub versions: Versions,
    /// Dotted paths under `spec`, without the items of lists.
    pub kept_settings: Vec<String>,
    /// By the component's key under `spec.components`.
    pub kept_fields: HashMap<String, Vec<Field>>,
}

#[derive(Debug, Deserialize)]
struct KeyFields {
    #[serde(flatten)]
    versions: Versions,
    #[serde(default)]
    assumed: bool,
    workload: Option<String>,
    kinds: HashMap<WorkloadKind, Vec<Field>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Protection {
    None,
    /// A part of the version that we do not know would decide.
    Unsure,
    Key,
}

impl Protection {
    /// Whether a console edit to the field is worth keeping, and a second writer of it worth a finding.
    pub fn is_tracked(self, field: Field) -> bool {
        field.is_compared_whole() || self != Self::None
    }
}

/// What an IstioOperator says with the policy's annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnnotationState {
    Absent,
    On,
    Off,
    Invalid,
}

impl Policy {
    /// The default policy is the first.
    pub fn all() -> impl Iterator<Item = (&'static str, &'static Self)> {
        POLICIES
            .iter()
            .map(|(name, policy)| (name.as_str(), policy))
    }

    pub fn standard() -> &'static Self {
        &POLICIES[0]
    }

    pub fn named(name: &str) -> Result<&'static Self, String> {
        POLICIES.get(name).ok_or_else(|| {
            format!(
                "`{name}` is no policy; choose from {}",
                Self::all()
                    .map(|(name, _)| name)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        })
    }

    pub fn protection(
        &self,
        workload: &WorkloadId,
        field: Field,
        version: Option<MeshVersion>,
    ) -> Protection {
        let covers = |entry: &&KeyFields| {
            entry
                .kinds
                .get(&workload.kind)
                .is_some_and(|fields| fields.contains(&field))
                && entry
                    .workload
                    .as_ref()
                    .is_none_or(|name| workload.name.starts_with(name))
        };
        let strength = |entry: &KeyFields| match entry.versions.contains(version) {
            Some(false) => Protection::None,
            None if !entry.assumed => Protection::Unsure,
            _ => Protection::Key,
        };
        self.key_fields
            .iter()
            .filter(covers)
            .map(strength)
            .max()
            .unwrap_or(Protection::None)
    }

    /// Whether the vendor's charts may read values that upstream's do not.
    pub fn has_own_charts(&self) -> bool {
        self.own_values.is_some()
    }

    /// Whether they are known to read the one at this key of the IstioOperator.
    pub fn reads_value(&self, key: &KeyPath) -> bool {
        let key = key.to_string();
        let Some(path) = key.strip_prefix("spec.values.") else {
            return false;
        };
        self.own_values.iter().flatten().any(|own| {
            let (own, given) = (own.split('.'), path.split('.'));
            own.clone().count() == given.clone().count()
                && own
                    .zip(given)
                    .all(|(own, given)| own == "*" || own == given)
        })
    }

    /// Whether any policy protects the field, on any kind and version.
    pub fn is_ever_key(field: Field) -> bool {
        let mut entries = POLICIES.values().flat_map(|policy| &policy.key_fields);
        entries.any(|entry| entry.kinds.values().any(|fields| fields.contains(&field)))
    }

    /// Whether the policy of any vendor, or upstream's controller, reads an annotation of this name.
    pub fn reads_annotation(key: &str) -> bool {
        key == PAUSE_ANNOTATION
            || POLICIES
                .values()
                .any(|policy| policy.annotation.as_deref() == Some(key))
    }

    pub fn annotation_of<'a>(&self, operator: &'a Node) -> Option<&'a Node> {
        operator
            .at("metadata.annotations")?
            .entry(self.annotation.as_ref()?)
    }

    pub fn annotation_state(&self, operator: &Node) -> AnnotationState {
        match self.annotation_of(operator).map(Node::as_str) {
            None => AnnotationState::Absent,
            Some(Some("true")) => AnnotationState::On,
            Some(Some("false")) => AnnotationState::Off,
            Some(_) => AnnotationState::Invalid,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn protection(kind: WorkloadKind, name: &str, field: Field, version: &str) -> Protection {
        let workload = WorkloadId {
            kind,
            namespace: "istio-system".into(),
            name: name.into(),
        };
        Policy::standard().protection(&workload, field, version.parse().ok())
    }

    #[test]
    fn env_is_key_only_on_the_documented_builds() {
        let env = |version| protection(WorkloadKind::Deployment, "istiod", Field::Env, version);
        assert_eq!(
            ["1.13.9-r10", "1.15.7-r3", "1.18.7-r3", "1.19"].map(env),
            [Protection::Key; 4]
        );
        assert_eq!(
            ["1.8.6", "1.13.9-r9", "1.14.1", "1.18.7-r2"].map(env),
            [Protection::None; 4]
        );
        assert_eq!(
            ["1.18.7", "1.15", "unknown"].map(env),
            [Protection::Unsure; 3]
        );
        assert_eq!(
            protection(
                WorkloadKind::DaemonSet,
                "istio-cni-node",
                Field::Env,
                "1.18.7-r3"
            ),
            Protection::Key
        );
        assert_eq!(
            protection(WorkloadKind::DaemonSet, "ztunnel", Field::Env, "1.18.7-r3"),
            Protection::None
        );
    }

    #[test]
    fn the_table_holds_from_1_8_6_and_when_the_version_is_unknown() {
        let resources = |version| protection(WorkloadKind::Pod, "probe", Field::Resources, version);
        assert_eq!(
            ["1.8.6", "1.8", "unknown"].map(resources),
            [Protection::Key; 3]
        );
        assert_eq!(resources("1.8.4"), Protection::None);
    }
}
