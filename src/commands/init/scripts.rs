//! The plain `istioctl` and `helm` lines in a repository's scripts.

use std::collections::HashMap;

use crate::files::TreePath;
use crate::install::istio_chart;
use crate::prefilter::IndexedFiles;
use crate::yaml::Node;

/// One command that installs Istio.
#[derive(Default, PartialEq)]
pub struct InstallLine {
    /// `None` for istioctl.
    pub chart: Option<&'static str>,
    pub name: Option<String>,
    pub namespace: Option<String>,
    pub version: Option<String>,
    pub files: Vec<TreePath>,
    pub set: Vec<String>,
}

/// What the scripts show.
#[derive(Default)]
pub struct Scripts {
    /// Each with its script.
    pub lines: Vec<(TreePath, InstallLine)>,
    /// The scripts with a line whose files are not in the repository, or have names that are computed.
    pub not_understood: Vec<TreePath>,
    pub uses_istioctl: bool,
    /// Each value of `ISTIO_VERSION`.
    pub versions: Vec<String>,
}

fn is_script(path: &TreePath) -> bool {
    let is_pipeline = path.as_str().starts_with(".github/workflows/")
        || matches!(
            path.file_name(),
            ".gitlab-ci.yml" | "Taskfile.yml" | "Taskfile.yaml"
        );
    is_pipeline
        || path.has_extension(&["sh", "bash", "mk"])
        || matches!(path.file_name(), "Makefile" | "justfile" | "Jenkinsfile")
}

pub fn read(files: &IndexedFiles, folder: &TreePath) -> Scripts {
    let mut scripts = Scripts::default();
    for path in files.list(folder).into_iter().filter(is_script) {
        let Some(source) = files
            .source(&path)
            .ok()
            .filter(|source| source.text().contains("istio"))
        else {
            continue;
        };
        let (text, mut variables) = (
            source.text().replace("\r\n", "\n").replace("\\\n", " "),
            HashMap::new(),
        );
        for command in text
            .split(['\n', ';', '&', '|'])
            .map(str::trim)
            .filter(|line| !line.starts_with('#'))
        {
            let words: Vec<String> = shlex::split(command)
                .unwrap_or_default()
                .iter()
                .map(|word| expanded(word, &variables))
                .collect();
            variables.extend(assignment(&words));
            let Some(mut line) = install_line(&words) else {
                continue;
            };
            scripts.uses_istioctl |= line.chart.is_none();
            let found: Option<Vec<TreePath>> = flag(&words, &["-f", "--filename", "--values"])
                .map(|name| locate(files, &path, name))
                .collect();
            match found {
                Some(found) => line.files = found,
                None => {
                    scripts.not_understood.push(path.clone());
                    continue;
                }
            }
            if scripts.lines.iter().all(|(_, known)| *known != line) {
                scripts.lines.push((path.clone(), line));
            }
        }
        scripts.versions.extend(variables.remove("ISTIO_VERSION"));
    }
    scripts.not_understood.dedup();
    scripts
}

/// As a shell or make writes one.
fn assignment(words: &[String]) -> Option<(String, String)> {
    let joined = words
        .strip_prefix(&["export".to_owned()])
        .unwrap_or(words)
        .concat();
    let (name, value) = joined.split_once('=').filter(|_| words.len() <= 3)?;
    let name = name.trim_end_matches([':', '?']);
    name.chars()
        .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        .then(|| (name.into(), value.into()))
}

fn expanded(word: &str, variables: &HashMap<String, String>) -> String {
    let mut names: Vec<&String> = variables
        .keys()
        .filter(|name| word.contains(*name))
        .collect();
    // The longest first, since `$A` is also the start of `$AB`.
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    let mut word = word.to_owned();
    for name in names {
        for spelling in [
            format!("${{{name}}}"),
            format!("$({name})"),
            format!("${name}"),
        ] {
            word = word.replace(&spelling, &variables[name]);
        }
    }
    word
}

/// The values of a flag, written as `--flag value` or `--flag=value`.
fn flag<'a>(words: &'a [String], names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    words
        .iter()
        .enumerate()
        .filter_map(|(index, word)| match word.split_once('=') {
            Some((name, value)) if names.contains(&name) => Some(value),
            _ => words
                .get(index + 1)
                .filter(|_| names.contains(&word.as_str()))
                .map(String::as_str),
        })
}

fn install_line(words: &[String]) -> Option<InstallLine> {
    let start = words
        .iter()
        .position(|word| matches!(word.rsplit(['/', '@']).next(), Some("istioctl" | "helm")))?;
    let has = |verbs: &[&str]| {
        words[start..]
            .iter()
            .position(|word| verbs.contains(&word.as_str()))
            .map(|index| start + index)
    };
    let set = flag(words, &["--set"]).map(String::from).collect();
    if words[start].ends_with("istioctl") {
        return has(&["install", "upgrade", "generate"]).map(|_| InstallLine {
            set,
            ..InstallLine::default()
        });
    }
    let verb = has(&["install", "upgrade"])?;
    let first = |names| flag(words, names).next().map(String::from);
    let (version, repository) = (
        first(&["--version"]),
        first(&["--repo"]).unwrap_or_default(),
    );
    let takes_value = |word: &str| {
        [
            "-n",
            "--namespace",
            "-f",
            "--values",
            "--set",
            "--version",
            "--repo",
            "--timeout",
            "--kube-context",
        ]
        .contains(&word)
    };
    let mut operands = (verb + 1..words.len())
        .filter(|&index| !words[index].starts_with('-') && !takes_value(&words[index - 1]))
        .map(|index| &words[index]);
    let (name, chart) = (operands.next()?, operands.next()?);
    let chart = istio_chart(chart, version.as_deref().map(Node::from).as_ref(), || {
        repository
    })?;
    Some(InstallLine {
        chart: Some(chart),
        name: Some(name.clone()),
        namespace: first(&["-n", "--namespace"]),
        version,
        files: Vec::new(),
        set,
    })
}

/// A script is run from its own folder, or from one above it.
fn locate(files: &IndexedFiles, script: &TreePath, name: &str) -> Option<TreePath> {
    let folders = script
        .ancestors()
        .map(TreePath::new)
        .chain([TreePath::default()]);
    let mut paths = [script.parent()]
        .into_iter()
        .chain(folders)
        .filter_map(|folder| folder.join(name));
    paths.find(|path| files.source(path).is_ok())
}
