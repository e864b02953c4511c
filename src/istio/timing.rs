//! When a setting takes effect, by the places that it feeds.

use std::sync::LazyLock;

use serde::Serialize;

use super::component::Role;
use super::effects::Target;
use super::facts::embedded;
use super::mesh::Mesh;
use super::operator::chart_keys;
use crate::yaml::Node;

static AT_INJECTION: LazyLock<Vec<String>> =
    LazyLock::new(|| embedded(include_str!("../../rules/istio/timing.yaml")));

/// From the soonest to the latest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Timing {
    Now,
    /// The pods of some workload are replaced.
    Rollout,
    /// Injected proxies get it only when somebody restarts their pods.
    Restart,
    Never,
}

impl Target {
    pub fn is_in_pod_template(&self) -> bool {
        matches!(&*self.place.kind, "Deployment" | "DaemonSet")
            && self.place.path.starts_with("spec.template")
    }

    /// Whether it decides which objects there are, so that only comparing them shows what changes.
    pub fn is_structural(&self) -> bool {
        self.place.kind == "*"
            || (matches!(&*self.place.kind, "Deployment" | "DaemonSet")
                && matches!(&*self.place.path, "" | "metadata.name"))
    }
}

impl Mesh {
    /// Whether istiod gives this setting to the proxies that it injects.
    pub fn injects(&self, setting: &Node, targets: &[&Target]) -> bool {
        let keys = chart_keys(setting);
        let path = keys.join(".") + ".";
        let is_listed = AT_INJECTION
            .iter()
            .any(|listed| path.starts_with(&format!("{listed}.")));
        let is_version = setting.origin.key.keys() == ["version"];
        let has_istiod = self
            .charts
            .iter()
            .any(|chart| matches!(chart.role, Role::Pilot | Role::RemotePilot));
        // The templates are given the whole mesh config, so the list says which of it counts.
        has_istiod
            && (is_listed
                || is_version
                || (keys.first() != Some(&"meshConfig")
                    && targets.iter().any(|target| target.place.is_injected())))
    }
}
