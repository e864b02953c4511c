//! Where a root's objects come from.

use std::sync::Arc;

use super::helm::HelmRelease;
use super::inputs::Inputs;
use super::kustomize::Kustomization;
use super::post_build::PostBuild;
use super::unchecked::Unchecked;
use crate::files::TreePath;

#[derive(Clone)]
pub enum ObjectSource {
    Files(Vec<TreePath>),
    /// With what Flux does after the build, if Flux builds it.
    Kustomize(Arc<Kustomization>, Option<PostBuild>),
    Helm(HelmRelease),
    /// Sources that we cannot build, and why. Their files are still inputs.
    Unbuilt(Unchecked, Vec<ObjectSource>),
}

impl ObjectSource {
    /// Each of `sources`, with those inside an unbuilt one in its place.
    pub fn flatten(sources: &[Self]) -> Vec<&Self> {
        let mut flat = Vec::new();
        for source in sources {
            match source {
                Self::Unbuilt(_, inner) => flat.extend(Self::flatten(inner)),
                _ => flat.push(source),
            }
        }
        flat
    }
}

/// What a Flux or Argo CD object deploys.
#[derive(Clone, Default)]
pub struct Deployment {
    pub sources: Vec<ObjectSource>,
    /// What was looked at to find the sources.
    pub inputs: Inputs,
    /// Whether the object itself aims something at an IstioOperator.
    pub names_operator: bool,
}
