//! The knowledge in `rules/istio/`, put together for the one version in use.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::merge::merge;
use super::version::{MeshVersion, Versions, is_rewritten};
use crate::kube::template::is_truthy;
use crate::yaml::Node;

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

static CHARTS: LazyLock<Charts> =
    LazyLock::new(|| embedded(include_str!("../../rules/istio/charts.yaml")));
static ENV: LazyLock<HashMap<String, Vec<Ranged<Variable>>>> =
    LazyLock::new(|| embedded(include_str!("../../rules/istio/env.yaml")));

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
struct Charts {
    oldest: MeshVersion,
    newest: MeshVersion,
    when_unknown: MeshVersion,
    defaults: Vec<Ranged<Defaults>>,
    charts: HashMap<String, Vec<Ranged<Template>>>,
    profiles: Vec<Ranged<Profile>>,
    choices: Vec<Ranged<Choice>>,
    bundles: Vec<Ranged<Bundle>>,
    retired: Vec<Ranged<Retired>>,
}

#[derive(Deserialize)]
struct Ranged<T> {
    #[serde(flatten)]
    versions: Versions,
    #[serde(flatten)]
    fact: T,
}

#[derive(Deserialize)]
struct Defaults {
    values: Node,
}

#[derive(Deserialize)]
struct Profile {
    names: Vec<String>,
    spec: Node,
}

#[derive(Deserialize)]
struct Retired {
    paths: Vec<String>,
}

#[derive(Deserialize)]
struct Choice {
    kind: String,
    path: String,
}

/// The values that a profile, a platform or a compatibility version brings in.
#[derive(Deserialize)]
pub struct Bundle {
    pub kind: String,
    pub names: Vec<String>,
    pub values: Node,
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

/// One minor of upstream Istio.
pub struct IstioRelease {
    version: MeshVersion,
    pub defaults: Node,
    templates: HashMap<&'static str, Template>,
}

impl IstioRelease {
    pub fn modelling(version: Option<MeshVersion>) -> &'static Self {
        static RELEASES: LazyLock<Vec<OnceLock<IstioRelease>>> = LazyLock::new(|| {
            (0..=CHARTS.newest.minor_number())
                .map(|_| OnceLock::new())
                .collect()
        });
        let line = modelled_as(version);
        RELEASES[line.minor_number() as usize].get_or_init(|| Self::load(line))
    }

    fn load(version: MeshVersion) -> Self {
        let mut release = Self {
            version,
            defaults: Node::empty_map(),
            templates: HashMap::new(),
        };
        for layer in release.current(&CHARTS.defaults) {
            merge(&mut release.defaults, &layer.values);
        }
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

    /// Whether it renders with the new code in `operator/pkg/render` (1.28.10).
    pub fn is_rewritten(&self) -> bool {
        is_rewritten(Some(self.version))
    }

    /// The layers of a profile; none for an unknown name.
    pub fn profile(&self, name: &str) -> impl Iterator<Item = &'static Node> {
        let named = move |profile: &&Profile| profile.names.iter().any(|known| known == name);
        self.current(&CHARTS.profiles)
            .filter(named)
            .map(|profile| &profile.spec)
    }

    /// The value that chooses among the bundles of this kind.
    pub fn choice<'a>(&self, kind: &str, values: &'a Node) -> Option<&'a Node> {
        self.current(&CHARTS.choices)
            .filter(|choice| choice.kind == kind)
            .find_map(|choice| values.at(&choice.path).filter(|name| is_truthy(name)))
    }

    pub fn bundles(&self) -> impl Iterator<Item = &'static Bundle> + use<> {
        self.current(&CHARTS.bundles)
    }

    /// The paths under `spec` that an earlier version read, and this one does not.
    pub fn retired(&self) -> impl Iterator<Item = &'static String> + use<> {
        self.current(&CHARTS.retired)
            .flat_map(|retired| &retired.paths)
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
    MeshVersion::minor(minor.clamp(CHARTS.oldest.minor_number(), CHARTS.newest.minor_number()))
}

/// The profiles of every version.
pub fn profile_names() -> impl Iterator<Item = &'static str> {
    CHARTS
        .profiles
        .iter()
        .flat_map(|profile| &profile.fact.names)
        .map(String::as_str)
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
