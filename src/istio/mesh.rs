//! What one install asks for, whatever its kind.

use std::borrow::Cow;
use std::sync::OnceLock;

use super::component::Component;
use super::effects::{Effects, Unused};
use super::facts::IstioRelease;
use super::version::MeshVersion;
use super::workload::Workload;
use crate::install::Install;
use crate::yaml::Node;

/// The workloads that an install gives on one version.
pub struct Mesh {
    pub install: Install,
    /// Those that are off too.
    pub components: Vec<Component>,
    pub workloads: Vec<Workload>,
    pub(super) release: &'static IstioRelease,
    /// Only applying a patch shows that it does nothing, so these are noted on the way.
    pub(super) unused_patches: Vec<Unused>,
    /// Most sides are only compared, and never asked for it.
    pub(super) effects: OnceLock<Effects>,
}

impl Mesh {
    pub(super) fn new(
        install: &Install,
        release: &'static IstioRelease,
        components: Vec<Component>,
    ) -> Self {
        Self {
            install: install.clone(),
            components,
            workloads: Vec::new(),
            release,
            unused_patches: Vec::new(),
            effects: OnceLock::new(),
        }
    }

    /// Whether this setting under `values` only spells out what the charts have anyway.
    pub fn is_chart_default(&self, setting: &Node) -> bool {
        let keys = setting.origin.key.keys();
        let ["spec", "values" | "unvalidatedValues", path @ ..] = &keys[..] else {
            return false;
        };
        path.iter()
            .try_fold(&self.release.defaults, |node, key| node.get(key))
            == Some(setting)
    }

    /// The version that an install states, and the key that states it.
    pub fn stated_version(install: &Node) -> Option<(MeshVersion, &'static str)> {
        for key in ["spec.tag", "spec.values.global.tag"] {
            if let Some(Ok(version)) = install
                .at(key)
                .and_then(Node::spelling)
                .map(|tag| tag.parse())
            {
                return Some((version, key));
            }
        }
        let key = "spec.revision";
        Some((MeshVersion::of_revision(&install.text_at(key)?)?, key))
    }

    pub fn revision(install: &Node) -> Option<Cow<'_, str>> {
        install
            .text_at("spec.values.revision")
            .or_else(|| install.text_at("spec.revision"))
    }
}
