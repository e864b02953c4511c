//! A resource of the Sail operator, as the release that it stands for (`pkg/revision/values.go` and
//! `pkg/istiovalues` in istio-ecosystem/sail-operator).

use super::charts::ChartRelease;
use super::component::Role;
use super::helm::chart_of;
use super::version::MeshVersion;
use crate::install::Install;
use crate::yaml::Node;

/// The keys that the CRD has under `spec.values`.
pub fn value_keys(role: Role) -> &'static [&'static str] {
    match role {
        Role::Cni => &["cni", "global"],
        Role::Ztunnel => &["global", "ztunnel"],
        _ => &[
            "base",
            "compatibilityVersion",
            "defaultRevision",
            "experimental",
            "gatewayClasses",
            "global",
            "istiodRemote",
            "meshConfig",
            "pilot",
            "profile",
            "revision",
            "sidecarInjectorWebhook",
            "telemetry",
        ],
    }
}

pub fn release(resource: &Install, presumed: Option<MeshVersion>) -> ChartRelease {
    let (role, release) = chart_of(resource, presumed);
    let known = resource
        .entries_at("spec.values")
        .filter(|(key, _)| value_keys(role).contains(&&***key));
    let mut values = Node::map(known.map(|(key, value)| (key.clone(), value.clone())));
    let mut layers = Vec::from_iter(profile(resource).map(|name| Node::map([("profile", name)])));
    let unprefixed = values.remove("ztunnel");
    layers.extend([values].into_iter().chain(unprefixed));

    let usual = if role == Role::Pilot {
        "istio-system"
    } else if role == Role::Cni {
        "istio-cni"
    } else {
        "ztunnel"
    };
    let namespace = resource
        .at("spec.namespace")
        .cloned()
        .unwrap_or_else(|| usual.into());
    if role == Role::Pilot {
        // Sail sets these itself, whatever the values say.
        let namespace = namespace.clone().with_origin(namespace.origin.as_cause());
        layers.push(Node::map([
            ("revision", revision(resource)),
            ("global", Node::map([("istioNamespace", namespace)])),
        ]));
    }
    ChartRelease::new(
        role,
        role.default_name(),
        &namespace.text().unwrap_or_default(),
        release,
        layers,
    )
}

/// The charts' profile that Sail's own profile of this name picks.
fn profile(resource: &Install) -> Option<Node> {
    let own = resource.at("spec.profile")?;
    let name = match own.as_str()? {
        "openshift-ambient" => "ambient",
        name @ ("ambient" | "demo" | "preview" | "remote" | "stable") => name,
        _ => return None,
    };
    Some(Node::from(name).with_origin(own.origin.as_cause()))
}

fn revision(resource: &Install) -> Node {
    let name = resource.at("metadata.name").cloned().unwrap_or_default();
    let mut text = name.text().unwrap_or_default().into_owned();
    if resource.str_at("spec.updateStrategy.type") == Some("RevisionBased") {
        text = format!(
            "{text}-{}",
            resource
                .text_at("spec.version")
                .unwrap_or_default()
                .replace('.', "-")
        );
    } else if text == "default" {
        text.clear();
    }
    Node::from(text).with_origin(name.origin.as_cause())
}
