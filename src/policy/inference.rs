//! Chooses a policy from the signs of a vendor in an IstioOperator and its cluster.

use aho_corasick::AhoCorasick;

use crate::istio::{Mesh, MeshVersion};
use crate::policy::{Policy, Signs};
use crate::yaml::Node;

/// A policy, and how it was chosen.
#[derive(Clone, Debug)]
pub struct PolicyChoice {
    pub policy: &'static Policy,
    pub source: PolicySource,
}

/// Where a policy came from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PolicySource {
    /// Nothing shows the vendor.
    Assumed,
    /// Describes the sign, such as `the hub docker.io/istio`.
    Sign(String),
    Config,
    Flag,
}

impl PolicySource {
    /// As a plan shows it.
    pub fn name(&self) -> &str {
        match self {
            Self::Assumed => "assumed",
            Self::Sign(sign) => sign,
            Self::Config => "config",
            Self::Flag => "--policy",
        }
    }

    pub fn is_inferred(&self) -> bool {
        matches!(self, Self::Assumed | Self::Sign(_))
    }
}

impl Default for PolicyChoice {
    fn default() -> Self {
        Self {
            policy: Policy::standard(),
            source: PolicySource::Assumed,
        }
    }
}

impl PolicyChoice {
    /// A release has no operator of any vendor.
    pub fn for_release() -> Self {
        let policy = Policy::all()
            .find(|policy| !policy.has_key_fields())
            .unwrap_or(Policy::standard());
        Self {
            policy,
            source: PolicySource::Sign("a Helm release".into()),
        }
    }

    /// The first policy that shows in one of the objects or versions.
    pub fn infer(objects: &[&Node], versions: &[MeshVersion]) -> Self {
        let mut versions = versions.to_vec();
        for object in objects {
            versions.extend(Mesh::version_of_operator(object).map(|(version, _)| version));
        }
        for policy in Policy::all() {
            let sign = policy
                .signs
                .in_versions(&versions)
                .or_else(|| objects.iter().find_map(|object| policy.sign_in(object)));
            if let Some(sign) = sign {
                return Self {
                    policy,
                    source: PolicySource::Sign(sign),
                };
            }
        }
        Self::default()
    }

    /// What [`Self::infer`] would choose from the evidence behind both.
    pub fn or(self, other: Option<&Self>) -> Self {
        let rank = |choice: &Self| {
            let position = Policy::all().position(|policy| policy.name == choice.policy.name);
            (choice.source == PolicySource::Assumed, position)
        };
        match other {
            Some(other) if rank(other) < rank(&self) => other.clone(),
            _ => self,
        }
    }
}

impl Policy {
    fn sign_in(&self, object: &Node) -> Option<String> {
        if let Some(name) = object.str_at("metadata.name")
            && self.signs.names.iter().any(|known| known == name)
        {
            return Some(format!("the name {name}"));
        }
        self.sign_below(object)
    }

    fn sign_below(&self, node: &Node) -> Option<String> {
        if let Some(text) = node.as_str() {
            return self.signs.in_text(text);
        }
        for (key, value) in node.entries() {
            if self.resembles_annotation(key) {
                return Some("the annotation".into());
            }
            let sign = self
                .signs
                .in_text(key)
                .or_else(|| self.signs.in_hub(key, value));
            if sign.is_some() {
                return sign;
            }
        }
        node.children().find_map(|child| self.sign_below(child))
    }
}

impl Signs {
    fn in_versions(&self, versions: &[MeshVersion]) -> Option<String> {
        let version = versions.iter().find(|version| {
            (self.vendor_build && version.has_build())
                || self.since.is_some_and(|since| !version.is_before(since))
        })?;
        Some(format!("the version {version}"))
    }

    fn in_text(&self, text: &str) -> Option<String> {
        let searcher = self.searcher.get_or_init(|| {
            AhoCorasick::builder()
                .ascii_case_insensitive(true)
                .build(&self.words)
                .ok()
        });
        let searcher = searcher
            .as_ref()
            .filter(|one| one.min_pattern_len() <= text.len())?;
        let word = self.words.get(searcher.find(text)?.pattern().as_usize())?;
        Some(format!("`{}`", word.trim_end_matches(['/', '-'])))
    }

    fn in_hub(&self, key: &str, value: &Node) -> Option<String> {
        if !matches!(key, "hub" | "image") {
            return None;
        }
        let is_from = |hub: &&String| {
            let rest = value
                .as_str()
                .and_then(|text| text.strip_prefix(hub.as_str()));
            rest.is_some_and(|rest| rest.starts_with('/') || (rest.is_empty() && key == "hub"))
        };
        Some(format!("the hub {}", self.hubs.iter().find(is_from)?))
    }
}
