//! What a generated repository deploys, by the real kustomize, flux and helm.

use std::fs;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::harness::generated::{Files, write};
use crate::harness::sandbox::{Sandbox, text};

/// The IstioOperators that `cluster/` leads to; `None` if a tool refuses.
pub fn deployed_operators(files: &Files) -> Option<Vec<Json>> {
    let tree = Sandbox::new();
    write(&tree, "", files);
    let top = run(
        &tree,
        "kustomize build --enable-helm --load-restrictor LoadRestrictionsNone cluster",
    )?;
    let (mut pending, mut operators) = (top.clone(), Vec::new());
    while let Some(object) = pending.pop() {
        match object["kind"].as_str() {
            Some("IstioOperator") => operators.push(object),
            Some("Kustomization") => pending.extend(flux_build(&tree, object, &top)?),
            Some("HelmRelease") => pending.extend(helm_release(&tree, &object["spec"], &top)?),
            _ => {}
        }
    }
    Some(operators)
}

fn run(tree: &Sandbox, line: &str) -> Option<Vec<Json>> {
    let (program, arguments) = line.split_once(' ').unwrap();
    let output = tree
        .command(program)
        .args(arguments.split(' '))
        .output()
        .unwrap();
    let documents = serde_yaml::Deserializer::from_slice(&output.stdout)
        .map(|document| Json::deserialize(document).unwrap_or_default());
    output
        .status
        .success()
        .then(|| documents.take(100).collect())
}

fn referent<'a>(objects: &'a [Json], reference: &Json) -> Option<&'a Json> {
    objects.iter().find(|object| {
        object["kind"] == reference["kind"] && object["metadata"]["name"] == reference["name"]
    })
}

fn items(list: &Json) -> Vec<Json> {
    list.as_array().cloned().unwrap_or_default()
}

fn flux_build(tree: &Sandbox, mut object: Json, cluster: &[Json]) -> Option<Vec<Json>> {
    // A dry run asks no cluster for ConfigMaps, so their values are written in. Inline ones win.
    let post_build = &mut object["spec"]["postBuild"];
    for reference in items(&post_build["substituteFrom"].take()) {
        for (name, value) in referent(cluster, &reference)?["data"].as_object()? {
            if post_build["substitute"][name].is_null() {
                post_build["substitute"][name] = value.clone();
            }
        }
    }
    tree.write("../object.yaml", object.to_string());
    let (name, path) = (
        text(&object["metadata"]["name"]),
        text(&object["spec"]["path"]),
    );
    run(
        tree,
        &format!(
            "flux build kustomization {name} --path {path} --kustomization-file ../object.yaml --dry-run"
        ),
    )
}

/// Follows the steps of Flux's source-controller and helm-controller.
fn helm_release(tree: &Sandbox, spec: &Json, cluster: &[Json]) -> Option<Vec<Json>> {
    let chart = if spec["chartRef"].is_null() {
        &spec["chart"]["spec"]
    } else {
        &referent(cluster, &spec["chartRef"])?["spec"]
    };
    let folder = text(&chart["chart"]);
    if let Some(file) = items(&chart["valuesFiles"]).first() {
        fs::copy(
            tree.path(&text(file)),
            tree.path(&format!("{folder}/values.yaml")),
        )
        .ok()?;
    }
    if fs::read_to_string(tree.path(&format!("{folder}/Chart.yaml")))
        .ok()?
        .contains("dependencies")
    {
        run(
            tree,
            &format!("helm dependency build --skip-refresh {folder}"),
        )?;
    }
    let mut line = format!("helm template mesh {folder} --api-versions install.istio.io/v1alpha1");
    if let Some(reference) = items(&spec["valuesFrom"]).first() {
        tree.write(
            "../from.yaml",
            text(&referent(cluster, reference)?["data"]["values.yaml"]),
        );
        line += " -f ../from.yaml";
    }
    if !spec["values"].is_null() {
        tree.write("../inline.yaml", spec["values"].to_string());
        line += " -f ../inline.yaml";
    }
    let objects = run(tree, &line)?;
    let patches = &spec["postRenderers"][0]["kustomize"]["patches"];
    if patches.is_null() {
        return Some(objects);
    }
    tree.write(
        "../post/all.yaml",
        objects
            .iter()
            .map(|object| format!("---\n{object}\n"))
            .collect::<String>(),
    );
    tree.write(
        "../post/kustomization.yaml",
        json!({"resources": ["all.yaml"], "patches": patches}).to_string(),
    );
    run(tree, "kustomize build ../post")
}
