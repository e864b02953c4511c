//! Kubernetes objects among a file's documents.

use std::collections::HashMap;
use std::sync::Arc;

use super::template::is_encrypted;
use super::workload::WorkloadKind;
use crate::secret;
use crate::yaml::{Node, Source};

/// The annotations with which `iop-lint snapshot` stamps its `List`.
pub const SNAPSHOT_FORMAT_KEY: &str = "iop-lint/snapshot-format";
pub const SNAPSHOT_TIME_KEY: &str = "iop-lint/snapshot-time";

/// The document itself, or the items of a `List`.
pub fn unpack(document: Node) -> Vec<Node> {
    match (document.str_at("kind"), document.get("items")) {
        (Some(kind), Some(items)) if kind.ends_with("List") => {
            items.items().iter().cloned().flat_map(unpack).collect()
        }
        _ => vec![document],
    }
}

/// The objects that a file deploys. A stamped snapshot deploys none.
pub fn deployed(documents: Vec<Node>) -> impl Iterator<Item = Node> {
    let is_deployed = |document: &Node| annotation(document, SNAPSHOT_FORMAT_KEY).is_none();
    documents.into_iter().filter(is_deployed).flat_map(unpack)
}

pub fn is_workload(object: &Node) -> bool {
    object
        .str_at("kind")
        .and_then(WorkloadKind::named)
        .is_some()
}

/// The objects of Flux and Argo CD that say what is deployed, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeployerKind {
    FluxKustomization,
    HelmRelease,
    Application,
    ApplicationSet,
}

impl DeployerKind {
    pub fn named(kind: &str) -> Option<Self> {
        match kind {
            "Kustomization" => Some(Self::FluxKustomization),
            "HelmRelease" => Some(Self::HelmRelease),
            "Application" => Some(Self::Application),
            "ApplicationSet" => Some(Self::ApplicationSet),
            _ => None,
        }
    }

    pub fn of(object: &Node) -> Option<Self> {
        let kind = Self::named(object.str_at("kind")?)?;
        (api_group(object) == kind.group()).then_some(kind)
    }

    pub fn group(self) -> &'static str {
        match self {
            Self::FluxKustomization => "kustomize.toolkit.fluxcd.io",
            Self::HelmRelease => "helm.toolkit.fluxcd.io",
            Self::Application | Self::ApplicationSet => "argoproj.io",
        }
    }
}

pub fn is_config(object: &Node) -> bool {
    api_group(object).is_empty() && matches!(object.str_at("kind"), Some("ConfigMap" | "Secret"))
}

/// A Flux source, such as a GitRepository or a HelmChart.
pub fn is_flux_source(object: &Node) -> bool {
    api_group(object) == "source.toolkit.fluxcd.io"
}

/// Flux's GitRepository, or a reference to one.
pub fn is_git_source(object: &Node) -> bool {
    object.str_at("kind") == Some("GitRepository")
}

/// A Flux or Argo CD object, or one that it may refer to.
pub fn is_deployer_setting(object: &Node) -> bool {
    DeployerKind::of(object).is_some() || is_flux_source(object) || is_config(object)
}

/// Whether the text of one document plainly has an API group of neither Flux nor Argo CD, and so holds no such object.
/// CRDs and Flux's own workloads are most of a Flux repository's bytes.
pub fn is_plainly_no_setting(document: &str) -> bool {
    plain_api_group(document)
        .is_some_and(|group| !group.ends_with("fluxcd.io") && group != "argoproj.io")
}

/// Whether this text may have a patch that points a Flux Kustomization at another folder.
pub fn may_patch_flux_path(text: &[u8]) -> bool {
    let has = |word: &str| memchr::memmem::find(text, word.as_bytes()).is_some();
    has("/spec/path") || (has(DeployerKind::FluxKustomization.group()) && has("path:"))
}

/// The API group of a document that is one object, if it is written in the usual way.
pub fn plain_api_group(document: &str) -> Option<&str> {
    let mut lines = document.lines();
    let version = lines.find_map(|line| line.strip_prefix("apiVersion: "))?;
    let (group, _) = version.split_once('/')?;
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-.".contains(&byte);
    let is_list = memchr::memmem::find(document.as_bytes(), b"\nitems:").is_some();
    (group.bytes().all(is_plain) && !is_list).then_some(group)
}

/// The data of a ConfigMap or a Secret, as text, with the secret values concealed. What SOPS encrypted stays as it is.
pub fn config_data(object: &Node) -> Node {
    use base64::Engine;
    let mut data = Node::empty_map();
    for (key, value) in object.entries_at("data") {
        let encoded = if object.str_at("kind") == Some("Secret") {
            value.as_str()
        } else {
            None
        };
        *data.slot(key) =
            match encoded.and_then(|text| base64::prelude::BASE64_STANDARD.decode(text).ok()) {
                Some(bytes) => Node::from(&*String::from_utf8_lossy(&bytes))
                    .with_origin(value.origin.derived()),
                None => value.clone(),
            };
    }
    for (key, value) in object.entries_at("stringData") {
        *data.slot(key) = value.clone();
    }
    conceal_values_of(object, &mut data);
    data
}

/// Conceals what is secret in `part`, which was read from `object`. A finding may point at such a value, but
/// does not quote its line.
pub fn conceal_values_of(object: &Node, part: &mut Node) {
    fn conceal(node: &mut Node, is_secret: bool, sources: &mut HashMap<String, Arc<Source>>) {
        for child in node.children_mut() {
            conceal(child, is_secret, sources);
        }
        if node.is_collection() || is_encrypted(node) || !(is_secret || node.origin.is_secret()) {
            return;
        }
        *node = secret::conceal(node);
        if let Some(span) = &mut node.origin.span {
            let source = sources
                .entry(span.path().into())
                .or_insert_with(|| span.source().to_secret());
            *span = source.span(span.range());
        }
    }
    conceal(
        part,
        object.str_at("kind") == Some("Secret"),
        &mut HashMap::new(),
    );
}

pub fn annotation<'a>(object: &'a Node, key: &str) -> Option<&'a Node> {
    object.at("metadata.annotations")?.get(key)
}

/// The value of an annotation, or else of a label.
pub fn marker<'a>(object: &'a Node, key: &str) -> Option<&'a str> {
    let label = || object.at("metadata.labels")?.get(key);
    annotation(object, key).or_else(label)?.as_str()
}

/// Empty for the core group.
pub fn api_group(object: &Node) -> &str {
    object
        .str_at("apiVersion")
        .and_then(|version| version.split_once('/'))
        .map_or("", |(group, _)| group)
}

/// An object of Kubernetes itself or of Istio's traffic rules, which no deployer takes settings from.
pub fn is_ordinary(object: &Node) -> bool {
    if object.str_at("apiVersion").is_none() || object.text_at("metadata.name").is_none() {
        return false;
    }
    match (api_group(object), object.str_at("kind").unwrap_or_default()) {
        ("", kind) => {
            matches!(
                kind,
                "Service" | "ServiceAccount" | "Namespace" | "Pod" | "PersistentVolumeClaim"
            )
        }
        ("apps" | "batch" | "autoscaling" | "policy", _) => true,
        ("networking.k8s.io" | "gateway.networking.k8s.io" | "rbac.authorization.k8s.io", _) => {
            true
        }
        ("networking.istio.io" | "security.istio.io" | "telemetry.istio.io", _) => true,
        _ => false,
    }
}

/// `namespace/name`, or as much of that as the object has.
pub fn qualified_name(object: &Node) -> Option<String> {
    let name = object.text_at("metadata.name")?;
    match object.text_at("metadata.namespace") {
        Some(namespace) => Some(format!("{namespace}/{name}")),
        None => Some(name.into()),
    }
}

/// An item of a container's `env`.
pub fn env_variable(name: &str, value: Node) -> Node {
    let origin = value.origin.clone();
    Node::map([("name", Node::from(name)), ("value", value)]).with_origin(origin)
}

/// The key by which a strategic merge patch tells the items of a list apart. Any other list is replaced whole.
pub fn merge_key(kind: &str, list: &str) -> Option<&'static str> {
    let has_pods = WorkloadKind::named(kind).is_some();
    match list {
        "ports" if kind == "Service" => Some("port"),
        "webhooks" if kind.ends_with("WebhookConfiguration") => Some("name"),
        "containers" | "env" | "imagePullSecrets" | "initContainers" | "volumes" if has_pods => {
            Some("name")
        }
        "ports" if has_pods => Some("containerPort"),
        "volumeMounts" if has_pods => Some("mountPath"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::is_plainly_no_setting;

    #[test]
    fn a_document_is_ruled_out_only_by_a_plain_foreign_group() {
        assert!(is_plainly_no_setting(
            "---\napiVersion: apps/v1\nkind: Deployment"
        ));
        let others = [
            "apiVersion: v1\nkind: ConfigMap",
            "apiVersion: source.toolkit.fluxcd.io/v1",
            "apiVersion: argoproj.io/v1alpha1",
            "apiVersion: 'argoproj.io/v1alpha1'",
            "apiVersion: v1 # not apps/v1",
            "{apiVersion: apps/v1}",
            "apiVersion: apps/v1\nkind: DeploymentList\nitems: []",
        ];
        for document in others {
            assert!(!is_plainly_no_setting(document), "{document}");
        }
    }
}
