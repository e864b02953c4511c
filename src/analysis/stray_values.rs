//! Whether a changed file may be values of a chart that gives an install.
//!
//! helmfile, Terraform or a script can pass any file to a chart, and we see none of them do it.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::side::{OldSide, Side};
use crate::files::{CHART_NAME, CONFIG_NAME, TreePath};
use crate::kube::template::is_placeholder;
use crate::render::helm::HelmRelease;
use crate::render::{Unchecked, UncheckedKind, start_of};
use crate::yaml::{Dialect, Node, Source, Span};

/// The charts whose install depends on values.
pub struct InstallCharts<'a> {
    /// By folder, the text of the templates and the names of the subcharts.
    texts: BTreeMap<&'a TreePath, String>,
    /// The files that some root passes to one of them.
    passed: HashSet<TreePath>,
}

impl<'a> InstallCharts<'a> {
    pub fn of(side: &'a Side) -> Self {
        let workspace = side.workspace();
        let (mut texts, mut passed) = (BTreeMap::new(), HashSet::new());
        for release in side.roots.all().iter().flat_map(|root| &root.releases) {
            passed.extend(
                release
                    .value_files()
                    .map(|path| workspace.files.real_path(path)),
            );
            let HelmRelease { chart, .. } = release;
            if chart.install_files.is_empty() || chart.static_templates(workspace).is_some() {
                continue;
            }
            texts.entry(&chart.folder).or_insert_with(|| {
                let helpers = workspace
                    .files
                    .list(&chart.folder.child("templates"))
                    .into_iter()
                    .filter(|path| path.file_name().starts_with('_'));
                let mut text = String::new();
                for path in helpers.chain(chart.install_files.iter().cloned()) {
                    let source = workspace.files.source(&path);
                    text.extend(source.iter().map(|source| source.text()));
                }
                // A subchart's values stand under its name.
                for document in workspace.objects(&chart.folder.child(CHART_NAME), Dialect::Kubectl)
                {
                    for dependency in document.items_at("dependencies") {
                        text.extend(
                            dependency
                                .str_at("alias")
                                .or(dependency.str_at("name"))
                                .map(|name| format!(" .Values.{name} ")),
                        );
                    }
                }
                text
            });
        }
        Self { texts, passed }
    }

    pub fn stray_values(&self, path: &TreePath, new: &Side, old: &OldSide) -> Option<Unchecked> {
        if self.texts.is_empty()
            || self.passed.contains(path)
            || path.is_chart_file()
            || path.is_kustomization()
            || path.file_name() == CONFIG_NAME
        {
            return None;
        }
        let workspace = new.workspace();
        let source = workspace.files.source(path).ok()?;
        let documents = workspace
            .documents(path, Dialect::Kubectl)
            .unwrap_or_default();
        if documents
            .iter()
            .any(|document| document.get("kind").is_some() && document.get("apiVersion").is_some())
        {
            return None;
        }
        let before = old
            .side
            .workspace()
            .documents(old.path_of(path), Dialect::Kubectl)
            .unwrap_or_default();
        if documents == before && documents.iter().any(Node::is_collection) {
            return None;
        }
        let owner = chart_around(new, path);
        for (&chart, text) in &self.texts {
            let at = match &owner {
                // Without Helm, the chart's own root is unchecked already.
                Some(owner)
                    if owner == chart
                        && (!workspace.options.run_helm || is_part_of(chart, path)) =>
                {
                    None
                }
                Some(owner) if owner != chart => None,
                _ if !path.is_manifest()
                    && !path.is_generator()
                    && !source.text().contains("helm") =>
                {
                    None
                }
                _ if documents.iter().any(Node::is_map) => {
                    edited_value(path, &before, &documents, text)
                }
                _ if path.is_manifest() || path.has_template_suffix() => {
                    let mut keys = source
                        .text()
                        .lines()
                        .filter_map(|line| Some(line.split_once(':')?.0));
                    keys.any(|key| uses(text, key)).then(|| start_of(path))
                }
                _ => None,
            };
            if let Some(at) =
                at.or_else(|| owner.is_none().then(|| mention_of(chart, path, &source))?)
            {
                return Some(stray(chart, at)).filter(|_| !self.goes_to_another_chart(path, new));
            }
        }
        None
    }

    /// Whether a helmfile or an Application passes the file to some chart, and none passes it to one of these.
    fn goes_to_another_chart(&self, path: &TreePath, side: &Side) -> bool {
        let (files, top) = (side.files(), TreePath::default());
        let users = files.find(&top, |file| {
            file.path.as_str().contains("helmfile") || files.mentions_deployer(&file.path)
        });
        let mut is_passed = false;
        for user in users {
            for document in side.workspace().objects(user, Dialect::Kubectl) {
                for release in document.items_at("releases") {
                    let leads_to = |entry: &Node| user.parent().join(entry.as_str()?);
                    if release
                        .items_at("values")
                        .iter()
                        .any(|entry| leads_to(entry).as_ref() == Some(path))
                    {
                        let chart = release.get("chart").filter(|chart| !is_placeholder(chart));
                        if chart.is_none_or(|chart| {
                            leads_to(chart).is_some_and(|chart| self.texts.contains_key(&chart))
                        }) {
                            return false;
                        }
                        is_passed = true;
                    }
                }
                // An Application of one of these charts is a root, and its values are known already.
                let mut entries = document
                    .descendants()
                    .flat_map(|source| source.items_at("helm.valueFiles"));
                is_passed |= entries.any(|entry| {
                    entry
                        .as_str()
                        .and_then(|text| text.split_once('/'))
                        .is_some_and(|(_, rest)| rest == path.as_str())
                });
            }
        }
        is_passed
    }

    /// Whoever passed the file falls back on other values now.
    pub fn deleted_values(&self, path: &TreePath, old: &OldSide) -> Option<Unchecked> {
        if self.texts.is_empty() || !path.is_manifest() {
            return None;
        }
        let before = old
            .side
            .workspace()
            .documents(path, Dialect::Kubectl)
            .ok()?;
        let (chart, _) = self
            .texts
            .iter()
            .find(|(_, text)| edited_value(path, &before, &[], text).is_some())?;
        let is_accounted_for = before.iter().any(|document| document.get("kind").is_some())
            || old
                .side
                .roots
                .all()
                .iter()
                .any(|root| root.inputs.has(path))
            || chart_around(&old.side, path).is_some()
            || old.was_renamed(path);
        (!is_accounted_for).then(|| stray(chart, start_of(path)))
    }
}

fn stray(chart: &TreePath, at: Span) -> Unchecked {
    let cause = format!(
        "it may give values to the chart in {}, which has an IstioOperator",
        chart.child(CHART_NAME)
    );
    Unchecked::new(UncheckedKind::StrayValues, at, cause)
}

fn chart_around(side: &Side, path: &TreePath) -> Option<TreePath> {
    let files = side.files();
    path.ancestors()
        .map(TreePath::new)
        .find(|folder| files.scanned(&folder.child(CHART_NAME)).is_some())
}

fn is_part_of(chart: &TreePath, path: &TreePath) -> bool {
    ["values.yaml", "templates", "crds", "charts"]
        .iter()
        .any(|part| path.is_within(&chart.child(part)))
}

/// The first top-level key that changed and that the templates use.
fn edited_value(path: &TreePath, before: &[Node], after: &[Node], templates: &str) -> Option<Span> {
    fn value<'a>(documents: &'a [Node], key: &str) -> Option<&'a Node> {
        documents.iter().find_map(|document| document.get(key))
    }
    let mut keys = after
        .iter()
        .chain(before)
        .flat_map(Node::entries)
        .map(|(key, _)| key);
    let key = keys.find(|key| uses(templates, key) && value(before, key) != value(after, key))?;
    Some(
        value(after, key)
            .and_then(|node| node.origin.focus())
            .unwrap_or_else(|| start_of(path)),
    )
}

/// Whether templates may read a top-level key. Those that take `.Values` whole may read any.
fn uses(templates: &str, key: &str) -> bool {
    let is_word = |letter: char| letter.is_alphanumeric() || "_-".contains(letter);
    let reads_it = |rest: &str| match rest.strip_prefix('.').map(|rest| rest.strip_prefix(key)) {
        Some(after) => after.is_some_and(|after| !after.starts_with(is_word)),
        None if rest.trim_start().starts_with('"') => {
            rest.trim_start().starts_with(&format!("\"{key}\""))
        }
        None => true,
    };
    let mut uses = templates.split(".Values").skip(1);
    !key.is_empty() && key.chars().all(is_word) && uses.any(reads_it)
}

/// Where a helmfile, a Terraform file or a script that sets values names the chart's folder.
fn mention_of(chart: &TreePath, path: &TreePath, source: &Arc<Source>) -> Option<Span> {
    let text = source.text();
    if chart.is_top()
        || !["--set", "set {", "set =", "set:", "values", " -f "]
            .iter()
            .any(|word| text.contains(word))
        || !["helm", "chart"].iter().any(|word| text.contains(word))
    {
        return None;
    }
    let is_in_path = |letter: char| letter.is_alphanumeric() || "._-/".contains(letter);
    let leads_there = |word: &&str| {
        // What stood before a leading slash was a variable, such as `${path.module}`.
        let relative = word.trim_start_matches('/');
        word.contains(chart.file_name())
            && [path.parent(), TreePath::default()]
                .iter()
                .any(|start| start.join(relative).as_ref() == Some(chart))
    };
    let word = text.split(|letter| !is_in_path(letter)).find(leads_there)?;
    let at = text.find(word)?;
    Some(source.span(at..at + word.len()))
}
