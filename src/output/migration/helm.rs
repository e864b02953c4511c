//! Values files, and a script that installs them.

use std::collections::BTreeMap;

use super::kustomize;
use super::layout::{
    BASE, Destination, Files, MigratedCluster, kustomization, patches, texts, values_file,
};
use super::sharing::{beyond, common};
use crate::finding::quote;
use crate::istio::migration::NewRelease;
use crate::yaml::{Node, to_commented_block};

const SCRIPT_START: &str = r#"#!/bin/sh
# Installs the mesh in the current kubectl context. Read README.md first.
# Never add --atomic or --rollback-on-failure: a rollback would delete the objects that were just adopted.
set -eu
cd "$(dirname "$0")"

case $(helm version --short) in
v3.*) adopt='--take-ownership' patched='--post-renderer=sh --post-renderer-args=plugins/kustomize/run.sh' ;;
*) adopt='--take-ownership --force-conflicts' patched='--post-renderer=kustomize' ;;
esac
export HELM_PLUGINS="$PWD/plugins"
"#;

const POST_RENDERER: &str = r#"#!/bin/sh
# Applies the patches in the file $1 to what Helm renders.
set -eu
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$1" "$folder/kustomization.yaml"
cat >"$folder/rendered.yaml"
kubectl kustomize "$folder"
"#;

const PLUGIN: &str = "\
# Helm 4 takes a post-renderer only as a plugin.
apiVersion: v1
type: postrenderer/v1
name: kustomize
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - {command: sh, args: ['${HELM_PLUGIN_DIR}/run.sh']}
";

/// By the stem of a release that every cluster of a fleet has, the values that they share.
type SharedValues = BTreeMap<String, Node>;

fn shared_values(clusters: &[MigratedCluster]) -> SharedValues {
    let of = |cluster: &MigratedCluster| {
        SharedValues::from_iter(
            cluster
                .published()
                .map(|release| (cluster.stem(release), release.values.clone())),
        )
    };
    let mut shared = if clusters.len() > 1 {
        of(&clusters[0])
    } else {
        SharedValues::new()
    };
    for own in clusters.iter().map(of) {
        shared.retain(|stem, values| {
            own.get(stem)
                .map(|theirs| *values = common(values, theirs))
                .is_some()
                && !values.is_empty()
        });
    }
    shared
}

/// The values files of a release, as seen from its cluster's folder, and what its own has.
fn values_of(
    stem: &str,
    release: &NewRelease,
    shared: &SharedValues,
) -> (Vec<String>, Option<Node>) {
    let own = Some(shared.get(stem).map_or_else(
        || release.values.clone(),
        |base| beyond(&release.values, base),
    ))
    .filter(|own| !own.is_empty());
    let base = shared
        .get(stem)
        .map(|_| format!("../{BASE}{stem}.values.yaml"));
    (
        base.into_iter()
            .chain(own.as_ref().map(|_| format!("{stem}.values.yaml")))
            .collect(),
        own,
    )
}

pub fn files(clusters: &[MigratedCluster], destination: &Destination) -> Files {
    let shared = shared_values(clusters);
    let mut files: Files = shared
        .iter()
        .map(|(stem, values)| (format!("{BASE}{stem}.values.yaml"), values_file(values)))
        .collect();
    for cluster in clusters {
        let mut add =
            |name: &str, text: String| files.insert(format!("{}{name}", cluster.folder), text);
        let mut script = String::from(SCRIPT_START);
        for release in cluster.published() {
            let stem = cluster.stem(release);
            let (names, own) = values_of(&stem, release, &shared);
            own.map(|values| add(&format!("{stem}.values.yaml"), values_file(&values)));
            script += &format!("\n{}", command(release, &destination.chart_repo));
            if release.skips_schema() {
                script += " --skip-schema-validation";
            }
            script.extend(names.iter().map(|name| format!(" \\\n  --values {name}")));
            if !release.patches.is_empty() {
                let parts = Node::present([
                    ("resources", texts(["rendered.yaml"])),
                    ("patches", Node::list(patches(release))),
                ]);
                add(&format!("{stem}.patches.yaml"), to_commented_block(&parts));
                add("plugins/kustomize/run.sh", POST_RENDERER.into());
                add("plugins/kustomize/plugin.yaml", PLUGIN.into());
                script +=
                    &format!(" \\\n  $patched --post-renderer-args=\"$PWD/{stem}.patches.yaml\"");
            }
            script += "\n";
            for budget in &release.manifests {
                add(&format!("{stem}.budget.yaml"), to_commented_block(budget));
                script += &format!(
                    "kubectl apply --server-side --force-conflicts --filename {stem}.budget.yaml\n"
                );
            }
        }
        add("install.sh", script);
        files.extend(cluster.unpublished_files());
    }
    files
}

fn command(release: &NewRelease, repository: &str) -> String {
    let chart = match repository.starts_with("oci://") {
        true => quote(&format!(
            "{}/{}",
            repository.trim_end_matches('/'),
            release.role.chart()
        )),
        false => format!("{} --repo {}", release.role.chart(), quote(repository)),
    };
    format!(
        "helm upgrade --install {} {chart} \\\n  --version {} --namespace {} $adopt",
        quote(&release.name),
        release.version,
        quote(&release.namespace)
    )
}

/// For each cluster, a kustomization that says what its script says.
pub fn kustomizations(clusters: &[MigratedCluster], destination: &Destination) -> Files {
    let (shared, mut files) = (shared_values(clusters), Files::new());
    for cluster in clusters {
        let chart = |release| {
            let mut entry = kustomize::entry(release, destination);
            *entry.slot("additionalValuesFiles") =
                texts(values_of(&cluster.stem(release), release, &shared).0);
            entry
        };
        let parts = Node::present([
            ("helmCharts", Node::list(cluster.published().map(chart))),
            (
                "patches",
                Node::list(
                    cluster
                        .published()
                        .flat_map(|release| kustomize::aimed_patches(cluster, release)),
                ),
            ),
        ]);
        files.insert(
            format!("{}kustomization.yaml", cluster.folder),
            kustomization(parts),
        );
    }
    files
}
