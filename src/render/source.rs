//! Where a root's objects come from.

use std::sync::Arc;

use super::helm::{Chart, HelmRelease};
use super::kustomize::Kustomization;
use super::listed::Layers;
use super::post_build::PostBuild;
use super::unchecked::{Unchecked, UncheckedKind};
use super::workspace::RenderCommand;
use crate::files::TreePath;
use crate::yaml::Node;

/// One source of a root's objects.
#[derive(Clone)]
pub enum ObjectSource {
    Files(Vec<TreePath>),
    /// With what Flux does after the build, if Flux builds it.
    Kustomize(Arc<Kustomization>, Option<PostBuild>),
    /// With the patches of its post-renderers.
    Helm(Box<HelmRelease>, Vec<Node>),
    /// A chart that is not rendered, because Argo CD prefers the kustomization beside it.
    PassedOver(Chart),
    Layers(Arc<Layers>),
    /// With its input files.
    Command(Arc<RenderCommand>, Vec<TreePath>),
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

    /// Still an input, but not built if there is an obstacle.
    pub fn unless(self, obstacle: Option<Unchecked>) -> Self {
        match obstacle {
            Some(unchecked) => Self::Unbuilt(unchecked, vec![self]),
            None => self,
        }
    }

    pub fn is_unknown_chart(&self) -> bool {
        matches!(self, Self::Unbuilt(unchecked, _) if unchecked.kind == UncheckedKind::UnknownChart)
    }
}
