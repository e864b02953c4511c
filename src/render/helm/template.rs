//! Runs `helm template` on a temporary copy of a chart, offline even if nobody trusts the chart.

use std::io;

use super::release::{HelmRelease, HelmValues};
use crate::files::{Located, ReadError, TreePath};
use crate::prefilter::IndexedFiles;
use crate::render::programs::copy;
use crate::render::{Invocation, RunError, Scratch, Workspace};
use crate::yaml::to_block;

/// With these pointing nowhere, Helm uses no plugin, repository or cluster of the user's.
const ISOLATED: [&str; 5] = [
    "HELM_CONFIG_HOME",
    "HELM_CACHE_HOME",
    "HELM_DATA_HOME",
    "HELM_PLUGINS",
    "KUBECONFIG",
];

/// Helm's output, or why there is none.
pub fn helm_template(workspace: &Workspace, release: &HelmRelease) -> Result<String, String> {
    let scratch = workspace
        .programs
        .scratch()
        .map_err(|error| error.to_string())?;
    let arguments =
        prepare(&workspace.files, release, &*scratch).map_err(|error| error.to_string())?;
    scratch
        .run(&Invocation {
            program: "helm".into(),
            arguments,
            folder: TreePath::default(),
            isolated: &ISOLATED,
        })
        .map_err(|error| match error {
            RunError::Failed(stderr) => {
                let message = stderr
                    .split_once("Error: ")
                    .map_or(stderr.as_str(), |(_, message)| message);
                let words: Vec<&str> = message
                    .split("\n\n")
                    .next()
                    .unwrap_or_default()
                    .split_whitespace()
                    .collect();
                format!("helm template fails: {}", words.join(" "))
            }
            other => format!("the `helm` program {other}"),
        })
}

/// Writes the chart and its values, and returns Helm's arguments.
fn prepare(
    files: &IndexedFiles,
    release: &HelmRelease,
    scratch: &dyn Scratch,
) -> io::Result<Vec<String>> {
    let top = TreePath::new("chart");
    copy(files, &release.chart.folder, scratch, &top)?;
    for (source, place) in &release.chart.dependencies {
        copy(files, source, scratch, &top.child(place.as_str()))?;
    }
    if release.drops_defaults {
        scratch.write(&top.child("values.yaml"), &mut io::empty())?;
    }
    // Without this flag, Helm fetches any URL that a `$ref` in values.schema.json names.
    let mut arguments = vec!["template".into(), "--skip-schema-validation".into()];
    arguments.extend(
        release
            .namespace
            .iter()
            .map(|namespace| format!("--namespace={namespace}")),
    );
    // A bare `helm template` knows no CRD, and a cluster that runs an IstioOperator has this one.
    let own = [
        "install.istio.io/v1alpha1",
        "install.istio.io/v1alpha1/IstioOperator",
    ];
    for version in own
        .into_iter()
        .chain(release.api_versions.iter().map(String::as_str))
    {
        arguments.push(format!("--api-versions={version}"));
    }
    arguments.extend(
        release
            .kube_version
            .iter()
            .map(|version| format!("--kube-version={version}")),
    );
    for (index, values) in release.values.iter().enumerate() {
        let content = match values {
            HelmValues::Set {
                assignment,
                as_string,
            } => {
                arguments.push(format!(
                    "--set{}={assignment}",
                    if *as_string { "-string" } else { "" }
                ));
                continue;
            }
            HelmValues::Inline(node) => node
                .as_str()
                .map_or_else(|| to_block(node), String::from)
                .into_bytes(),
            HelmValues::File(path) => match read_inside(files, path) {
                Ok(content) => content,
                Err(ReadError::Missing) if release.skips_missing_values => continue,
                Err(error) => {
                    return Err(io::Error::other(format!(
                        "the values file {path} cannot be read: {error}"
                    )));
                }
            },
        };
        // Helm would fetch a URL here too, so it only ever gets names of our own.
        scratch.write(
            &TreePath::new(&format!("{index}.yaml")),
            &mut content.as_slice(),
        )?;
        arguments.push(format!("--values=./{index}.yaml"));
    }
    arguments.extend(
        [
            "--",
            release.name.as_deref().unwrap_or("release-name"),
            "./chart",
        ]
        .map(String::from),
    );
    Ok(arguments)
}

fn read_inside(files: &IndexedFiles, path: &TreePath) -> Result<Vec<u8>, ReadError> {
    match files.locate(path)? {
        Located::File(real) => files.read(&real),
        Located::Folder(_) => Err(ReadError::Missing),
    }
}
