//! The field names of an IstioOperator, from `rules/istio/fields.yaml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;

use super::facts::embedded;
use super::version::{MeshVersion, Versions};
use crate::yaml::Node;

/// The fields that one kind of mapping may have.
pub type Level = IndexMap<String, Definition>;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Definition {
    /// `None` takes anything.
    pub shape: Option<Shape>,
    pub of: Option<String>,
    #[serde(default)]
    pub mistaken_for: Vec<String>,
    #[serde(flatten)]
    pub versions: Versions,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    Scalar,
    Boolean,
    Integer,
    Map,
    List,
}

pub fn level(name: &str) -> Option<&'static Level> {
    static LEVELS: LazyLock<HashMap<String, Level>> =
        LazyLock::new(|| embedded(include_str!("../../rules/istio/fields.yaml")));
    LEVELS.get(name)
}

/// The definition of `key`. Up to 1.13 the protobuf definitions also accept `replica_count` for `replicaCount`.
pub fn lookup(
    level: &'static Level,
    key: &str,
    version: Option<MeshVersion>,
) -> Option<&'static Definition> {
    let snake_case = Versions {
        since: None,
        until: Some(MeshVersion::minor(13)),
    }
    .may_contain(version);
    let respelt = || {
        level
            .iter()
            .find(|(name, _)| snake_case && is_snake_case_of(key, name))
    };
    level
        .get(key)
        .or_else(|| respelt().map(|(_, definition)| definition))
}

/// The value of a field under either of its spellings.
pub fn field<'a>(parent: &'a Node, name: &str) -> Option<&'a Node> {
    let respelt = || {
        parent
            .entries()
            .find(|(key, node)| is_snake_case_of(key, name) && !node.is_null())
    };
    parent.get(name).or_else(|| respelt().map(|(_, node)| node))
}

fn is_snake_case_of(key: &str, name: &str) -> bool {
    let spelt = name.chars().flat_map(|letter| {
        letter
            .is_uppercase()
            .then_some('_')
            .into_iter()
            .chain(letter.to_lowercase())
    });
    key.contains('_') && spelt.eq(key.chars())
}
