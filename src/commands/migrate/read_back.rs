//! Reads the written files as a check would, and compares their releases with the IstioOperator.

use std::sync::Arc;

use super::sources::Source;
use crate::analysis::Analysis;
use crate::files::{Amendments, Content, Layer, Selection, TreePath};
use crate::istio::migration::{Strictness, losses};
use crate::istio::{Mesh, Role};
use crate::output::migration::{BASE, Difference, Files, MigratedCluster};
use crate::secret;
use crate::yaml::Node;

/// The cluster's own, and those that it shares.
pub fn files_of<'a>(
    files: &'a Files,
    cluster: &'a MigratedCluster,
) -> impl Iterator<Item = (&'a String, &'a String)> {
    let below = move |folder: &'a str| {
        files
            .range(folder.to_owned()..)
            .take_while(move |(path, _)| path.starts_with(folder))
    };
    below(BASE)
        .filter(|_| !cluster.folder.is_empty())
        .chain(below(&cluster.folder))
}

pub fn releases(analysis: &Analysis, files: &Files, cluster: &MigratedCluster) -> Vec<Mesh> {
    let content = |(path, text): (&String, &String)| {
        (
            TreePath::new(path),
            Some(Content::Bytes(text.as_bytes().into())),
        )
    };
    let files: Amendments = files_of(files, cluster).map(content).collect();
    // The config's entries are about the repository's own files.
    let analysis = Analysis {
        options: Arc::default(),
        ..analysis.clone()
    };
    let side = analysis.open(Arc::new(Layer::new(files, None)), Selection::default());
    let installs = side
        .roots
        .all()
        .iter()
        .flat_map(|root| side.render(root).installs);
    installs
        .map(|install| Mesh::of(&install.document, None))
        .collect()
}

pub fn differences(
    source: &Source,
    releases: &[Mesh],
    cluster: &MigratedCluster,
) -> Vec<Difference> {
    let budgets: Vec<Node> = cluster
        .releases
        .iter()
        .flat_map(|release| release.manifests.clone())
        .collect();
    let mut differences = Vec::new();
    for loss in losses(
        &source.mesh,
        &Vec::from_iter(releases),
        &budgets,
        Strictness::Everything,
    ) {
        // A secret is accounted for as lost.
        if !secret::is_in(&loss.before) {
            let object = loss
                .workload
                .map_or("the values".into(), |id| id.to_string());
            differences.push(Difference {
                object,
                path: loss.path,
                before: Some(loss.before).filter(|value| !value.is_null()),
                after: loss.after,
                stated: false,
            });
        }
    }
    for gateway in source
        .translation
        .releases
        .iter()
        .filter(|release| release.role == Role::Gateway)
    {
        let stated = |kind: &str, path: &str, before: String, after: String| Difference {
            object: format!("{kind}/{}", gateway.name),
            path: path.into(),
            before: Some(before.into()),
            after: Some(after.into()),
            stated: true,
        };
        differences.push(stated(
            "deployment",
            "spec.template",
            "a proxy that the chart renders".into(),
            "a proxy that istiod injects".into(),
        ));
        differences.push(stated(
            "role",
            "metadata.name",
            format!("{}-sds", gateway.name),
            format!("{}-service-account", gateway.name),
        ));
    }
    differences
}
