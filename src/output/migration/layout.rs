//! What every target's files are made from.

use std::collections::BTreeMap;

use crate::istio::Role;
use crate::istio::migration::NewRelease;
use crate::yaml::{Node, Style, to_commented_block};

pub const DEFAULT_CHART_REPO: &str = "https://blob.istio.io/istio-release/charts";
/// The folder for what all clusters share, with its final slash.
pub const BASE: &str = "base/";

/// The text of each file, by its path.
pub type Files = BTreeMap<String, String>;

/// The tool that will install the releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    Flux,
    Argocd,
    Kustomize,
    Helm,
}

/// Where the files go, and what they refer to.
#[derive(Clone)]
pub struct Destination {
    pub target: Target,
    pub chart_repo: String,
    /// The output folder from the top of the repository, with a final slash.
    pub folder: String,
    /// The address of this repository, if it has one.
    pub origin: Option<String>,
}

/// The releases of one cluster.
pub struct MigratedCluster {
    /// Below the output folder, with a final slash. Empty if there is only one cluster.
    pub folder: String,
    pub operators: Vec<OldOperator>,
    /// In the order in which they are installed.
    pub releases: Vec<NewRelease>,
}

/// An IstioOperator that is handed over.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct OldOperator {
    pub name: String,
    pub namespace: String,
    pub revision: Option<String>,
    /// False if only istioctl reads it.
    pub has_controller: bool,
}

impl MigratedCluster {
    /// Those of a chart that is published on every version.
    pub fn published(&self) -> impl Iterator<Item = &NewRelease> {
        self.releases
            .iter()
            .filter(|release| release.role != Role::RemotePilot)
    }

    pub fn has_namesake(&self, release: &NewRelease) -> bool {
        self.releases
            .iter()
            .any(|other| other.name == release.name && other.namespace != release.namespace)
    }

    /// The start of the names of a release's files.
    pub fn stem(&self, release: &NewRelease) -> String {
        let is_reserved = ["kustomization", "repository"].contains(&release.name.as_str());
        file_name(&if self.has_namesake(release) || is_reserved {
            format!("{}-{}", release.name, release.namespace)
        } else {
            release.name.clone()
        })
    }

    /// The values of the chart `istiod-remote`, which people install by hand.
    pub fn unpublished_files(&self) -> Files {
        let remote = self
            .releases
            .iter()
            .filter(|release| release.role == Role::RemotePilot);
        remote
            .map(|release| {
                (
                    format!("{}{}.values", self.folder, self.stem(release)),
                    to_commented_block(&release.values),
                )
            })
            .collect()
    }
}

/// With only the letters that are safe in a path and in a shell.
pub fn file_name(name: &str) -> String {
    let safe: String = name
        .chars()
        .map(|letter| {
            if letter.is_alphanumeric() || letter == '_' {
                letter
            } else {
                '-'
            }
        })
        .collect();
    Some(safe.trim_matches('-'))
        .filter(|name| !name.is_empty())
        .unwrap_or("unnamed")
        .into()
}

pub fn object(version: &str, kind: &str, name: &str, namespace: &str, spec: Node) -> Node {
    let metadata = Node::map([("name", Node::from(name)), ("namespace", namespace.into())]);
    Node::map([
        ("apiVersion", version.into()),
        ("kind", kind.into()),
        ("metadata", metadata),
        ("spec", spec),
    ])
}

/// `true`, or else nothing.
pub fn switch(is_on: bool) -> Node {
    if is_on {
        Node::from(true)
    } else {
        Node::default()
    }
}

pub fn texts<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> Node {
    Node::list(items.into_iter().map(|item| item.as_ref().into()))
}

pub fn kustomization(parts: Node) -> String {
    "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n".to_owned()
        + &to_commented_block(&parts)
}

/// The entries of `patches`, each with its patch as a text.
pub fn patches(release: &NewRelease) -> Vec<Node> {
    let entry = |entry: &Node| {
        let mut text = Node::from(to_commented_block(entry.get("patch")?).trim_end());
        text.origin.style = Style::BlockScalar;
        Some(Node::map([
            ("target", entry.get("target")?.clone()),
            ("patch", text),
        ]))
    };
    release.patches.iter().filter_map(entry).collect()
}

/// A mapping that may be empty.
pub fn values_file(values: &Node) -> String {
    if values.is_empty() {
        "{}\n".into()
    } else {
        to_commented_block(values)
    }
}
