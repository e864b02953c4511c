//! An ApplicationSet. What it generates is not known, so its overrides go unchecked.

use super::application::{application, sources_of};
use crate::render::kustomize::Kustomizer;
use crate::render::mention::mentions_mesh;
use crate::render::{Deployment, ObjectSource, Unchecked};
use crate::yaml::Node;

pub fn application_set(kustomizer: &Kustomizer, object: &Node) -> Deployment {
    let Some(template) = object.at("spec.template") else {
        return Deployment::default();
    };
    let can_matter = |overrides: &&Node| {
        ["patches", "components", "commonAnnotations"]
            .iter()
            .any(|key| overrides.get(key).is_some())
    };
    let overrides = sources_of(template)
        .iter()
        .filter_map(|source| source.get("kustomize"))
        .find(can_matter);
    let patch = object
        .at("spec.templatePatch")
        .filter(|patch| mentions_mesh(patch));
    let Some(at) = overrides.or(patch) else {
        return Deployment::default();
    };
    let inner = application(kustomizer, template);
    let unchecked = Unchecked::unapplied(at, "an ApplicationSet's overrides are not applied");
    Deployment {
        sources: vec![ObjectSource::Unbuilt(unchecked, inner.sources)],
        names_operator: inner.names_operator || patch.is_some(),
        ..inner
    }
}
