//! Runs `helm template` on a temporary copy of a chart, offline even if nobody trusts the chart.

use std::io;
use std::sync::Arc;

use memchr::memmem;
use sha2::{Digest, Sha256};

use super::chart::MissingDependency;
use super::release::{HelmRelease, HelmValues};
use crate::files::{CHART_NAME, Located, ReadError, TreePath};
use crate::kube::object::is_operator;
use crate::prefilter::IndexedFiles;
use crate::render::programs::{ProgramFiles, copy};
use crate::render::{
    Invocation, RunError, Scratch, Unchecked, UncheckedKind, Workspace, lookalike,
};
use crate::yaml::{Dialect, Node, Span, to_block};

/// With these pointing nowhere, Helm uses no plugin, repository or cluster of the user's.
const ISOLATED: [&str; 5] = [
    "HELM_CONFIG_HOME",
    "HELM_CACHE_HOME",
    "HELM_DATA_HOME",
    "HELM_PLUGINS",
    "KUBECONFIG",
];

/// Helm's output. `at` is the place to name if there is none.
pub fn helm_template(
    workspace: &Workspace,
    release: &HelmRelease,
    at: &Span,
) -> Result<Arc<str>, Unchecked> {
    let unchecked = |kind, cause: String| Unchecked::new(kind, at.clone(), cause);
    let mut files = ProgramFiles::new();
    let arguments = prepare(workspace, release, &mut files)
        .map_err(|error| unchecked(UncheckedKind::GaveUp, error.to_string()))?;
    run(workspace, &files, arguments).map_err(|error| {
        let RunError::Failed(stderr) = error else {
            return unchecked(UncheckedKind::GaveUp, format!("the `helm` program {error}"));
        };
        let message = stderr
            .split_once("Error: ")
            .map_or(stderr.as_str(), |(_, message)| message);
        let words: Vec<&str> = message
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .split_whitespace()
            .collect();
        // The deployer has the dependencies that are missing here, and a cluster to look things up in.
        let is_certain = release.chart.missing_dependencies.is_empty()
            && !files
                .values()
                .any(|content| memmem::find(content, b"lookup ").is_some());
        let kind = if is_certain {
            UncheckedKind::Fails
        } else {
            UncheckedKind::GaveUp
        };
        unchecked(kind, format!("helm template fails: {}", words.join(" ")))
    })
}

/// Helm runs once for any one input, however many sides and roots have it.
fn run(
    workspace: &Workspace,
    files: &ProgramFiles,
    arguments: Vec<String>,
) -> Result<Arc<str>, RunError> {
    let mut digest = Sha256::new_with_prefix(format!("{arguments:?}"));
    for (path, content) in files {
        digest.update(format!("\0{path}\0{}\0", content.len()));
        digest.update(content);
    }
    workspace
        .helm_outputs
        .get_or_make(&digest.finalize().into(), || {
            let scratch = workspace.programs.scratch()?;
            for (path, content) in files {
                scratch.write(path, &mut content.as_slice())?;
            }
            let invocation = Invocation {
                program: "helm".into(),
                arguments,
                folder: TreePath::default(),
                isolated: &ISOLATED,
            };
            Ok(scratch.run(&invocation)?.into())
        })
}

/// Gathers the chart and its values, and returns Helm's arguments.
fn prepare(
    workspace: &Workspace,
    release: &HelmRelease,
    copies: &mut ProgramFiles,
) -> io::Result<Vec<String>> {
    let (files, top) = (&workspace.files, TreePath::new("chart"));
    copy(files, &release.chart.folder, copies, &top)?;
    for (source, place) in &release.chart.dependencies {
        copy(files, source, copies, &top.child(place.as_str()))?;
    }
    if release.drops_defaults {
        copies.insert(top.child("values.yaml"), Vec::new());
    }
    for dependency in &release.chart.missing_dependencies {
        if can_do_without(workspace, release, dependency, copies) {
            let stand_in = Node::map([
                ("apiVersion", "v2".into()),
                ("name", dependency.place.file_name().into()),
                ("version", "0.0.0".into()),
            ]);
            copies.insert(
                top.child(dependency.place.as_str()).child(CHART_NAME),
                to_block(&stand_in).into(),
            );
        }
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
        copies.insert(TreePath::new(&format!("{index}.yaml")), content);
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

/// Helm refuses a chart that lacks a dependency, and nothing is fetched. An empty chart can stand in for one
/// whose default values no template reads, and that is given no IstioOperator to print.
fn can_do_without(
    workspace: &Workspace,
    release: &HelmRelease,
    dependency: &MissingDependency,
    copies: &ProgramFiles,
) -> bool {
    let key = &dependency.values_key;
    let uses = [
        format!(".Values.{key}"),
        format!(".Values \"{key}\""),
        ".Subcharts".into(),
        "import-values".into(),
    ];
    let is_read = copies.values().any(|content| {
        uses.iter()
            .any(|text| memmem::find(content, text.as_bytes()).is_some())
    });
    let in_files = release.chart.mesh_files.iter().chain(release.value_files());
    let mut values = in_files.flat_map(|path| workspace.objects(path, Dialect::Kubectl));
    let is_given_operator = release.has_operator_in_values()
        || values.any(|values| {
            values
                .get(key)
                .is_some_and(|own| is_operator(own) || !lookalike::in_object(own).is_empty())
        });
    !is_read && !is_given_operator
}

fn read_inside(files: &IndexedFiles, path: &TreePath) -> Result<Vec<u8>, ReadError> {
    match files.locate(path)? {
        Located::File(real) => files.read(&real),
        Located::Folder(_) => Err(ReadError::Missing),
    }
}
