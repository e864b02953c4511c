//! Renders a chart with the `helm` program, on a temporary copy, and offline even if nobody trusts the chart.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Rendered;
use super::gap::{Unchecked, UncheckedKind, operator_kind, start_of};
use super::workspace::Workspace;
use crate::kube::object;
use crate::source::{Files, Located, MAX_FILE_BYTES, ReadError, paths, read_file};
use crate::yaml::{Dialect, Node, Origin, Source, Span, parse_rendered};

const DEADLINE: Duration = Duration::from_secs(30);
/// Links to folders inside the repository are copied as folders, to this depth.
const MAX_LINK_DEPTH: usize = 4;

/// A chart, and how it is installed.
#[derive(Clone, Default)]
pub struct Release {
    pub chart: String,
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// Later ones win.
    pub values: Vec<Values>,
    pub skips_missing_values: bool,
}

#[derive(Clone)]
pub enum Values {
    File(Arc<str>),
    Text(String),
    Set { assignment: String, as_string: bool },
}

impl Release {
    pub fn with_files(chart: &str, values: &[String]) -> Self {
        Self {
            chart: chart.into(),
            values: values.iter().map(|path| Values::File(path.as_str().into())).collect(),
            ..Self::default()
        }
    }

    /// The chart in a folder, if there is one.
    pub fn at(files: &Files, folder: &str) -> Option<Self> {
        let Ok(Located::Folder(chart)) = files.locate_from("", folder) else { return None };
        files.locate(&paths::child(&chart, paths::CHART_NAME)).ok().map(|_| Self { chart, ..Self::default() })
    }

    pub fn value_files(&self) -> impl Iterator<Item = &Arc<str>> {
        self.values
            .iter()
            .filter_map(|values| if let Values::File(path) = values { Some(path) } else { None })
    }

    /// The manifests that mean something only to Helm: templates, subcharts and values.
    pub fn sources<'a>(&'a self, files: &'a Files) -> impl Iterator<Item = &'a Arc<str>> {
        let is_source = |path: &&Arc<str>| {
            let name = paths::below(path, &self.chart).unwrap_or_default();
            ["templates/", "charts/", "values", paths::CHART_NAME].iter().any(|start| name.starts_with(start))
        };
        files.below(&self.chart).map(|(path, _)| path).filter(is_source).chain(self.value_files())
    }
}

pub fn render(workspace: &Workspace, release: &Release, rendered: &mut Rendered) -> Result<(), Unchecked> {
    let files = &workspace.files;
    let mentions = release.sources(files).filter(|path| files.marks(path).operator);
    let at = mentions.filter_map(|path| operator_kind(&files.source(path).ok()?)).next();
    let at = at.unwrap_or_else(|| start_of(&paths::child(&release.chart, paths::CHART_NAME)));
    if !workspace.options.run_helm {
        return Err(Unchecked::new(
            UncheckedKind::ChartNotRun,
            at,
            "it is in a Helm chart, and charts are rendered only with --helm",
        ));
    }
    let output = template(files, release)
        .map_err(|error| Unchecked::new(UncheckedKind::Fails, at.clone(), error.to_string()))?;
    for document in output.split("\n# Source: ").skip(1) {
        let (name, text) = document.split_once('\n').unwrap_or((document, ""));
        // Helm starts the name with the chart's own, which need not be its folder's.
        let path: Arc<str> =
            paths::child(&release.chart, name.trim().split_once('/').map_or(name, |(_, rest)| rest)).into();
        let template = files.source(&path).ok();
        let place = template
            .as_ref()
            .map_or_else(|| at.clone(), |source| operator_kind(source).unwrap_or_else(|| source.span(0..0)));
        let documents = parse_rendered(text, &place, Dialect::Kubectl).map_err(|error| {
            Unchecked::new(
                UncheckedKind::Fails,
                error.span,
                format!("helm's output cannot be read: {}", error.cause),
            )
        })?;
        for mut object in object::deployed(documents) {
            if let Some(template) = template.as_ref().filter(|_| object::is_operator(&object)) {
                point_at_keys(&mut object, template, &place);
            }
            rendered.chart_workloads.extend(object::is_workload(&object).then(|| object.clone()));
            rendered.take(object, &path);
        }
    }
    Ok(())
}

/// Helm reports no lines. A key that the template has just once is pointed at; any other takes its parent's place.
fn point_at_keys(node: &mut Node, template: &Arc<Source>, place: &Span) {
    node.origin = Origin::rendered(place.clone());
    for (key, child) in node.map_mut().into_iter().flat_map(|map| &mut map.entries) {
        let needle = format!(" {key}:");
        let mut found =
            template.text().match_indices(&needle).map(|(at, _)| template.span(at + 1..at + 1 + key.len()));
        point_at_keys(
            child,
            template,
            &found.next().filter(|_| found.next().is_none()).unwrap_or_else(|| place.clone()),
        );
    }
    node.items_mut().into_iter().flatten().for_each(|item| point_at_keys(item, template, place));
}

fn template(files: &Files, release: &Release) -> io::Result<String> {
    let scratch = tempfile::tempdir()?;
    let home = scratch.path();
    copy(files, &release.chart, &home.join("chart"), MAX_LINK_DEPTH)?;
    let mut helm = Command::new("helm");
    // Without this flag, Helm fetches any URL that a `$ref` in values.schema.json names.
    helm.args(["template", "--skip-schema-validation"]);
    helm.args(release.namespace.iter().map(|namespace| format!("--namespace={namespace}")));
    for (index, values) in release.values.iter().enumerate() {
        let content = match values {
            Values::Set { assignment, as_string } => {
                helm.arg(format!("--set{}={assignment}", if *as_string { "-string" } else { "" }));
                continue;
            }
            Values::Text(text) => text.clone().into_bytes(),
            Values::File(path) => match read_inside(files, path) {
                Err(ReadError::Missing) if release.skips_missing_values => continue,
                read => read.map_err(|error| {
                    io::Error::other(format!("the values file {path} cannot be read: {error}"))
                })?,
            },
        };
        // Helm would fetch a URL here too, so it only ever gets names of our own.
        fs::write(home.join(format!("{index}.yaml")), content)?;
        helm.arg(format!("--values=./{index}.yaml"));
    }
    helm.args(["--", release.name.as_deref().unwrap_or("release-name"), "./chart"]).current_dir(home);
    // No plugins, repositories or cluster of the user's.
    helm.envs(
        ["HELM_CONFIG_HOME", "HELM_CACHE_HOME", "HELM_DATA_HOME", "HELM_PLUGINS", "KUBECONFIG"]
            .map(|name| (name, home.join("none"))),
    );
    run_bounded(helm, home)
}

fn read_inside(files: &Files, path: &str) -> Result<Vec<u8>, ReadError> {
    match files.locate(path)? {
        Located::File(real) => files.read(&real),
        Located::Folder(_) => Err(ReadError::Missing),
    }
}

/// Helm follows a link out of the chart and can print its target, so links that leave the repository are left out.
fn copy(files: &Files, folder: &str, to: &Path, link_depth: usize) -> io::Result<()> {
    for path in files.list(folder) {
        // A revision's paths are not checked by git, and could climb out of the copy.
        let Some(name) = paths::below(&path, folder).and_then(|name| paths::join("", name)) else { continue };
        let copy_path = to.join(name);
        match files.locate(&path) {
            Ok(Located::File(real)) => {
                let content = files
                    .read(&real)
                    .map_err(|error| io::Error::other(format!("{path} cannot be read: {error}")))?;
                fs::create_dir_all(copy_path.parent().unwrap_or(to))?;
                fs::write(copy_path, content)?;
            }
            Ok(Located::Folder(real)) if link_depth > 0 && !paths::is_within(&path, &real) => {
                copy(files, &real, &copy_path, link_depth - 1)?
            }
            _ => {}
        }
    }
    Ok(())
}

/// A template can loop or print for ever.
fn run_bounded(mut helm: Command, home: &Path) -> io::Result<String> {
    let (output, errors) = (home.join("output"), home.join("errors"));
    helm.stdin(Stdio::null()).stdout(File::create(&output)?).stderr(File::create(&errors)?);
    let mut child = helm
        .spawn()
        .map_err(|error| io::Error::other(format!("the `helm` program cannot be run: {error}")))?;
    let started = Instant::now();
    let too_large = || io::Error::other("helm's output is past the limit of 32 MiB");
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        let is_late = started.elapsed() > DEADLINE;
        if is_late || fs::metadata(&output)?.len() > MAX_FILE_BYTES {
            child.kill()?;
            child.wait()?;
            return Err(if is_late {
                io::Error::other("helm is past the limit of 30 s")
            } else {
                too_large()
            });
        }
        std::thread::sleep(Duration::from_millis(2));
    };
    let text = |path: &Path| {
        read_file(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).map_err(|_| too_large())
    };
    if status.success() {
        return text(&output);
    }
    let errors = text(&errors)?;
    let message = errors.split_once("Error: ").map_or(errors.as_str(), |(_, message)| message);
    let message =
        message.split("\n\n").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    Err(io::Error::other(format!("helm template fails: {message}")))
}
