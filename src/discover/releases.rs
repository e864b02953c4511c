//! The releases of Istio's charts that no deployer has: those of helmfiles, of Terraform and of the config.

use std::collections::HashMap;

use rayon::prelude::*;

use super::candidate::Candidate;
use super::deployer_tree::numbered;
use crate::files::{CONFIG_NAME, TreePath};
use crate::install::chart_named_in;
use crate::render::helm::{HelmRelease, HelmValues, PublishedChart};
use crate::render::{
    ListedRelease, ObjectSource, RootKind, Unchecked, UncheckedKind, Use, Workspace, helmfile,
    start_of, terraform,
};
use crate::yaml::{Dialect, Node, Origin};

pub fn all(workspace: &Workspace) -> Vec<Candidate> {
    let files = workspace.files.chart_candidates().into_par_iter();
    let mut candidates: Vec<Candidate> = files
        .flat_map_iter(|file| in_file(workspace, file))
        .collect();
    let listed = &workspace.listed.releases;
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for entry in listed {
        *uses.entry(&entry.name).or_default() += 1;
    }
    let (mut names, mut search_from) = (HashMap::new(), 0);
    for entry in listed {
        let name = match entry.values.last() {
            Some(file) if uses[entry.name.as_str()] > 1 => format!("{} with {file}", entry.name),
            _ => entry.name.clone(),
        };
        let release = release_of(workspace, entry, &mut search_from);
        candidates.extend(release.map(|release| {
            candidate(
                RootKind::ListedRelease,
                &entry.config,
                numbered(name, &mut names),
                release,
            )
        }));
    }
    candidates
}

fn candidate(kind: RootKind, file: &TreePath, name: String, release: HelmRelease) -> Candidate {
    Candidate::of_source(
        kind,
        file,
        name,
        ObjectSource::Helm(Box::new(release), Vec::new()),
    )
}

fn in_file(workspace: &Workspace, file: &TreePath) -> Vec<Candidate> {
    let is_config = file.file_name() == CONFIG_NAME
        || workspace
            .options
            .config
            .as_ref()
            .is_some_and(|(config, _)| config == file);
    let (kind, releases) = if file.has_extension(&["tf"]) {
        (RootKind::Terraform, terraform::releases(workspace, file))
    } else if workspace.files.mentions_deployer(file)
        && file.is_manifest()
        && !file.as_str().contains("helmfile")
    {
        (
            RootKind::File,
            unreadable_deployer(workspace, file).map_or(Ok(Vec::new()), Err),
        )
    } else if (file.is_manifest() || file.has_template_suffix()) && !is_config {
        (RootKind::Helmfile, helmfile::releases(workspace, file))
    } else {
        return Vec::new();
    };
    let (releases, mut unchecked) = match releases {
        Ok(releases) => (releases, None),
        Err(unchecked) => (Vec::new(), Some(unchecked)),
    };
    if kind == RootKind::Terraform {
        unchecked = unchecked.or_else(|| terraform::installing_module(workspace, file));
    }
    let (mut candidates, mut names) = (Vec::new(), HashMap::new());
    for (name, release) in releases {
        candidates.push(candidate(kind, file, numbered(name, &mut names), release));
    }
    if let Some(unchecked) = unchecked {
        let source = ObjectSource::Unbuilt(unchecked, Vec::new());
        let mut unseen = Candidate::of_source(kind, file, "releases".into(), source);
        unseen.deployment.has_unseen_release = true;
        unseen.deployment.inputs.add(file, Use::Read);
        candidates.push(unseen);
    }
    candidates
}

/// For a Flux or Argo CD object that names one of Istio's charts, and that is broken or a template.
fn unreadable_deployer(workspace: &Workspace, file: &TreePath) -> Option<Unchecked> {
    let chart = chart_named_in(&workspace.files.source(file).ok()?)?;
    let unchecked = workspace
        .documents(file, Dialect::Kubectl)
        .err()
        .filter(|_| !workspace.files.names_install_kind(file))?;
    if unchecked.kind != UncheckedKind::Template {
        return Some(Unchecked {
            kind: UncheckedKind::InvalidValues,
            ..unchecked
        });
    }
    let is_rendered =
        workspace.options.run_helm && super::unrendered::chart_of(workspace, file).is_some();
    (!is_rendered).then(|| {
        Unchecked::new(
            UncheckedKind::UnseenValues,
            chart,
            "its Flux or Argo CD object is a template",
        )
    })
}

/// The config is read without its lines, so the entry's texts are looked for, from where the entry before was found.
fn release_of(
    workspace: &Workspace,
    entry: &ListedRelease,
    search_from: &mut usize,
) -> Option<HelmRelease> {
    let config = workspace.files.source(&entry.config).ok();
    let text = config.as_ref().map_or("", |config| config.text());
    let start = text.find("releases").unwrap_or(0).max(*search_from);
    let origin_of = |word: &str| {
        let span = config
            .as_ref()
            .zip(text[start..].find(word))
            .map(|(config, at)| config.span(start + at..start + at + word.len()));
        Origin::rendered(span.unwrap_or_else(|| start_of(&entry.config)))
    };
    let node = |text: &str| Node::from(text).with_origin(origin_of(text));
    let chart = node(&entry.chart);
    *search_from = chart
        .origin
        .span
        .as_ref()
        .map_or(start, |span| span.range().end.max(start));
    let version = entry.version.as_deref().map(node);
    let mut release =
        PublishedChart::named(&chart, version.as_ref(), || "istio".into())?.into_release();
    release.name = Some(entry.name.clone());
    release.namespace.clone_from(&entry.namespace);
    release
        .values
        .extend(entry.values.iter().cloned().map(HelmValues::File));
    for flag in &entry.set {
        release.values.push(HelmValues::Set {
            assignment: flag.clone(),
            as_string: false,
            at: origin_of(flag),
        });
    }
    Some(release)
}
