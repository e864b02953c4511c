//! A chart, and how it is installed.

use super::chart::Chart;
use crate::files::{CHART_NAME, Located, TreePath};
use crate::install::lookalike;
use crate::render::unchecked::span_of;
use crate::render::{Inputs, Unchecked, UncheckedKind, Use, Workspace};
use crate::yaml::{Node, Origin, Span};

/// A chart of this repository or one of Istio's, with its values.
#[derive(Clone, Default)]
pub struct HelmRelease {
    pub chart: Chart,
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// Later ones win.
    pub values: Vec<HelmValues>,
    pub skips_missing_values: bool,
    pub skips_schema: bool,
    /// Whether the chart's own `values.yaml` is left out.
    pub drops_defaults: bool,
    /// What the cluster is said to offer, besides the API of an install.
    pub api_versions: Vec<String>,
    pub kube_version: Option<String>,
    /// The spec of the Flux HelmChart, if that packs the chart again only when its version changes.
    pub packaged_by: Option<Node>,
}

/// One layer of values.
#[derive(Clone)]
pub enum HelmValues {
    File(TreePath),
    /// A mapping, or a string that holds one.
    Inline(Node),
    Set {
        assignment: String,
        as_string: bool,
        at: Origin,
    },
    /// YAML that a tool fills in before Helm gets it.
    Template(Span),
    TemplateFile(TreePath),
    /// Values that are not to be had here, and why.
    Unseen(Unchecked),
}

impl HelmValues {
    pub fn unseen(at: &Node, cause: &str) -> Self {
        Self::Unseen(Unchecked::new(
            UncheckedKind::UnseenValues,
            span_of(at),
            cause,
        ))
    }

    /// A `--set` whose value may have commas in it (`cleanSetParameters` in `util/helm/cmd.go` of argoproj/argo-cd).
    pub fn set(name: &str, value: &str, as_string: bool, at: &Origin) -> Self {
        let is_list = value.starts_with('{') && value.ends_with('}');
        let value = if is_list {
            value.into()
        } else {
            value.replace("\\,", ",").replace(',', "\\,")
        };
        Self::Set {
            assignment: format!("{name}={value}"),
            as_string,
            at: at.clone(),
        }
    }
}

impl HelmRelease {
    pub fn with_files(workspace: &Workspace, chart: &TreePath, values: &[TreePath]) -> Self {
        let values = values.iter().cloned().map(HelmValues::File).collect();
        Self {
            chart: Chart::read(workspace, chart),
            values,
            ..Self::default()
        }
    }

    /// The chart in a folder, if there is one.
    pub fn at(workspace: &Workspace, folder: &TreePath, inputs: &mut Inputs) -> Option<Self> {
        let Ok(Located::Folder(chart)) = inputs.locate(&workspace.files, folder, Use::Sought)
        else {
            return None;
        };
        inputs
            .locate(&workspace.files, &chart.child(CHART_NAME), Use::Sought)
            .ok()?;
        Some(Self::with_files(workspace, &chart, &[]))
    }

    /// Argo CD and kustomize use the same two keys for what the cluster offers.
    pub fn read_capabilities(&mut self, settings: &Node) {
        self.kube_version = settings
            .get("kubeVersion")
            .and_then(Node::spelling)
            .map(Into::into);
        self.api_versions = settings
            .items_at("apiVersions")
            .iter()
            .filter_map(|one| Some(one.text()?.into()))
            .collect();
    }

    pub fn value_files(&self) -> impl Iterator<Item = &TreePath> {
        self.values.iter().filter_map(|values| {
            if let HelmValues::File(path) | HelmValues::TemplateFile(path) = values {
                Some(path)
            } else {
                None
            }
        })
    }

    pub fn inline_values(&self) -> impl Iterator<Item = &Node> {
        self.values.iter().filter_map(|values| {
            if let HelmValues::Inline(node) = values {
                Some(node)
            } else {
                None
            }
        })
    }

    /// Returns those of the input files that are about an install.
    pub fn record_inputs(&self, workspace: &Workspace, inputs: &mut Inputs) -> Vec<TreePath> {
        inputs.extend(&self.chart.inputs);
        let mut install_files = self.chart.install_files.clone();
        for path in self.value_files() {
            if let Ok(Located::File(real)) = inputs.locate(&workspace.files, path, Use::Read)
                && workspace.concerns_install(&real)
            {
                install_files.push(real);
            }
        }
        install_files
    }

    /// Why Helm cannot be given all the values. Istio's charts are judged by the rest.
    pub fn obstacle(&self) -> Option<Unchecked> {
        let unseen = self.values.iter().rev().find_map(|values| match values {
            HelmValues::Unseen(unchecked) if !self.chart.gives_only_releases() => Some(unchecked),
            _ => None,
        })?;
        Some(Unchecked {
            kind: UncheckedKind::Unapplied,
            ..unseen.clone()
        })
    }

    /// Whether the values bring an install of their own, as for a chart that prints them.
    pub fn has_install_in_values(&self) -> bool {
        self.inline_values()
            .any(|values| !lookalike::in_object(values).is_empty())
    }
}
