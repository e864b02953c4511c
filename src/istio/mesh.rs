//! What one install asks for, whatever its kind.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use super::component::Component;
use super::effects::{Effect, Effects, Target, Unused};
use super::facts::IstioRelease;
use super::version::MeshVersion;
use super::workload::Workload;
use crate::install::Install;
use crate::istio::charts::ChartRelease;
use crate::yaml::Node;

/// The workloads that an install gives on one version.
pub struct Mesh {
    pub install: Install,
    /// Those that are off too.
    pub components: Vec<Component>,
    pub charts: Vec<ChartRelease>,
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
            charts: Vec::new(),
            workloads: Vec::new(),
            release,
            unused_patches: Vec::new(),
            effects: OnceLock::new(),
        }
    }

    /// Whether this setting under `values` only spells out what the charts have anyway.
    pub fn is_chart_default(&self, setting: &Node) -> bool {
        let keys = Self::value_keys(setting);
        self.charts
            .iter()
            .any(|chart| chart.default_at(&keys) == Some(setting))
    }

    /// Whether this setting of an IstioOperator says what one of that version's own profiles says.
    pub fn is_from_profile(&self, setting: &Node) -> bool {
        let keys = setting.origin.key.keys();
        let mut profiles = self.release.profiles.children();
        let in_spec = keys.get(1..).unwrap_or_default();
        profiles.any(|profile| profile.entry_at(in_spec) == Some(setting))
    }

    /// Each component of an IstioOperator that is on, with its chart.
    pub fn rendered_components(&self) -> impl Iterator<Item = (&Component, &ChartRelease)> {
        self.components
            .iter()
            .filter(|component| component.enabled)
            .zip(&self.charts)
    }

    /// The workload that the chart of this index renders.
    pub fn workload_of(&self, chart: usize) -> Option<&Workload> {
        let first = self
            .workloads
            .partition_point(|workload| workload.chart < chart);
        self.workloads
            .get(first)
            .filter(|workload| workload.chart == chart && !workload.assumed)
    }

    /// The path of a setting below `values`. Empty for any other setting.
    pub fn value_keys(setting: &Node) -> Vec<&str> {
        match &setting.origin.key.keys()[..] {
            ["spec", "values" | "unvalidatedValues", keys @ ..] | ["values", keys @ ..] => {
                keys.to_vec()
            }
            _ => Vec::new(),
        }
    }

    /// The release of Istio that it is modelled with.
    pub fn version(&self) -> MeshVersion {
        self.release.version
    }

    /// Spells out each `` `.key` `` in a text of `rules/istio/`, as one would write it for this chart.
    pub fn with_prefix(&self, chart: &ChartRelease, text: &str) -> String {
        // A profile's prefixed key would win over a plain one.
        let is_prefixed = chart
            .copied_prefix()
            .is_some_and(|prefix| chart.values.get(prefix).is_some());
        let prefix = match self.install {
            Install::Operator { .. } => format!("values.{}.", chart.role.values_path()),
            Install::Release { .. } if !is_prefixed && chart.own_prefix().is_empty() => {
                String::new()
            }
            _ => format!("{}.", chart.role.values_path()),
        };
        text.replace("`.", &format!("`{prefix}"))
    }

    pub(super) fn default_at(&self, keys: &[&str]) -> Option<&'static Node> {
        self.charts
            .iter()
            .rev()
            .find_map(|chart| chart.default_at(keys))
    }

    /// All that the install declares: each single value or list, each part of a gateway's entry, and each patch of an overlay.
    pub fn settings(&self) -> Vec<&Node> {
        fn collect<'a>(node: &'a Node, settings: &mut Vec<&'a Node>) {
            for leaf in node.leaves() {
                match leaf.origin.key.last_key() {
                    _ if leaf.items().is_empty() => settings.push(leaf),
                    Some("overlays") => settings.extend(
                        leaf.items()
                            .iter()
                            .flat_map(|overlay| overlay.items_at("patches")),
                    ),
                    Some("patches") if leaf.origin.key.steps().len() == 1 => {
                        settings.extend(leaf.items())
                    }
                    Some("ingressGateways" | "egressGateways") => leaf
                        .items()
                        .iter()
                        .for_each(|entry| collect(entry, settings)),
                    _ => settings.push(leaf),
                }
            }
        }
        let mut settings = Vec::new();
        for (_, part) in self.install.entries_at("spec") {
            collect(part, &mut settings);
        }
        settings
    }

    /// The version that an install states, and the key that states it.
    pub fn stated_version(install: &Install) -> Option<(MeshVersion, &'static str)> {
        if install.is_operator() {
            return Self::version_of_operator(install);
        }
        let version =
            super::chart_version::resolve(&install.text_at("spec.version").unwrap_or_default())?;
        Some((version, "the chart's version"))
    }

    pub fn version_of_operator(install: &Node) -> Option<(MeshVersion, &'static str)> {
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

impl Mesh {
    /// The places that a setting feeds, in words and each once.
    pub fn places_fed_by(&self, setting: &Node) -> BTreeSet<String> {
        let Some(Effect::Feeds { targets, .. }) = self.effects().of(setting) else {
            return BTreeSet::new();
        };
        let describe = |Target { chart, place }: &Target| {
            let owner = chart.map_or("the mesh", |index| &self.charts[index].name);
            match (&*place.kind, &*place.path) {
                _ if place.is_injected() => "the proxies that istiod injects".into(),
                ("*", _) => format!("all objects of {owner}"),
                (kind, "") => format!("the {kind} of {owner}"),
                (kind, path) => format!("{path} in the {kind} of {owner}"),
            }
        };
        targets.into_iter().map(describe).collect()
    }
}
