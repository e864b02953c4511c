//! A root: something that gets deployed, and is judged as a whole.

use std::collections::BTreeSet;

use super::deployer::Deployer;
use super::deployment::Deployment;
use super::fields::UnknownField;
use super::helm::{self, HelmRelease};
use super::inputs::{Inputs, Use};
use super::kustomize::{self, BuildFilter, Kustomizer};
use super::rendered::{Rendered, RenderedInstall};
use super::root_id::RootId;
use super::source::ObjectSource;
use super::unchecked::Unchecked;
use super::workspace::Workspace;
use super::{command, layers, plain};
use crate::files::TreePath;
use crate::install::{install_kind_in, lookalike};
use crate::kube::object::DeployerKind;
use crate::yaml::{Node, Span};

/// What defines a root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RootKind {
    /// A file that nothing else uses. It is judged like a root, but findings name none.
    File,
    Kustomization,
    Flux,
    Argo,
    Chart,
    Layers,
    Command,
    /// A release of a helmfile.
    Helmfile,
    /// A `helm_release` of Terraform.
    Terraform,
    /// An item of `releases` in the config.
    ListedRelease,
}

/// Something that is deployed as a whole, with its inputs.
pub struct Root {
    pub id: RootId,
    pub kind: RootKind,
    pub inputs: Inputs,
    /// The files about installs that it takes over, which are then no manifests of their own.
    pub install_files: BTreeSet<TreePath>,
    /// The objects that steer it, as they are deployed.
    pub definition: Vec<Node>,
    /// What applies it to a cluster. A folder that an ApplicationSet deploys as it stands has one for each Application.
    pub deployers: Vec<Deployer>,
    /// Those whose path cannot be resolved, and may mean it.
    pub possible_deployers: Vec<Deployer>,
    /// Whether it is a root only for those, so that it may well not be deployed.
    pub is_guess: bool,
    pub unknown_fields: Vec<UnknownField>,
    /// Whether several clusters deploy its object, so that its name has to say which one is meant.
    pub is_shared: bool,
    /// The releases of charts that can give an install.
    pub releases: Vec<HelmRelease>,
    /// Whether it is a root only for its releases of Istio's charts, so that no operator has a part in it.
    pub gives_only_releases: bool,
    pub(super) sources: Vec<ObjectSource>,
    anchors: Vec<TreePath>,
    doubts: Vec<Unchecked>,
    targets_install: bool,
    /// Whether a workload may get another name than its file gives it.
    pub(super) may_rename: bool,
}

impl Root {
    /// `None` if it cannot lead to an install.
    pub fn new(
        kustomizer: &Kustomizer,
        id: RootId,
        kind: RootKind,
        deployment: Deployment,
    ) -> Option<Self> {
        let workspace = &kustomizer.workspace;
        let Deployment {
            sources,
            mut inputs,
            context,
            definition,
            deployer,
            mut targets_install,
            has_unseen_release,
            mut anchors,
            doubts,
            unknown_fields,
            is_guess,
            ..
        } = deployment;
        let (mut install_files, mut kustomizations, mut releases) =
            (BTreeSet::new(), Vec::new(), Vec::new());
        for source in ObjectSource::flatten(&sources) {
            match source {
                ObjectSource::Files(files) => {
                    for file in files {
                        inputs.add(file, Use::Resource);
                    }
                    install_files.extend(
                        files
                            .iter()
                            .filter(|file| workspace.concerns_install(file))
                            .cloned(),
                    );
                }
                ObjectSource::Kustomize(top, _) => {
                    kustomizations.extend(kustomizer.with_bases(top))
                }
                ObjectSource::Helm(release, _) => {
                    install_files.extend(release.record_inputs(workspace, &mut inputs));
                    releases.push(HelmRelease::clone(release));
                }
                ObjectSource::PassedOver(chart) => {
                    inputs.extend_as(&chart.inputs, Use::Context);
                    install_files.extend(chart.install_files.iter().cloned());
                }
                ObjectSource::Command(_, files) => {
                    install_files.extend(with_targets(workspace, files))
                }
                ObjectSource::Layers(layers) => {
                    install_files.extend(with_targets(workspace, &layers.files))
                }
                ObjectSource::Unbuilt(..) => {}
            }
        }
        for kustomization in &kustomizations {
            install_files.extend(kustomization.install_files.iter().cloned());
            releases.extend(
                kustomization
                    .charts
                    .iter()
                    .filter_map(|(_, release)| release.clone()),
            );
        }
        targets_install |= releases.iter().any(HelmRelease::has_install_in_values);
        let gives_only_releases = install_files.is_empty() && !targets_install;
        targets_install |= has_unseen_release
            || sources.iter().any(ObjectSource::is_unknown_chart)
            || releases
                .iter()
                .any(|release| !release.chart.published.is_empty());
        if install_files.is_empty() && !targets_install {
            return None;
        }

        for kustomization in &kustomizations {
            inputs.extend(&kustomization.inputs);
        }
        if kustomizations.iter().any(|one| one.copies()) {
            inputs.read_resources();
        }
        for build in &context {
            inputs.extend_as(&build.inputs, Use::Context);
        }
        for file in &install_files {
            inputs.add(file, Use::Read);
        }
        let is_defined_there = !matches!(kind, RootKind::File | RootKind::Command);
        let how = if is_defined_there {
            Use::Read
        } else {
            Use::Sought
        };
        inputs.add(&id.file, how);
        anchors.push(id.file.clone());
        if matches!(
            kind,
            RootKind::Chart | RootKind::Helmfile | RootKind::Terraform | RootKind::ListedRelease
        ) {
            anchors.extend(releases.iter().flat_map(HelmRelease::value_files).cloned());
        }
        let may_rename = kustomizations.iter().any(|one| one.may_rename());
        Some(Self {
            id,
            kind,
            inputs,
            install_files,
            definition,
            deployers: Vec::from_iter(deployer),
            possible_deployers: Vec::new(),
            is_guess,
            unknown_fields,
            is_shared: false,
            releases,
            gives_only_releases,
            sources,
            anchors,
            doubts,
            targets_install,
            may_rename,
        })
    }

    /// Whether it installs one of Istio's charts with Helm.
    pub fn has_releases(&self) -> bool {
        self.releases
            .iter()
            .any(|release| !release.chart.published.is_empty())
    }

    pub fn all_deployers(&self) -> impl Iterator<Item = &Deployer> {
        self.deployers.iter().chain(&self.possible_deployers)
    }

    /// Whether the very same objects go to more than one cluster.
    pub fn goes_to_several_clusters(&self) -> bool {
        let destination = |deployer: &Deployer| {
            let all = deployer.object.at("spec.destination");
            ["name", "server"].map(|key| all?.get(key).cloned())
        };
        self.deployers
            .iter()
            .any(|one| one.is_for_several || destination(one) != destination(&self.deployers[0]))
    }

    /// Whether something that steers it could not be worked out.
    pub fn has_doubts(&self) -> bool {
        !self.doubts.is_empty()
    }

    /// What tells it from the other roots of its file; may be empty.
    pub fn object_name(&self) -> String {
        if self.is_shared && !self.id.via.is_empty() {
            return format!("{} via {}", self.id.object, self.id.via.join(" > "));
        }
        self.id.object.clone()
    }

    /// The text that it takes as values or settings, wherever that is written.
    pub fn consumed(&self) -> impl Iterator<Item = &Span> {
        let definition = self.definition.iter();
        let settings = definition.filter(|node| node.get("kind").is_none());
        let values = self.releases.iter().flat_map(HelmRelease::inline_values);
        values
            .chain(settings)
            .flat_map(Node::descendants)
            .filter_map(|node| node.origin.span.as_ref())
    }

    /// Whether it takes the values of a Secret from this file.
    pub fn takes_secrets_from(&self, path: &str) -> bool {
        let definition = self.definition.iter();
        let secrets = definition.filter(|object| object.str_at("kind") == Some("Secret"));
        let mut nodes = secrets.flat_map(Node::descendants);
        nodes.any(|node| node.origin.path() == Some(path))
    }

    /// The folder or file by which findings name it.
    pub fn path(&self) -> Option<TreePath> {
        match self.kind {
            RootKind::File | RootKind::Command => None,
            RootKind::Kustomization | RootKind::Chart => Some(self.id.file.parent()),
            _ => Some(self.id.file.clone()),
        }
    }

    /// The paths that `overrides` in the config are matched against: its own file, and those that tell
    /// its clusters apart.
    pub fn anchors(&self) -> &[TreePath] {
        &self.anchors
    }

    pub fn render(&self, kustomizer: &Kustomizer) -> Rendered {
        let mut rendered = Rendered::default();
        for source in &self.sources {
            let earlier = rendered.installs.len();
            if let Err(unchecked) = self.render_source(kustomizer, source, &mut rendered)
                && (unchecked.kind.is_invalid() || self.involves_install(&kustomizer.workspace))
            {
                rendered.unchecked.push(unchecked);
            }
            // Of Argo CD's sources, the last one to give an object wins (`docs/user-guide/multiple_sources.md`).
            let later = rendered.installs.split_off(earlier);
            let name = |install: &RenderedInstall| install.document.identity();
            rendered
                .installs
                .retain(|old| later.iter().all(|new| name(new) != name(old)));
            rendered.installs.extend(later);
        }
        let is_sure = self.doubts.is_empty() && self.unknown_fields.is_empty();
        if !is_sure && self.involves_install(&kustomizer.workspace) {
            let unknown = self
                .unknown_fields
                .iter()
                .map(|field| field.unchecked.clone());
            rendered.unchecked.extend(unknown);
            rendered.unchecked.extend_from_slice(&self.doubts);
        }
        rendered
    }

    fn render_source(
        &self,
        kustomizer: &Kustomizer,
        source: &ObjectSource,
        rendered: &mut Rendered,
    ) -> Result<(), Unchecked> {
        match source {
            ObjectSource::Files(files) => {
                for file in files
                    .iter()
                    .filter(|file| self.install_files.contains(*file))
                {
                    let selection = kustomizer.workspace.files.selection();
                    let is_manifest =
                        selection.is_manifest(file) || selection.is_manifest(&self.id.file);
                    plain::render(&kustomizer.workspace, file, is_manifest, rendered);
                }
            }
            ObjectSource::Kustomize(kustomization, post_build) => {
                let built = kustomize::build(kustomizer, kustomization, BuildFilter::Installs)?;
                for mut resource in built.resources {
                    if let Some(post_build) = post_build {
                        post_build.apply(&mut resource.object)?;
                    }
                    rendered.take(resource.object, &resource.file);
                }
                rendered.take_releases(built.releases);
                rendered.unchecked.extend(built.unchecked);
                rendered.mistaken_kinds.extend(built.mistaken_kinds);
            }
            ObjectSource::Helm(release, patches) => {
                let (mut releases, unseen) = helm::releases(&kustomizer.workspace, release)?;
                kustomize::post_render_releases(&kustomizer.workspace, &mut releases, patches)?;
                rendered.take_releases(releases);
                rendered.unchecked.extend(unseen);
                let mut objects = helm::render(&kustomizer.workspace, release)?;
                kustomize::post_render(&kustomizer.workspace, &mut objects, patches)?;
                for (object, template) in objects {
                    if DeployerKind::of(&object).is_none() {
                        rendered.unchecked.extend(
                            lookalike::in_object(&object)
                                .into_iter()
                                .map(Unchecked::from),
                        );
                    }
                    rendered.take_output(object, &template);
                }
            }
            ObjectSource::Command(command, inputs) => {
                for object in command::render(&kustomizer.workspace, command, inputs)? {
                    rendered.take_output(object, &self.id.file);
                }
            }
            ObjectSource::Layers(layers) => {
                layers::render(&kustomizer.workspace, layers, rendered)?
            }
            ObjectSource::PassedOver(_) => {}
            ObjectSource::Unbuilt(unchecked, _) => return Err(unchecked.clone()),
        }
        Ok(())
    }

    /// Whether a root that failed to build has to do with an install, and not just with the word.
    fn involves_install(&self, workspace: &Workspace) -> bool {
        let has_one = |path: &TreePath| match workspace.files.source(path) {
            // A kustomization that only aims at one counts, but not a resource that only names the kind.
            Ok(source) if path.is_kustomization() => install_kind_in(&source).is_some(),
            Ok(source) if !path.is_archive() => {
                lookalike::in_text(&source, "").is_some()
                    || !workspace.files.names_install_kind(path)
            }
            _ => true,
        };
        self.targets_install || self.install_files.iter().any(has_one)
    }
}

/// Each file, and where it leads if it is a link.
fn with_targets(workspace: &Workspace, files: &[TreePath]) -> impl Iterator<Item = TreePath> {
    files
        .iter()
        .flat_map(|file| [file.clone(), workspace.files.real_path(file)])
}
