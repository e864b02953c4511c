//! The releases of Istio's published charts. Those are not rendered: their values are read, and the model does the rest.

use super::chart::Chart;
use super::published_chart::PublishedChart;
use super::release::HelmRelease;
use super::values::{MergedValues, lay};
use crate::files::TreePath;
use crate::install::Release;
use crate::kube::template::is_truthy;
use crate::render::{Unchecked, Workspace};
use crate::yaml::{Dialect, Node};

impl PublishedChart {
    /// With no values yet.
    pub fn into_release(self) -> HelmRelease {
        let chart = Chart {
            published: vec![self],
            is_remote: true,
            ..Chart::default()
        };
        HelmRelease {
            chart,
            ..HelmRelease::default()
        }
    }
}

/// A release, and the file that names its chart.
type ReleaseInFile = (Release, TreePath);

/// The releases, and what is not known of their values.
pub fn releases(
    workspace: &Workspace,
    helm: &HelmRelease,
) -> Result<(Vec<ReleaseInFile>, Vec<Unchecked>), Unchecked> {
    let (chart, mut releases) = (&helm.chart, Vec::new());
    if chart.published.is_empty() {
        return Ok(Default::default());
    }
    let merged = MergedValues::of(workspace, helm)?;
    let mut is_partial = !merged.unseen.is_empty();
    let mut uses = Vec::new();
    if !chart.is_remote {
        uses = wrapper_uses(workspace, chart);
        is_partial |=
            helm.values.is_empty() && helm.name.is_none() && has_other_values(workspace, chart);
    }
    for PublishedChart {
        name,
        version,
        dependency,
    } in &chart.published
    {
        let mut release = Release {
            chart: name.clone(),
            version: version.clone(),
            name: helm
                .name
                .clone()
                .unwrap_or_else(|| chart.folder.file_name().into()),
            namespace: helm.namespace.clone(),
            values: merged.values.clone(),
            is_partial,
            skips_schema: helm.skips_schema,
            ..Release::default()
        };
        if let Some(entry) = dependency {
            if !is_enabled(entry, &merged.values) {
                continue;
            }
            narrow_to_dependency(&mut release, entry, &uses);
        }
        let file = name.origin.path().map(TreePath::new);
        releases.push((release, file.unwrap_or_default()));
    }
    Ok((releases, merged.unseen))
}

/// The first condition that is a boolean decides, and else the tags (`pkg/chartutil/dependencies.go` in helm/helm).
fn is_enabled(dependency: &Node, values: &Node) -> bool {
    let is_bool = |value: &&Node| matches!(value.value, crate::yaml::Value::Bool(_));
    if let Some(switch) = conditions(dependency).find_map(|path| values.at(path).filter(is_bool)) {
        return is_truthy(switch);
    }
    let tags = dependency.items_at("tags").iter();
    let switches: Vec<&Node> = tags
        .filter_map(|tag| values.get("tags")?.get(tag.as_str()?))
        .collect();
    switches.is_empty() || switches.into_iter().any(is_truthy)
}

fn conditions(dependency: &Node) -> impl Iterator<Item = &str> {
    dependency
        .str_at("condition")
        .unwrap_or_default()
        .split(',')
        .map(str::trim)
        .filter(|path| !path.is_empty())
}

/// A dependency gets what stands under its alias, and the wrapper's `global` over its own.
fn narrow_to_dependency(release: &mut Release, entry: &Node, uses: &[String]) {
    let alias = entry
        .str_at("alias")
        .or(entry.str_at("name"))
        .unwrap_or_default();
    let all = std::mem::take(&mut release.values);
    release.values = all.get(alias).cloned().unwrap_or_else(Node::empty_map);
    if let Some(global) = all.get("global").filter(|_| release.values.is_map()) {
        lay(release.values.slot("global"), global);
    }
    for path in uses {
        let (first, rest) = path.split_once('.').unwrap_or((path, ""));
        if first == alias || first.is_empty() {
            release.used_by_wrapper.push(rest.into());
        } else if first == "global" {
            release.used_by_wrapper.push(path.clone());
        }
    }
    release.alias = Some(alias.into());
}

/// The dotted paths of the values that a wrapper uses for itself, or passes to other charts than Istio's.
fn wrapper_uses(workspace: &Workspace, chart: &Chart) -> Vec<String> {
    let mut uses = Vec::new();
    let is_in_path = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
    for template in workspace.files.list(&chart.folder.child("templates")) {
        let Ok(source) = workspace.files.source(&template) else {
            continue;
        };
        for after in source.text().split(".Values").skip(1) {
            // `index` takes the keys that have a dash in them.
            let path = match after.trim_start().strip_prefix('"') {
                Some(key) => key,
                None => after.strip_prefix('.').unwrap_or_default(),
            };
            uses.extend(
                path.split(|letter| !is_in_path(letter))
                    .next()
                    .map(String::from),
            );
        }
    }
    for document in workspace.objects(
        &chart.folder.child(crate::files::CHART_NAME),
        Dialect::Kubectl,
    ) {
        for entry in document.items_at("dependencies") {
            uses.extend(conditions(entry).map(String::from));
            if PublishedChart::of_dependency(entry).is_none() {
                uses.push("global".into());
            }
        }
    }
    uses
}

/// Whether its folder has values for some environment, which somebody whom we do not see passes to it.
fn has_other_values(workspace: &Workspace, chart: &Chart) -> bool {
    let is_values = |name: &str| {
        ![
            "Chart.",
            "charts/",
            "crds/",
            "templates/",
            "requirements.",
            "values.yaml",
            ".",
        ]
        .iter()
        .any(|own| name.starts_with(own))
    };
    let files = workspace.files.find(&chart.folder, |file| {
        file.path.has_extension(&["yaml", "yml"])
    });
    files
        .into_iter()
        .any(|file| file.below(&chart.folder).is_some_and(is_values))
}
