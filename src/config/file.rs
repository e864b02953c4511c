//! `.iop-lint.yaml` as it is written. The doc comments here are the descriptions in its JSON Schema.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::yaml::{Dialect, Source, parse};

/// The config of iop-lint. Paths and globs are relative to this file.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, rename_all = "kebab-case", deny_unknown_fields)]
pub struct ConfigFile {
    /// Which operator's behaviour to assume.
    pub policy: Option<String>,
    /// Such as "1.18.7-r3". Without it, the version that each IstioOperator or its snapshot states is used.
    pub mesh_version: Option<String>,
    /// A snapshot of the cluster, or several files that make one.
    pub live: Option<Paths>,
    /// The mildest finding that fails a run.
    pub fail_on: Option<FailOn>,
    /// Files and folders that are not checked.
    pub exclude: Vec<String>,
    /// The level of each rule, by id.
    pub rules: BTreeMap<String, RuleLevel>,
    /// Such as "7d" or "12h".
    pub max_snapshot_age: Option<String>,
    /// Kustomizations that are deployed although another root builds on them.
    pub roots: Vec<String>,
    /// Settings for the clusters of one repository. For each setting, the last match wins.
    pub overrides: Vec<Override>,
    /// How charts are installed. One that is not listed gets its default values.
    pub helm: Vec<ChartEntry>,
    /// Files that `istioctl install` merges. Each item is one root, named after its last file.
    pub layers: Vec<LayersEntry>,
    /// Releases of Istio's charts that a script installs. Each item is one root.
    pub releases: Vec<ReleaseEntry>,
    /// With `--exec`, other renderers to run, such as helmfile or jsonnet.
    pub commands: Vec<CommandEntry>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[serde(rename = "Command", expecting = "struct Command")]
pub struct CommandEntry {
    /// What findings call this root.
    pub name: String,
    /// Globs for the files that its output rests on.
    pub inputs: Vec<String>,
    /// The program and its arguments. No shell reads them.
    pub run: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Override {
    /// Globs, matched against the root, or against the file of an IstioOperator that has no root.
    pub paths: Vec<String>,
    /// What findings, plans and `accept[...]` call the cluster. Without it, that is the root's name.
    pub cluster: Option<String>,
    /// The `--context` of the kubectl commands that are suggested.
    pub context: Option<String>,
    pub policy: Option<String>,
    pub mesh_version: Option<String>,
    pub live: Option<Paths>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[serde(rename = "Chart", expecting = "struct Chart")]
pub struct ChartEntry {
    /// The chart's folder.
    pub chart: String,
    /// Values files; later ones win.
    #[serde(default)]
    pub values: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[serde(rename = "Layers", expecting = "a mapping with `files`")]
pub struct LayersEntry {
    /// Those given to `-f`, in order.
    pub files: Vec<String>,
    /// What is given to `--set`, each as `path=value`.
    #[serde(default)]
    pub set: Vec<String>,
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[serde(rename = "Release", expecting = "a mapping with `chart`")]
pub struct ReleaseEntry {
    /// base, istiod, gateway, cni or ztunnel.
    pub chart: String,
    /// The chart's version, or a range. Without it, the newest.
    pub version: Option<String>,
    /// The release's name. Without it, the chart's.
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// Values files; later ones win.
    #[serde(default)]
    pub values: Vec<String>,
    /// What is given to `--set`, each as `path=value`.
    #[serde(default)]
    pub set: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a path or a list of paths")]
pub enum Paths {
    One(String),
    Several(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    Error,
    Warning,
    Never,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RuleLevel {
    Off,
    Warning,
    Error,
}

impl ConfigFile {
    pub fn parse(shown: &str, bytes: Vec<u8>) -> Result<Self> {
        let source = Source::new(shown, bytes);
        let mut documents = parse(&source, Dialect::Kustomize)
            .map_err(|error| Error::about(format!("{shown}:{}", error.span.start().line), error))?;
        let Some(document) = documents.pop() else {
            return Ok(Self::default());
        };
        if !documents.is_empty() {
            return Err(Error::about(
                shown,
                "the config is one document, and this file has several",
            ));
        }
        document
            .deserialize_into()
            .map_err(|error| Error::about(shown, error))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::policy::Policy;
    use crate::rules::RULES;

    #[test]
    fn the_published_schema_is_current() {
        let mut schema = schemars::generate::SchemaSettings::draft07()
            .into_generator()
            .into_root_schema_for::<ConfigFile>()
            .to_value();
        let policies: Json = Policy::all().map(|policy| policy.name.as_str()).collect();
        schema["title"] = crate::files::CONFIG_NAME.into();
        schema["properties"]["policy"]["enum"] = policies.clone();
        schema["definitions"]["Override"]["properties"]["policy"]["enum"] = policies;
        schema["properties"]["rules"]["propertyNames"] =
            json!({"enum": RULES.iter().map(|rule| rule.id).collect::<Json>()});
        let current = serde_json::to_string_pretty(&schema).unwrap() + "\n";

        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/iop-lint.schema.json");
        if std::env::var_os("UPDATE_SCHEMA").is_some() {
            std::fs::write(path, &current).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == current,
            "refresh it with: UPDATE_SCHEMA=1 cargo test schema"
        );
    }
}
