//! Builds what one candidate deploys, as far as its Flux and Argo CD objects and their settings.

use std::sync::Arc;

use super::candidate::Candidate;
use super::deployer_tree::{DeployerTree, ObjectKey, key_of};
use crate::files::TreePath;
use crate::kube::object::DeployerKind;
use crate::render::helm::HelmRelease;
use crate::render::kustomize::{self, BuildFilter, Kustomization, Resource};
use crate::render::{Deployed, ObjectSource, Unchecked, UncheckedKind, Use, helm};
use crate::yaml::Node;

/// The outcome of such a build. It is empty if no file in it can give such an object.
#[derive(Default)]
pub struct DeployerBuild {
    pub kustomizations: Vec<Arc<Kustomization>>,
    /// The patches and templates among its inputs. They look like such objects, and are none.
    pub unfinished: Vec<ObjectKey>,
    /// `None` if it gives no object.
    pub deployed: Option<Arc<Deployed>>,
    /// Why the build fails. The objects are then as they are written.
    pub failure: Option<Unchecked>,
}

impl DeployerBuild {
    pub fn of(tree: &DeployerTree, parent: &Candidate) -> Self {
        let files = &tree.kustomizer.workspace.files;
        let kustomizations = tree.kustomizations_of(parent);
        let inputs = tree.inputs_of(parent, &kustomizations);
        let may_give_any = |(file, how)| {
            how != Use::Sought && (files.may_hold_deployer(file) || files.may_hold_config(file))
        };
        let generates = kustomizations.iter().any(|one| !one.generators.is_empty());
        if !generates && !inputs.files().any(may_give_any) {
            return Self::default();
        }
        let is_raw_material = |one: &&Resource| {
            kustomizations
                .iter()
                .any(|own| own.has_patch_file(&one.file))
                || is_template(tree, parent, &one.file)
        };
        let written = inputs.paths().flat_map(|file| tree.written_in(file));
        let (unfinished, objects): (Vec<&Resource>, Vec<&Resource>) =
            written.copied().partition(is_raw_material);
        let (resources, failure) = match resources_of(tree, parent) {
            Ok(resources) => (resources, None),
            Err(mut unchecked) => {
                // A file that is not YAML is reported for itself, whatever reads it.
                if unchecked.kind != UncheckedKind::Invalid {
                    let cause = &unchecked.cause;
                    unchecked.cause =
                        format!("what deploys its Flux or Argo CD object cannot be built: {cause}");
                }
                (objects.into_iter().cloned().collect(), Some(unchecked))
            }
        };
        Self {
            kustomizations,
            unfinished: unfinished.into_iter().map(key_of).collect(),
            deployed: (!resources.is_empty()).then(|| Arc::new(Deployed::new(resources, inputs))),
            failure,
        }
    }

    pub fn resources(&self) -> &[Resource] {
        self.deployed.as_ref().map_or(&[], |one| &one.resources)
    }
}

fn is_template(tree: &DeployerTree, parent: &Candidate, file: &TreePath) -> bool {
    let mut charts = parent.deployer_charts();
    charts.any(|release| release.chart.inputs.has(file) && objects_of(tree, release).is_some())
}

/// `None` if the chart cannot be rendered. Those of its templates that are YAML are then read as they are written.
fn objects_of(tree: &DeployerTree, release: &HelmRelease) -> Option<Vec<(Node, TreePath)>> {
    if !tree.renders_charts {
        return None;
    }
    helm::render_all(&tree.kustomizer.workspace, release).ok()
}

fn resources_of(tree: &DeployerTree, parent: &Candidate) -> Result<Vec<Resource>, Unchecked> {
    let mut resources = Vec::new();
    for release in parent.deployer_charts() {
        for (object, template) in objects_of(tree, release).unwrap_or_default() {
            if BuildFilter::Deployers.wants(&object) {
                resources.push(Resource::new(object, &template));
            }
        }
    }
    for source in &parent.deployment.sources {
        match source {
            ObjectSource::Kustomize(top, post_build) => {
                for mut resource in
                    kustomize::build(tree.kustomizer, top, BuildFilter::Deployers)?.resources
                {
                    // A ConfigMap may hold a shell script, whose `${...}` we need not understand.
                    if let Some(Err(unchecked)) = post_build
                        .as_ref()
                        .map(|post_build| post_build.apply(&mut resource.object))
                        && DeployerKind::of(&resource.object)
                            == Some(DeployerKind::FluxKustomization)
                    {
                        return Err(unchecked);
                    }
                    resources.push(resource);
                }
            }
            ObjectSource::Unbuilt(unchecked, inner) if !inner.is_empty() => {
                return Err(unchecked.clone());
            }
            _ => {}
        }
    }
    Ok(resources)
}
