//! Runs `helm template` on a temporary copy of a chart, offline even if nobody trusts the chart.

use std::io;
use std::sync::Arc;

use memchr::memmem;

use super::chart::MissingDependency;
use super::release::{HelmRelease, HelmValues};
use super::secrets::Secrets;
use crate::files::{CHART_NAME, Located, ReadError, TreePath};
use crate::install::{API_VERSIONS, is_install, lookalike};
use crate::prefilter::IndexedFiles;
use crate::render::programs::{ProgramFiles, copy};
use crate::render::{Invocation, RunError, Unchecked, UncheckedKind, Workspace};
use crate::secret;
use crate::yaml::{Dialect, Node, Span, to_block};

/// With these pointing nowhere, Helm uses no plugin, repository or cluster of the user's.
pub const ISOLATED: [&str; 5] = [
    "HELM_CONFIG_HOME",
    "HELM_CACHE_HOME",
    "HELM_DATA_HOME",
    "HELM_PLUGINS",
    "KUBECONFIG",
];

/// What Helm prints for a release.
pub struct HelmOutput {
    pub text: Arc<str>,
    /// What it prints with decoys for the secret values, if there are any.
    pub with_decoys: Option<Arc<str>>,
}

/// The files and the arguments of one run.
#[derive(Default, PartialEq)]
struct HelmInput {
    files: ProgramFiles,
    arguments: Vec<String>,
}

/// `at` is the place to name if there is no output.
pub fn helm_template(
    workspace: &Workspace,
    release: &HelmRelease,
    at: &Span,
) -> Result<HelmOutput, Unchecked> {
    let gave_up = |cause: String| Unchecked::new(UncheckedKind::GaveUp, at.clone(), cause);
    let [real, decoy] = [Secrets::Real, Secrets::Decoys].map(|secrets| {
        prepare(workspace, release, secrets).map_err(|error| {
            let kind = if error.kind() == io::ErrorKind::NotFound {
                UncheckedKind::Fails
            } else {
                UncheckedKind::GaveUp
            };
            Unchecked::new(kind, at.clone(), error.to_string())
        })
    });
    let (real, decoy) = (real?, decoy?);
    if real == decoy {
        return Ok(HelmOutput {
            text: output_of(workspace, release, &real, at)?,
            with_decoys: None,
        });
    }
    // Helm's complaints quote values, so only those about the decoys are shown.
    let with_decoys = output_of(workspace, release, &decoy, at).map_err(|failure| {
        gave_up(format!(
            "with other values in place of its secrets, {}",
            failure.cause
        ))
    })?;
    let text = run(workspace, &real)
        .map_err(|_| gave_up("helm template fails on a secret value".into()))?;
    Ok(HelmOutput {
        text,
        with_decoys: Some(with_decoys),
    })
}

fn output_of(
    workspace: &Workspace,
    release: &HelmRelease,
    input: &HelmInput,
    at: &Span,
) -> Result<Arc<str>, Unchecked> {
    let unchecked = |kind, cause: String| Unchecked::new(kind, at.clone(), cause);
    run(workspace, input).map_err(|error| {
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
            && !input
                .files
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

fn run(workspace: &Workspace, input: &HelmInput) -> Result<Arc<str>, RunError> {
    let invocation = Invocation {
        program: "helm".into(),
        arguments: input.arguments.clone(),
        folder: TreePath::default(),
        isolated: &ISOLATED,
    };
    workspace.run_once(&invocation, &input.files, |_| Ok(()))
}

fn prepare(
    workspace: &Workspace,
    release: &HelmRelease,
    secrets: Secrets,
) -> io::Result<HelmInput> {
    let files = chart_files(workspace, release, secrets)?;
    let mut input = HelmInput {
        files,
        arguments: options(release),
    };
    add_values(&workspace.files, release, secrets, &mut input)?;
    let name = release.name.as_deref().unwrap_or("release-name");
    input
        .arguments
        .extend(["--", name, "./chart"].map(String::from));
    Ok(input)
}

fn chart_files(
    workspace: &Workspace,
    release: &HelmRelease,
    secrets: Secrets,
) -> io::Result<ProgramFiles> {
    let (files, top) = (&workspace.files, TreePath::new("chart"));
    let mut gathered = ProgramFiles::new();
    let copies = &mut gathered;
    copy(files, &release.chart.folder, copies, &top)?;
    for (source, place) in &release.chart.dependencies {
        copy(files, source, copies, &top.child(place.as_str()))?;
    }
    if secrets == Secrets::Decoys {
        plant_decoys(files, &release.chart.folder, copies);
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

    Ok(gathered)
}

/// For the chart's own values, and for the files that a template can read, if git ignores them.
fn plant_decoys(files: &IndexedFiles, chart: &TreePath, copies: &mut ProgramFiles) {
    let reads_files = copies
        .values()
        .any(|content| memmem::find(content, b".Files").is_some());
    for (path, content) in copies {
        let name = path.as_str().trim_start_matches("chart/");
        let is_helms_own = ["Chart.", "charts/", "templates/", "requirements."]
            .iter()
            .any(|start| name.starts_with(start));
        if is_helms_own
            || !(reads_files || name == "values.yaml")
            || !files.selection().is_secret(&chart.child(name))
        {
            continue;
        } else if path.is_manifest() {
            *content = Secrets::Decoys.file(std::mem::take(content));
        } else {
            *content = Secrets::Decoys
                .text(&String::from_utf8_lossy(content))
                .into();
        }
    }
}

fn options(release: &HelmRelease) -> Vec<String> {
    // Without this flag, Helm fetches any URL that a `$ref` in values.schema.json names.
    let mut arguments = vec!["template".into(), "--skip-schema-validation".into()];
    arguments.extend(
        release
            .namespace
            .iter()
            .map(|namespace| format!("--namespace={namespace}")),
    );
    // A bare `helm template` knows no CRD, and a cluster that runs an install has its CRD.
    for version in API_VERSIONS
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
    arguments
}

fn add_values(
    files: &IndexedFiles,
    release: &HelmRelease,
    secrets: Secrets,
    input: &mut HelmInput,
) -> io::Result<()> {
    for (index, values) in release.values.iter().enumerate() {
        let content = match values {
            HelmValues::Template(_) | HelmValues::TemplateFile(_) | HelmValues::Unseen(_) => {
                return Err(io::Error::other("not all of its values are known"));
            }
            HelmValues::Set {
                assignment,
                as_string,
                ..
            } => {
                let assignment = match assignment.split_once('=') {
                    Some((path, value)) if secret::is_in_text(value) => {
                        format!("{path}={}", secrets.text(&secret::reveal_text(value)))
                    }
                    _ => assignment.clone(),
                };
                let flag = if *as_string { "--set-string" } else { "--set" };
                input.arguments.push(format!("{flag}={assignment}"));
                continue;
            }
            HelmValues::Inline(node) => match node.as_str() {
                Some(text) if secret::is_in_text(text) => {
                    secrets.file(secret::reveal_text(text).as_bytes().into())
                }
                Some(text) => text.into(),
                None => to_block(&secrets.values(node)).into(),
            },
            HelmValues::File(path) => match read_inside(files, path) {
                Ok(content) if files.selection().is_secret(&files.real_path(path)) => {
                    secrets.file(content)
                }
                Ok(content) => content,
                Err(ReadError::Missing) if release.skips_missing_values => continue,
                Err(error) => {
                    let kind = if error == ReadError::Missing {
                        io::ErrorKind::NotFound
                    } else {
                        io::ErrorKind::Other
                    };
                    return Err(io::Error::new(
                        kind,
                        format!("the values file {path} cannot be read: {error}"),
                    ));
                }
            },
        };
        // Helm would fetch a URL here too, so it only ever gets names of our own.
        input
            .files
            .insert(TreePath::new(&format!("{index}.yaml")), content);
        input.arguments.push(format!("--values=./{index}.yaml"));
    }
    Ok(())
}

/// Helm refuses a chart that lacks a dependency, and nothing is fetched. An empty chart can stand in for one
/// whose default values no template reads, and that is given no install to print.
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
    let install_files = release.chart.install_files.iter();
    let in_files = install_files.chain(release.value_files());
    let mut values = in_files.flat_map(|path| workspace.objects(path, Dialect::Kubectl));
    let is_given_install = release.has_install_in_values()
        || values.any(|values| {
            values
                .get(key)
                .is_some_and(|own| is_install(own) || !lookalike::in_object(own).is_empty())
        });
    !is_read && !is_given_install
}

fn read_inside(files: &IndexedFiles, path: &TreePath) -> Result<Vec<u8>, ReadError> {
    match files.locate(path)? {
        Located::File(real) => files.read(&real),
        Located::Folder(_) => Err(ReadError::Missing),
    }
}
