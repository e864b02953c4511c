//! The IstioOperators to migrate, and what rules a migration out.

use foldhash::HashMap;

use crate::analysis::{Analysis, RootResult, Tracing, cluster_key};
use crate::commands::run::Run;
use crate::error::{Error, Result};
use crate::files::Places;
use crate::finding::wording::conflicts;
use crate::istio::migration::{Fate, Translation};
use crate::istio::{Mesh, MeshVersion, Role, WITH_CONTROLLER};
use crate::output::migration::{OldOperator, Target};
use crate::plan::Live;
use crate::policy::PolicySource;
use crate::rules::InstallChange;
use crate::secret;
use crate::yaml::{Node, Value};

/// One IstioOperator, with its releases.
pub struct Source {
    pub name: Option<String>,
    pub path: String,
    pub places: Places,
    pub root: Option<String>,
    pub cluster_key: String,
    pub cluster_name: String,
    pub operator: OldOperator,
    pub mesh: Mesh,
    pub translation: Translation,
}

/// With the obstacles: what could not be read, and the edits in a cluster that git lacks.
pub fn find(run: &Run, target: Target) -> Result<(Vec<Source>, Vec<String>)> {
    let (judged, _) = run.judge(Tracing::ForFindings, |analysis, result| {
        let operators = (0..result.installs.len())
            .filter(|&index| result.installs[index].document().is_operator());
        let sources: Result<Vec<Source>> = operators
            .map(|index| source(analysis, &result, index, target))
            .collect();
        let gaps = result
            .findings
            .gaps
            .iter()
            .filter(|gap| gap.release.is_none() && !result.root.has_releases());
        let mut obstacles: Vec<String> = gaps
            .map(|gap| format!("{}: {}", gap.location(), gap.headline()))
            .collect();
        obstacles.extend(
            result
                .installs
                .iter()
                .flat_map(|iop| edits_in_cluster(iop, &analysis.describe_cluster(result.root))),
        );
        (sources, obstacles)
    })?;
    let (mut sources, mut obstacles) = (Vec::new(), Vec::new());
    for (own, found) in judged.into_iter().flat_map(|judged| judged.roots) {
        sources.extend(own?);
        obstacles.extend(found);
    }
    if sources.is_empty() && obstacles.is_empty() {
        return Err(Error::new("there is no IstioOperator to migrate")
            .help("run `iop-lint --verbose` to see what became of each file"));
    }
    Ok((sources, obstacles))
}

fn edits_in_cluster(iop: &InstallChange, cluster: &str) -> Vec<String> {
    let mut lines = Vec::new();
    for (workload, field) in iop
        .plan
        .fields()
        .filter(|(_, field)| field.field.is_compared_whole() && iop.document().is_operator())
    {
        let leaves = Vec::from_iter(
            field
                .leaves
                .iter()
                .filter(|leaf| matches!(leaf.live, Live::Other(_))),
        );
        if !leaves.is_empty() {
            lines.push(format!(
                "{} in {cluster}: {}. Run `iop-lint adopt` first",
                workload.id,
                conflicts(field.field, &leaves)
            ));
        }
    }
    lines
}

fn source(
    analysis: &Analysis,
    result: &RootResult,
    index: usize,
    target: Target,
) -> Result<Source> {
    let (iop, file) = (
        &result.installs[index],
        &result.rendered.installs[index].file,
    );
    let (document, path) = (iop.document(), analysis.places.shown(file));
    if iop.cluster.policy.has_own_charts() && iop.cluster.policy_source != PolicySource::Assumed {
        let help = "to see what the upgrade to a version with no operator loses, run `iop-lint --upgrade-to 1.28`";
        return Err(
            Error::about(&path, "ASM manages this mesh, so Helm cannot take it over").help(help),
        );
    }
    let Some(stated) = iop.own_version.map(|stated| stated.version) else {
        return Err(Error::about(
            &path,
            "the mesh's version is unknown, and the releases must have the same",
        )
        .help("give it with --mesh-version, such as 1.23.6"));
    };
    if stated.minor_number() < Role::Pilot.first_published() {
        return Err(Error::about(
            &path,
            format!("Istio publishes its charts from 1.12, and this mesh has {stated}"),
        )
        .help("upgrade the mesh first"));
    }
    let mesh = Mesh::of(document, Some(stated));
    let version = stated.patch_number().map_or(mesh.version(), |patch| {
        MeshVersion::patch(stated.minor_number(), patch)
    });
    let mut translation = Translation::of(&mesh, version);
    // Flux has filled these in, and will do so in the new files too.
    let variables = if target == Target::Flux {
        result.variables(iop)
    } else {
        HashMap::default()
    };
    for tree in translation
        .releases
        .iter_mut()
        .flat_map(|release| release.trees_mut())
    {
        restore_variables(tree, &variables);
        drop_secrets(tree);
    }
    for (setting, fate, reason) in &mut translation.fates {
        let mut kept = setting.clone();
        restore_variables(&mut kept, &variables);
        if matches!(fate, Fate::Value | Fate::Patch | Fate::Manifest) && secret::is_in(&kept) {
            (*fate, *reason) = (
                Fate::Lost,
                "it is secret, so it is written to no file. Give it to the release from a Secret"
                    .into(),
            );
        }
    }
    let text = |path, usual: &str| document.text_at(path).map_or(usual.into(), String::from);
    let folder = || {
        Some(result.root.id.file.folder())
            .filter(|folder| !folder.is_empty())
            .unwrap_or("top")
            .into()
    };
    Ok(Source {
        name: iop.name(),
        places: analysis.places.clone(),
        root: analysis.root_name(result.root).map(|root| root.to_string()),
        cluster_key: format!(
            "{} {}",
            analysis.places.tree.display(),
            cluster_key(analysis, result.root)
        ),
        cluster_name: analysis.cluster_of(result.root).name.unwrap_or_else(folder),
        operator: OldOperator {
            name: text("metadata.name", "installed-state"),
            namespace: text("metadata.namespace", "istio-system"),
            revision: Mesh::revision(document)
                .map(String::from)
                .filter(|name| !name.is_empty() && name != "default"),
            has_controller: WITH_CONTROLLER.may_contain(Some(version)),
        },
        path,
        mesh,
        translation,
    })
}

/// A switch stays as it is, since it decides what else is written.
fn restore_variables(node: &mut Node, variables: &HashMap<String, Node>) {
    if variables.is_empty() || matches!(node.value, Value::Bool(_)) {
        return;
    }
    match variables.get(&node.origin.key.to_string()) {
        Some(written) if !node.is_collection() && node.origin.is_declared() => {
            *node = written.clone()
        }
        _ => node
            .children_mut()
            .for_each(|child| restore_variables(child, variables)),
    }
}

fn drop_secrets(node: &mut Node) {
    if !secret::is_in(node) {
        return;
    }
    if let Some(map) = node.map_mut() {
        map.entries
            .retain(|_, child| child.is_collection() || !secret::is_in(child));
    }
    if let Some(items) = node.items_mut() {
        items.retain(|item| item.is_collection() || !secret::is_in(item));
    }
    node.children_mut().for_each(drop_secrets);
}
