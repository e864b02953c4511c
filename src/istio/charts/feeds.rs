//! The table of which value feeds which field.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::istio::component::Role;
use crate::istio::facts::embedded;
use crate::istio::field::Field;
use crate::istio::version::Versions;
use crate::kube::WorkloadKind;

pub static FEEDS: LazyLock<Vec<Feed>> =
    LazyLock::new(|| embedded(include_str!("../../../rules/istio/feeds.yaml")));

/// One row of `rules/istio/feeds.yaml`, which describes the keys.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Feed {
    pub value: String,
    field: Field,
    on_gateway: Option<Field>,
    #[serde(default)]
    pub leaf: Vec<String>,
    #[serde(default)]
    pub is_switch: bool,
    #[serde(default)]
    pub is_copied: bool,
    pub into_k8s: Option<Versions>,
}

impl Feed {
    pub fn field(&self, role: Role) -> Field {
        match (self.field, self.on_gateway) {
            (_, Some(field)) if role.is_gateway() => field,
            (Field::Strategy, _) if role.kind() == WorkloadKind::DaemonSet => Field::UpdateStrategy,
            (field, _) => field,
        }
    }

    /// The mapping that holds the value, as a path from the top of the values, and its key there.
    pub fn path(&self, role: Role) -> (&str, &str) {
        match self.value.rsplit_once('.').unwrap_or_default() {
            ("", key) => (role.values_path(), key),
            shared => shared,
        }
    }
}
