//! HelmReleases, in a kustomization.

use super::layout::{Destination, Files, MigratedCluster, object, patches, switch};
use super::sharing::{Objects, kustomizations};
use crate::istio::Role;
use crate::istio::migration::NewRelease;
use crate::yaml::{Node, Value};

const REPOSITORY: &str = "istio";

pub fn files(clusters: &[MigratedCluster], destination: &Destination) -> Files {
    kustomizations(
        clusters,
        &Vec::from_iter(
            clusters
                .iter()
                .map(|cluster| objects(cluster, &destination.chart_repo)),
        ),
    )
}

fn objects(cluster: &MigratedCluster, url: &str) -> Objects {
    let Some(first) = cluster.published().next() else {
        return Vec::new();
    };
    let kind = if url.starts_with("oci://") {
        "oci".into()
    } else {
        Node::default()
    };
    let spec = Node::present([
        ("type", kind),
        ("url", url.into()),
        ("interval", "1h".into()),
    ]);
    let mut objects = vec![(
        "repository.yaml".into(),
        object(
            "source.toolkit.fluxcd.io/v1",
            "HelmRepository",
            REPOSITORY,
            &first.namespace,
            spec,
        ),
    )];
    for release in cluster.published() {
        let stem = cluster.stem(release);
        objects.push((
            format!("{stem}.yaml"),
            helm_release(cluster, release, &first.namespace),
        ));
        objects.extend(
            release
                .manifests
                .iter()
                .map(|budget| (format!("{stem}.budget.yaml"), budget.clone())),
        );
    }
    objects
}

fn helm_release(cluster: &MigratedCluster, release: &NewRelease, home: &str) -> Node {
    let elsewhere = |namespace: &str| {
        if namespace == release.namespace {
            Node::default()
        } else {
            namespace.into()
        }
    };
    let source = Node::present([
        ("kind", "HelmRepository".into()),
        ("name", REPOSITORY.into()),
        ("namespace", elsewhere(home)),
    ]);
    let chart = Node::map([
        ("chart", release.role.chart().into()),
        ("version", release.version.to_string().into()),
        ("sourceRef", source),
    ]);
    let needed = if release.role == Role::Pilot {
        Role::Base
    } else {
        Role::Pilot
    };
    let earlier = cluster
        .releases
        .iter()
        .filter(|other| other.role == needed && release.role != Role::Base);
    let earlier = earlier.map(|other| {
        Node::present([
            ("name", other.name.as_str().into()),
            ("namespace", elsewhere(&other.namespace)),
        ])
    });
    let renderer = Some(patches(release))
        .filter(|all| !all.is_empty())
        .map(|all| Node::map([("kustomize", Node::map([("patches", Node::list(all))]))]));
    let skips_schema = || ("disableSchemaValidation", switch(release.skips_schema()));
    let spec = Node::present([
        ("interval", "1h".into()),
        ("chart", Node::map([("spec", chart)])),
        ("dependsOn", Node::list(earlier)),
        // Before each retry Flux uninstalls, which would delete the objects that it has just adopted.
        (
            "install",
            Node::present([
                (
                    "remediation",
                    Node::map([("retries", Node::new(Value::Int(0)))]),
                ),
                skips_schema(),
            ]),
        ),
        ("upgrade", Node::present([skips_schema()])),
        ("values", release.values.clone()),
        ("postRenderers", Node::list(renderer)),
    ]);
    object(
        "helm.toolkit.fluxcd.io/v2",
        "HelmRelease",
        &release.name,
        &release.namespace,
        spec,
    )
}
