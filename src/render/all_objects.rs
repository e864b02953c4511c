//! Everything that a root deploys, not only its installs. The guard of a write compares these.

use std::collections::BTreeSet;

use super::kustomize::{self, BuildFilter, Kustomizer};
use super::root::Root;
use super::source::ObjectSource;
use super::unchecked::{Unchecked, UncheckedKind};
use super::{command, helm};
use crate::files::TreePath;
use crate::yaml::{Dialect, Node};

impl Root {
    /// Of the files that are deployed as they stand, only those in `edited` are read.
    pub fn all_objects(
        &self,
        kustomizer: &Kustomizer,
        edited: &BTreeSet<TreePath>,
    ) -> Result<Vec<Node>, Unchecked> {
        let (workspace, mut objects) = (&kustomizer.workspace, Vec::new());
        let read = |path: &TreePath| workspace.objects(path, Dialect::Kubectl);
        for source in &self.sources {
            match source {
                ObjectSource::Files(files) => objects.extend(
                    files
                        .iter()
                        .filter(|file| edited.contains(*file))
                        .flat_map(read),
                ),
                ObjectSource::Kustomize(kustomization, post_build) => {
                    for mut resource in
                        kustomize::build(kustomizer, kustomization, BuildFilter::Everything)?
                            .resources
                    {
                        // A ConfigMap may hold a shell script, whose `${...}` we need not understand.
                        let _ = post_build
                            .as_ref()
                            .map(|post_build| post_build.apply(&mut resource.object));
                        objects.push(resource.object);
                    }
                }
                ObjectSource::Helm(release, _) => {
                    let plain = release
                        .chart
                        .static_templates(workspace)
                        .unwrap_or_default();
                    let mut inputs = self
                        .inputs
                        .among(edited)
                        .filter(|(path, _)| **path != self.id.file);
                    match helm::render_all(workspace, release) {
                        Ok(rendered) => {
                            objects.extend(rendered.into_iter().map(|(object, _)| object))
                        }
                        Err(gap)
                            if gap.kind == UncheckedKind::ChartNotRun
                                && !plain.is_empty()
                                && inputs.all(|(path, _)| plain.contains(path)) =>
                        {
                            objects.extend(plain.iter().flat_map(read))
                        }
                        Err(gap) => return Err(gap),
                    }
                }
                ObjectSource::Command(renderer, inputs) => {
                    objects.extend(command::render(workspace, renderer, inputs)?)
                }
                ObjectSource::Unbuilt(gap, inner) if !inner.is_empty() => return Err(gap.clone()),
                ObjectSource::Unbuilt(..)
                | ObjectSource::Layers(_)
                | ObjectSource::PassedOver(_) => {}
            }
        }
        Ok(objects)
    }
}
