//! A chart, and how it is installed.

use crate::files::{CHART_NAME, Located, TreePath};
use crate::render::{Inputs, Use, Workspace};

#[derive(Clone, Default)]
pub struct HelmRelease {
    pub chart: TreePath,
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// Later ones win.
    pub values: Vec<HelmValues>,
    pub skips_missing_values: bool,
}

#[derive(Clone)]
pub enum HelmValues {
    File(TreePath),
    Text(String),
    Set { assignment: String, as_string: bool },
}

impl HelmRelease {
    pub fn with_files(chart: &TreePath, values: &[TreePath]) -> Self {
        Self {
            chart: chart.clone(),
            values: values.iter().cloned().map(HelmValues::File).collect(),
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
        Some(Self {
            chart,
            ..Self::default()
        })
    }

    pub fn value_files(&self) -> impl Iterator<Item = &TreePath> {
        self.values.iter().filter_map(|values| {
            if let HelmValues::File(path) = values {
                Some(path)
            } else {
                None
            }
        })
    }

    /// The manifests that mean something only to Helm: templates, subcharts and values.
    pub fn sources<'a>(&'a self, workspace: &'a Workspace) -> Vec<&'a TreePath> {
        let mut sources = workspace.files.find(&self.chart, |file| {
            let name = file.path.below(&self.chart).unwrap_or_default();
            ["templates/", "charts/", "values", CHART_NAME]
                .iter()
                .any(|start| name.starts_with(start))
        });
        sources.extend(self.value_files());
        sources
    }

    /// Returns those of the inputs that are about an IstioOperator.
    pub fn record_inputs(&self, workspace: &Workspace, inputs: &mut Inputs) -> Vec<TreePath> {
        inputs.add_folder(&self.chart);
        let mut mesh_files = Vec::new();
        for path in self.sources(workspace) {
            inputs.add(path, Use::Read);
            if inputs.locate(&workspace.files, path, Use::Read).is_ok()
                && workspace.holds_mesh(path)
            {
                mesh_files.push(path.clone());
            }
        }
        mesh_files
    }
}
