//! The files of a chart and of its dependencies, and which of them can give an install.

use super::archive::holds_install;
use super::published_chart::PublishedChart;
use crate::files::{CHART_NAME, Located, TreePath};
use crate::kube::object::DeployerKind;
use crate::render::{Inputs, Unchecked, UncheckedKind, Use, Workspace, start_of};
use crate::yaml::Dialect;

const MAX_DEPENDENCIES: usize = 200;

/// A chart's folder, dependencies and inputs.
#[derive(Clone, Default)]
pub struct Chart {
    pub folder: TreePath,
    /// Whether it is one of Istio's, which has no folder here.
    pub is_remote: bool,
    /// Itself if it is remote, else Istio's charts among its dependencies.
    pub published: Vec<PublishedChart>,
    /// Each `file://` dependency that is not in `charts/` yet, with the place where Helm wants it.
    pub dependencies: Vec<(TreePath, TreePath)>,
    pub missing_dependencies: Vec<MissingDependency>,
    /// Whether a template makes a Flux or Argo CD object.
    pub gives_deployers: bool,
    /// The templates, values and archives that are about an install.
    pub install_files: Vec<TreePath>,
    /// An archive that cannot be searched.
    pub obstacle: Option<Unchecked>,
    pub inputs: Inputs,
}

/// A dependency that the deployer downloads.
#[derive(Clone)]
pub struct MissingDependency {
    /// Where in the chart Helm wants it.
    pub place: TreePath,
    /// Its alias or name, under which its values stand.
    pub values_key: String,
}

impl Chart {
    pub fn read(workspace: &Workspace, folder: &TreePath) -> Self {
        let mut chart = Self {
            folder: folder.clone(),
            ..Self::default()
        };
        let mut pending = vec![(folder.clone(), TreePath::default())];
        while let Some((folder, place)) = pending.pop() {
            chart.add_files(workspace, &folder);
            for (name, source) in chart.local_dependencies(workspace, &folder, &place) {
                if chart.dependencies.len() >= MAX_DEPENDENCIES {
                    let cause = format!(
                        "its dependencies form a cycle, or go past the limit of {MAX_DEPENDENCIES}"
                    );
                    chart.obstacle = Some(Unchecked::new(
                        UncheckedKind::GaveUp,
                        start_of(&folder.child(CHART_NAME)),
                        cause,
                    ));
                    break;
                }
                let inner = place.child("charts").child(&name);
                chart.dependencies.push((source.clone(), inner.clone()));
                pending.push((source, inner));
            }
        }
        chart
    }

    fn add_files(&mut self, workspace: &Workspace, folder: &TreePath) {
        let files = &workspace.files;
        self.inputs.add_folder(folder);
        let in_parts = ["templates", "charts"]
            .into_iter()
            .flat_map(|part| files.list(&folder.child(part)));
        let mut paths: Vec<TreePath> = in_parts
            .chain([folder.child(CHART_NAME), folder.child("values.yaml")])
            .collect();
        paths.retain(|path| !path.has_extension(&["md"]) && path.file_name() != "NOTES.txt");
        // Through `.Files`, a template can read any file of its chart.
        let reads_files = |path: &TreePath| {
            path.is_within(&folder.child("templates"))
                && files.has_text(path, |text| text.contains(".Files"))
        };
        let others = files
            .list(folder)
            .into_iter()
            .filter(|path| !paths.contains(path) && !path.is_prose());
        let others: Vec<TreePath> = others
            .filter(|path| files.may_concern_install(path))
            .collect();
        if !others.is_empty() && paths.iter().any(reads_files) {
            paths.extend(others);
        }
        for path in paths {
            self.gives_deployers |= gives_deployer(workspace, &path);
            match self.inputs.locate(files, &path, Use::Read) {
                Ok(Located::File(real)) if path.is_archive() => self.add_archive(workspace, &real),
                Ok(Located::File(real))
                    if !path.is_prose() && workspace.concerns_install(&real) =>
                {
                    self.install_files.push(real)
                }
                // A link to a folder, such as a subchart that is kept elsewhere.
                Ok(Located::Folder(real)) => {
                    self.inputs.add_folder(&real);
                    self.install_files.extend(
                        files
                            .find(&real, |file| workspace.concerns_install(&file.path))
                            .into_iter()
                            .cloned(),
                    );
                }
                _ => {}
            }
        }
    }

    fn add_archive(&mut self, workspace: &Workspace, path: &TreePath) {
        match search_archive(workspace, path) {
            Ok(false) => return,
            Ok(true) => {}
            Err(unchecked) => self.obstacle = Some(unchecked),
        }
        self.install_files.push(path.clone());
    }

    /// Flux and Argo CD both build these before they render, as `helm dependency build` does.
    fn local_dependencies(
        &mut self,
        workspace: &Workspace,
        folder: &TreePath,
        place: &TreePath,
    ) -> Vec<(String, TreePath)> {
        let mut found = Vec::new();
        for file in [CHART_NAME, "requirements.yaml"] {
            for document in workspace.objects(
                &workspace.files.real_path(&folder.child(file)),
                Dialect::Kubectl,
            ) {
                for dependency in document.items_at("dependencies") {
                    if place.is_top() {
                        self.published
                            .extend(PublishedChart::of_dependency(dependency));
                    }
                    let Some(name) = dependency
                        .str_at("name")
                        .filter(|name| !is_vendored(workspace, folder, name))
                    else {
                        continue;
                    };
                    if let Some(path) = dependency
                        .str_at("repository")
                        .and_then(|url| folder.join(url.strip_prefix("file://")?))
                        && let Ok(Located::Folder(source)) =
                            self.inputs.locate(&workspace.files, &path, Use::Sought)
                    {
                        if !source.is_within(&folder.child("charts")) {
                            found.push((name.into(), source));
                        }
                    } else if dependency
                        .str_at("repository")
                        .is_some_and(|url| !url.is_empty() && !url.starts_with("file://"))
                    {
                        self.missing_dependencies.push(MissingDependency {
                            place: place.child("charts").child(name),
                            values_key: dependency.str_at("alias").unwrap_or(name).into(),
                        });
                    }
                }
            }
        }
        found
    }

    /// Whether Istio's charts are all that matters in it, so that Helm need not run.
    pub fn gives_only_releases(&self) -> bool {
        !self.published.is_empty() && self.install_files.is_empty()
    }

    /// Its templates with an install, if Helm would print each of them as it stands.
    pub fn static_templates(&self, workspace: &Workspace) -> Option<&[TreePath]> {
        let is_static = |path: &TreePath| {
            path.is_within(&self.folder.child("templates"))
                && path.is_manifest()
                && !path.file_name().starts_with('_')
                && workspace.files.has_text(path, |text| !text.contains("{{"))
        };
        (!self.install_files.is_empty() && self.install_files.iter().all(is_static))
            .then_some(&self.install_files)
    }
}

fn gives_deployer(workspace: &Workspace, template: &TreePath) -> bool {
    let names_one = |line: &str| {
        let kind = line.trim().strip_prefix("kind:").unwrap_or_default();
        DeployerKind::named(kind.trim().trim_matches(['"', '\''])).is_some()
    };
    template.is_manifest()
        && workspace.files.mentions_deployer(template)
        && workspace
            .files
            .has_text(template, |text| text.lines().any(names_one))
}

fn is_vendored(workspace: &Workspace, chart: &TreePath, name: &str) -> bool {
    let charts = chart.child("charts");
    let is_version = |text: &str| text.trim_start_matches('v').starts_with(char::is_numeric);
    let files = workspace.files.list(&charts);
    let mut rests = files
        .iter()
        .filter_map(|path| path.below(&charts)?.strip_prefix(name));
    rests.any(|rest| rest.starts_with('/') || rest.strip_prefix('-').is_some_and(is_version))
}

/// Whether a packed chart can give an install.
pub fn search_archive(workspace: &Workspace, path: &TreePath) -> Result<bool, Unchecked> {
    let bytes = workspace
        .files
        .read(path)
        .map_err(|error| Unchecked::unreadable(path, error))?;
    holds_install(&bytes).map_err(|cause| Unchecked::unreadable(path, cause))
}
