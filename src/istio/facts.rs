//! The knowledge in `rules/istio/`, put together for the one version in use.

use std::collections::{BTreeSet, HashMap};
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::component::Role;
use super::tables::{self, ChartTable, RELEASES};
use super::version::{MeshVersion, Versions, is_rewritten};
use crate::yaml::Node;
use crate::yaml::merge::merge;

/// Parses a file of `rules/`.
#[expect(
    clippy::expect_used,
    reason = "the files are compiled in, and tests load each of them"
)]
pub fn embedded<T: DeserializeOwned>(text: &str) -> T {
    let load = || {
        let mut value: serde_yaml::Value = serde_yaml::from_str(text)?;
        value.apply_merge()?;
        serde_yaml::from_value(value)
    };
    load().expect("a valid file under rules/")
}

pub(super) static CHARTS: LazyLock<Charts> =
    LazyLock::new(|| embedded(include_str!("../../rules/istio/charts.yaml")));
pub(super) static ENV: LazyLock<HashMap<String, Vec<Ranged<Variable>>>> =
    LazyLock::new(|| embedded(include_str!("../../rules/istio/env.yaml")));

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub(super) struct Charts {
    when_unknown: MeshVersion,
    charts: HashMap<String, Vec<Ranged<Template>>>,
    choices: Vec<Ranged<Choice>>,
}

#[derive(Deserialize)]
pub(super) struct Ranged<T> {
    #[serde(flatten)]
    versions: Versions,
    #[serde(flatten)]
    fact: T,
}

/// A value that picks a bundle: the values that a profile, a platform or a compatibility version brings in.
#[derive(Deserialize)]
pub struct Choice {
    pub prefix: String,
    pub path: String,
}

/// What a chart writes into its workload.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Template {
    pub container: String,
    /// By field name.
    pub fixed: Node,
}

/// A row of `rules/istio/env.yaml`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Variable {
    pub name: String,
    pub from: Vec<String>,
    value: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<Node>,
    pub when: Option<String>,
    pub each: Option<String>,
    #[serde(skip)]
    item: OnceLock<Node>,
}

impl Variable {
    /// The item of `env` when no value feeds it, built only once.
    pub fn unfed(&self) -> Option<&Node> {
        let (key, value) = match (&self.reference, &self.value) {
            (Some(reference), _) => ("valueFrom", reference.clone()),
            (None, value) => ("value", value.as_deref()?.into()),
        };
        Some(
            self.item
                .get_or_init(|| Node::map([("name", self.name.as_str().into()), (key, value)])),
        )
    }
}

/// One release of upstream Istio.
pub struct IstioRelease {
    pub version: MeshVersion,
    /// The `spec` of each profile of the operator, by name.
    pub profiles: Node,
    pub bundles: Node,
    tables: [OnceLock<ChartTable>; Role::COUNT],
    templates: HashMap<&'static str, Template>,
}

impl IstioRelease {
    /// A version with no patch, or with one that the tables lack, gets the newest of its minor.
    pub fn modelling(version: Option<MeshVersion>) -> &'static Self {
        static LOADED: LazyLock<Vec<Vec<OnceLock<IstioRelease>>>> = LazyLock::new(|| {
            let patches = |newest: &MeshVersion| {
                (0..=newest.patch_number().unwrap_or(0))
                    .map(|_| OnceLock::new())
                    .collect()
            };
            RELEASES.iter().map(patches).collect()
        });
        let minor = modelled_as(version).minor_number();
        let patches = &LOADED[(minor - RELEASES[0].minor_number()) as usize];
        let own = version
            .filter(|version| version.minor_number() == minor)
            .and_then(MeshVersion::patch_number);
        let patch = own.unwrap_or(u32::MAX).min(patches.len() as u32 - 1);
        patches[patch as usize].get_or_init(|| Self::load(MeshVersion::patch(minor, patch)))
    }

    fn load(version: MeshVersion) -> Self {
        let mut release = Self {
            version,
            profiles: tables::trees(tables::PROFILES, version),
            bundles: tables::trees(tables::BUNDLES, version),
            tables: Default::default(),
            templates: HashMap::new(),
        };
        for (name, layers) in &CHARTS.charts {
            let mut template = Template {
                fixed: Node::empty_map(),
                ..Template::default()
            };
            for layer in release.current(layers) {
                template.container.push_str(&layer.container);
                if layer.fixed.is_map() {
                    merge(&mut template.fixed, &layer.fixed);
                }
            }
            release.templates.insert(name, template);
        }
        release
    }

    pub fn is_in(&self, versions: Versions) -> bool {
        versions.may_contain(Some(self.version))
    }

    pub fn is_since(&self, minor: u32) -> bool {
        self.version.minor_number() >= minor
    }

    pub fn is_from(&self, minor: u32, patch: u32) -> bool {
        !self.version.is_before(MeshVersion::patch(minor, patch))
    }

    /// Whether it renders with the new code in `operator/pkg/render` (1.28.10).
    pub fn is_rewritten(&self) -> bool {
        is_rewritten(Some(self.version))
    }

    pub fn table(&self, role: Role) -> &ChartTable {
        let choices = self.choices().map(|choice| choice.path.as_str());
        self.tables[role as usize].get_or_init(|| ChartTable::load(role, self.version, choices))
    }

    /// The values that this choice can have.
    pub fn bundles_for<'a>(&'a self, choice: &'a Choice) -> impl Iterator<Item = &'a str> {
        let is_of_other = move |name: &str| {
            self.choices().any(|other| {
                other.prefix.len() > choice.prefix.len() && name.starts_with(&other.prefix)
            })
        };
        self.bundles
            .entries()
            .filter(move |(name, _)| !is_of_other(name))
            .filter_map(|(name, _)| name.strip_prefix(&choice.prefix))
    }

    pub fn choices(&self) -> impl Iterator<Item = &'static Choice> + use<> {
        self.current(&CHARTS.choices)
    }

    pub fn template(&self, chart: &str) -> Option<&Template> {
        self.templates.get(chart)
    }

    pub fn variables(&self, table: &str) -> impl Iterator<Item = &'static Variable> + use<> {
        self.current(ENV.get(table).map_or(&[], Vec::as_slice))
    }

    fn current<T>(&self, facts: &'static [Ranged<T>]) -> impl Iterator<Item = &'static T> + use<T> {
        let version = Some(self.version);
        facts
            .iter()
            .filter(move |ranged| ranged.versions.may_contain(version))
            .map(|ranged| &ranged.fact)
    }
}

/// The minor whose charts stand for this version.
pub fn modelled_as(version: Option<MeshVersion>) -> MeshVersion {
    let minor = version.unwrap_or(CHARTS.when_unknown).minor_number();
    let (oldest, newest) = (RELEASES[0], RELEASES[RELEASES.len() - 1]);
    MeshVersion::minor(minor.clamp(oldest.minor_number(), newest.minor_number()))
}

/// Whether the version is newer than any that the tables know.
pub fn is_past_tables(version: Option<MeshVersion>) -> bool {
    version.is_some_and(|own| modelled_as(version).is_before(own))
}

pub fn profiles_of(version: Option<MeshVersion>) -> impl Iterator<Item = &'static str> {
    let profiles = &IstioRelease::modelling(version).profiles;
    profile_names().filter(move |name| version.is_none() || profiles.get(name).is_some())
}

/// The profiles of every version.
pub fn profile_names() -> impl Iterator<Item = &'static str> {
    static NAMES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
        tables::rows(tables::PROFILES)
            .map(|row| row.section)
            .collect()
    });
    NAMES.iter().copied().filter(|name| !name.starts_with('('))
}

/// Whether any chart of any version sets a variable of this name.
pub fn is_chart_variable(name: &str) -> bool {
    ENV.values().flatten().any(|row| row.fact.name == name)
}

/// Whether some chart gives this name to the container that `k8s` applies to.
pub fn is_main_container(name: &str) -> bool {
    CHARTS
        .charts
        .values()
        .flatten()
        .any(|template| template.fact.container == name)
}
