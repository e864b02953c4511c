//! A kustomization with `helmCharts`.

use super::layout::{
    BASE, Destination, Files, MigratedCluster, kustomization, patches, switch, texts, values_file,
};
use super::sharing::identical;
use crate::istio::Role;
use crate::istio::migration::NewRelease;
use crate::yaml::{Node, to_commented_block};

/// kustomize reads no values from another folder, so a release is shared only if it is the same everywhere.
pub fn files(clusters: &[MigratedCluster], destination: &Destination) -> Files {
    let (shared, mut files) = (identical(clusters), Files::new());
    if !shared.is_empty() {
        files = folder(BASE, &clusters[0], &shared, Vec::new(), destination);
    }
    for cluster in clusters {
        let own: Vec<&NewRelease> = cluster
            .published()
            .filter(|release| !shared.contains(release))
            .collect();
        let base = Vec::from_iter((!shared.is_empty()).then(|| "../base".into()));
        files.extend(folder(&cluster.folder, cluster, &own, base, destination));
        files.extend(cluster.unpublished_files());
    }
    files
}

/// One kustomization, with its values files and manifests.
pub fn folder(
    path: &str,
    cluster: &MigratedCluster,
    releases: &[&NewRelease],
    mut resources: Vec<String>,
    destination: &Destination,
) -> Files {
    let (mut files, mut charts) = (Files::new(), Vec::new());
    for release in releases {
        let (stem, mut chart) = (cluster.stem(release), entry(release, destination));
        if !release.values.is_empty() {
            *chart.slot("valuesFile") = format!("{stem}.values.yaml").into();
            files.insert(
                format!("{path}{stem}.values.yaml"),
                values_file(&release.values),
            );
        }
        for budget in &release.manifests {
            resources.push(format!("{stem}.budget.yaml"));
            files.insert(
                format!("{path}{stem}.budget.yaml"),
                to_commented_block(budget),
            );
        }
        charts.push(chart);
    }
    let all_patches = Node::list(
        releases
            .iter()
            .flat_map(|release| aimed_patches(cluster, release)),
    );
    let parts = Node::present([
        ("resources", texts(resources)),
        ("helmCharts", Node::list(charts)),
        ("patches", all_patches),
    ]);
    files.insert(format!("{path}kustomization.yaml"), kustomization(parts));
    files
}

/// Here a patch sees the objects of all releases, and two may have one name.
pub fn aimed_patches(cluster: &MigratedCluster, release: &NewRelease) -> Vec<Node> {
    let mut patches = patches(release);
    for entry in patches.iter_mut().filter(|_| cluster.has_namesake(release)) {
        *entry.slot_at("target.namespace") = release.namespace.as_str().into();
    }
    patches
}

/// An item of `helmCharts`, with no values.
pub fn entry(release: &NewRelease, destination: &Destination) -> Node {
    Node::present([
        ("name", release.role.chart().into()),
        ("repo", destination.chart_repo.as_str().into()),
        ("version", release.version.to_string().into()),
        ("releaseName", release.name.as_str().into()),
        ("namespace", release.namespace.as_str().into()),
        ("includeCRDs", switch(release.role == Role::Base)),
    ])
}
