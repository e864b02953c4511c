//! The releases of Istio's charts in a helmfile (`pkg/state/state.go` in helmfile/helmfile). What is templated is a placeholder.

use super::helm::{HelmRelease, HelmValues, PublishedChart};
use super::inputs::Inputs;
use super::unchecked::{Unchecked, UncheckedKind};
use super::workspace::Workspace;
use crate::files::TreePath;
use crate::install::chart_named_in;
use crate::kube::template::{is_on, is_placeholder, may_be_placeholder};
use crate::yaml::{Dialect, Node, Value, parse_template};

/// The keys with which a release gets values that are not followed.
const UNFOLLOWED: [&str; 6] = [
    "secrets",
    "inherit",
    "valuesTemplate",
    "setTemplate",
    "strategicMergePatches",
    "jsonPatches",
];

/// Each with its name. Empty for a file that is no helmfile.
pub fn releases(
    workspace: &Workspace,
    file: &TreePath,
) -> Result<Vec<(String, HelmRelease)>, Unchecked> {
    let mut found = Vec::new();
    let Some(source) = workspace.files.source(file).ok().filter(|source| {
        source
            .text()
            .lines()
            .any(|line| line.starts_with("releases:"))
    }) else {
        return Ok(found);
    };
    let documents = match parse_template(&source.span(0..source.text().len()), Dialect::Kubectl) {
        Ok((documents, _)) => documents,
        Err(_) if chart_named_in(&source).is_none() => return Ok(found),
        Err(error) if source.text().contains("{{") => {
            return Err(Unchecked::new(
                UncheckedKind::UnseenValues,
                error.span,
                "a template decides what this helmfile has",
            ));
        }
        Err(error) => {
            return Err(Unchecked::new(
                UncheckedKind::InvalidValues,
                error.span,
                error.cause,
            ));
        }
    };
    let repositories: Vec<&Node> = documents
        .iter()
        .flat_map(|document| document.items_at("repositories"))
        .collect();
    for entry in documents
        .iter()
        .flat_map(|document| document.items_at("releases"))
    {
        let is_installed = entry
            .get("installed")
            .is_none_or(|switch| switch.value != Value::Bool(false));
        if let Some(mut release) =
            chart_of(workspace, file, entry, &repositories).filter(|_| is_installed)
        {
            let name = entry.text_at("name").unwrap_or_default().into_owned();
            release.name = Some(name.clone());
            release.namespace = entry.text_at("namespace").map(Into::into);
            release.skips_missing_values = entry
                .str_at("missingFileHandler")
                .is_some_and(|handler| handler != "Error");
            let mut defaults = documents
                .iter()
                .filter_map(|document| document.get("helmDefaults"));
            release.skips_schema = is_on(entry, "skipSchemaValidation")
                || defaults.any(|all| is_on(all, "skipSchemaValidation"));
            add_values(&mut release, &file.parent(), entry);
            found.push((name, release));
        }
    }
    Ok(found)
}

fn chart_of(
    workspace: &Workspace,
    file: &TreePath,
    entry: &Node,
    repositories: &[&Node],
) -> Option<HelmRelease> {
    let chart = entry.get("chart")?;
    if let Some(local) = file
        .parent()
        .join(chart.as_str()?)
        .and_then(|folder| HelmRelease::at(workspace, &folder, &mut Inputs::default()))
    {
        return Some(local).filter(|local| local.chart.gives_only_releases());
    }
    let (alias, _) = chart
        .as_str()?
        .split_once('/')
        .filter(|(alias, _)| !alias.starts_with('.'))?;
    let repository = repositories
        .iter()
        .find(|repository| repository.str_at("name") == Some(alias));
    let url = || {
        repository
            .and_then(|repository| repository.text_at("url"))
            .unwrap_or_default()
            .into()
    };
    Some(PublishedChart::named(chart, entry.get("version"), url)?.into_release())
}

fn add_values(release: &mut HelmRelease, folder: &TreePath, entry: &Node) {
    for item in entry.items_at("values") {
        release.values.push(match item.as_str() {
            Some(path) if may_be_placeholder(path) || path.contains("://") => HelmValues::unseen(
                item,
                "a template or a URL decides which values file this is",
            ),
            Some(path) => {
                HelmValues::File(folder.join(path).unwrap_or_else(|| TreePath::new(path)))
            }
            None => HelmValues::Inline(item.clone()),
        });
    }
    for (key, as_string) in [("set", false), ("setString", true)] {
        for item in entry.items_at(key) {
            let Some(name) = item.get("name").filter(|name| !is_placeholder(name)) else {
                continue;
            };
            let items: Vec<_> = item
                .items_at("values")
                .iter()
                .filter_map(Node::spelling)
                .collect();
            let value = match item.get("value").and_then(Node::spelling) {
                Some(value) => value.into_owned(),
                None if items.is_empty() => "${file}".into(),
                None => format!("{{{}}}", items.join(",")),
            };
            release.values.push(HelmValues::set(
                &name.text().unwrap_or_default(),
                &value,
                as_string,
                &name.origin,
            ));
        }
    }
    for key in UNFOLLOWED {
        if let Some(setting) = entry.get(key).filter(|setting| !setting.is_empty()) {
            release.values.push(HelmValues::unseen(
                setting,
                &format!("helmfile's `{key}` is not followed"),
            ));
        }
    }
}
