//! How a vendor's operator behaves, from `rules/policies.yaml`.

mod inference;

pub use inference::{PolicyChoice, PolicySource};

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::AhoCorasick;
use indexmap::IndexMap;
use serde::Deserialize;

use crate::istio::{Field, MeshVersion, Versions, embedded};
use crate::kube::{WorkloadId, WorkloadKind};
use crate::yaml::{KeyPath, Node};

/// Upstream's controller skips an IstioOperator on which this is exactly `true`
/// (`operator/pkg/controller/istiocontrolplane/istiocontrolplane_controller.go` in istio/istio 1.18.7).
pub const PAUSE_ANNOTATION: &str = "install.istio.io/ignoreReconcile";

static POLICIES: LazyLock<IndexMap<String, Policy>> = LazyLock::new(|| {
    let mut policies: IndexMap<String, Policy> =
        embedded(include_str!("../../rules/policies.yaml"));
    for (name, policy) in &mut policies {
        policy.name.clone_from(name);
    }
    policies
});

/// How one vendor's operator treats key fields.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Policy {
    /// As `--policy` takes it.
    #[serde(skip)]
    pub name: String,
    /// The product that it describes.
    pub title: String,
    /// What its users call a change that somebody makes to a workload directly.
    pub manual_edit: String,
    signs: Signs,
    pub annotation: Option<String>,
    key_fields: Vec<KeyFields>,
    /// Dotted paths under `values`, in which `*` is any key. `None` if the charts are upstream's.
    own_values: Option<Vec<String>>,
    #[serde(default)]
    pub revisioned_names: bool,
    pub rests_paused: Option<Versions>,
    pub no_operator: Option<KeptOnUpgrade>,
}

/// The vendor's versions that have no operator, and what the upgrade to one of them keeps.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct KeptOnUpgrade {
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

/// Whether the operator leaves a field as the cluster has it.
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
    pub fn all() -> impl Iterator<Item = &'static Self> {
        POLICIES.values()
    }

    pub fn standard() -> &'static Self {
        &POLICIES[0]
    }

    pub fn named(name: &str) -> Result<&'static Self, String> {
        POLICIES.get(name).ok_or_else(|| {
            let names: Vec<&str> = POLICIES.keys().map(String::as_str).collect();
            format!("unknown policy `{name}`; choose from {}", names.join(", "))
        })
    }

    pub fn protection(
        &self,
        workload: &WorkloadId,
        field: Field,
        version: Option<MeshVersion>,
    ) -> Protection {
        let covers = |entry: &&KeyFields| {
            let (fields, name) = (entry.kinds.get(&workload.kind), entry.workload.as_ref());
            fields.is_some_and(|fields| fields.contains(&field))
                && name.is_none_or(|name| workload.name.starts_with(name))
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

    /// Whether the operator leaves any field as it is in the cluster.
    pub fn has_key_fields(&self) -> bool {
        !self.key_fields.is_empty()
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

    /// Whether the key is the annotation, or a misspelling of it. Only the part after the domain is compared,
    /// since other annotations share the domain and a wrong domain is a misspelling too.
    pub fn resembles_annotation(&self, key: &str) -> bool {
        const MAX_TYPOS: usize = 4;
        /// Every key of an install is asked about, and most are shorter than this.
        const SHORTEST: usize = 10;
        let Some(annotation) = self.annotation.as_ref().filter(|_| key.len() >= SHORTEST) else {
            return false;
        };
        let [name, wanted] = [key, annotation].map(|key| {
            memchr::memrchr(b'/', key.as_bytes()).map_or(key, |slash| &key[slash + 1..])
        });
        if name.len() < wanted.len() / 2 {
            return false;
        }
        let [name, wanted] = [name, wanted].map(|text| text.replace(['-', '_'], "").to_lowercase());
        let is_close = name.len().abs_diff(wanted.len()) <= MAX_TYPOS
            && strsim::osa_distance(&name, &wanted) <= MAX_TYPOS;
        is_close
            || name.contains(&wanted)
            || (name.len() > wanted.len() / 2 && wanted.starts_with(&name))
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

/// What shows that a policy applies. Any one of them is enough.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
struct Signs {
    /// In any key or value, and in any letter case.
    words: Vec<String>,
    /// Of the IstioOperator.
    names: Vec<String>,
    hubs: Vec<String>,
    /// A version with `-rN`.
    vendor_build: bool,
    since: Option<MeshVersion>,
    #[serde(skip)]
    searcher: OnceLock<Option<AhoCorasick>>,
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
