//! Applications, in a kustomization. One whose release needs a patch points at a kustomization in this repository.

use super::kustomize;
use super::layout::{BASE, Destination, Files, MigratedCluster, object, switch, texts};
use super::sharing::{Objects, identical, kustomizations};
use crate::istio::migration::NewRelease;
use crate::yaml::Node;

pub const UNKNOWN_ORIGIN: &str = "https://REPLACE-WITH-THIS-REPOSITORY.invalid";

pub fn files(clusters: &[MigratedCluster], destination: &Destination) -> Files {
    let (shared, mut files, mut all) = (identical(clusters), Files::new(), Vec::new());
    for cluster in clusters {
        let mut objects = Objects::new();
        for release in cluster.published() {
            let stem = cluster.stem(release);
            let source = if release.patches.is_empty() && release.manifests.is_empty() {
                of_chart(release, destination)
            } else {
                let folder = format!(
                    "{}{stem}",
                    if shared.contains(&release) {
                        BASE
                    } else {
                        &cluster.folder
                    }
                );
                files.extend(kustomize::folder(
                    &format!("{folder}/"),
                    cluster,
                    &[release],
                    Vec::new(),
                    destination,
                ));
                let url = destination.origin.as_deref().unwrap_or(UNKNOWN_ORIGIN);
                Node::map([
                    ("repoURL", Node::from(url)),
                    ("targetRevision", "HEAD".into()),
                    ("path", format!("{}{folder}", destination.folder).into()),
                ])
            };
            objects.push((format!("{stem}.yaml"), application(&stem, release, source)));
        }
        all.push(objects);
    }
    files.extend(kustomizations(clusters, &all));
    files
}

fn of_chart(release: &NewRelease, destination: &Destination) -> Node {
    Node::map([
        (
            "repoURL",
            Node::from(destination.chart_repo.trim_start_matches("oci://")),
        ),
        ("chart", release.role.chart().into()),
        ("targetRevision", release.version.to_string().into()),
        (
            "helm",
            Node::present([
                ("releaseName", release.name.as_str().into()),
                ("skipSchemaValidation", switch(release.skips_schema())),
                ("valuesObject", release.values.clone()),
            ]),
        ),
    ])
}

/// With no automatic sync, no pruning and no finalizer, so that nothing is deleted by accident.
fn application(name: &str, release: &NewRelease, source: Node) -> Node {
    let destination = Node::map([
        ("server", Node::from("https://kubernetes.default.svc")),
        ("namespace", release.namespace.as_str().into()),
    ]);
    let policy = Node::map([("syncOptions", texts(["ServerSideApply=true"]))]);
    let spec = Node::map([
        ("project", "default".into()),
        ("source", source),
        ("destination", destination),
        ("syncPolicy", policy),
    ]);
    object("argoproj.io/v1alpha1", "Application", name, "argocd", spec)
}
