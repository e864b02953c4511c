//! `iop-lint init`: a config from what the repository shows.

mod scripts;

use std::collections::{BTreeMap, BTreeSet};

use super::proposal::NewFiles;
use super::request::Request;
use super::run::Run;
use crate::analysis::{Analysis, RootResult, Tracing, cluster_key};
use crate::error::{Error, Result};
use crate::files::{CONFIG_NAME, TreePath};
use crate::finding::wording::{counted, named_or_counted};
use crate::host::kind_of;
use crate::istio::MeshVersion;
use crate::output::printable_lines;
use crate::policy::PolicySource;
use crate::prefilter::IndexedFiles;
use crate::yaml::{Node, to_commented_block};
use scripts::{InstallLine, Scripts};

const NEXT_STEPS: &str = "
Run `iop-lint` to check the repository. To check each commit, add this to .pre-commit-config.yaml:

  - repo: local
    hooks:
      - id: iop-lint
        name: iop-lint
        entry: iop-lint --pre-commit
        language: system
        require_serial: true
        verbose: true
        always_run: true
";

/// What one install shows.
struct Seen {
    file: TreePath,
    /// That of its outermost deployer or root, which `overrides` can match.
    folder: String,
    cluster_key: String,
    is_operator: bool,
    is_control_plane: bool,
    /// The policy that it has a sign of, and that sign.
    sign: Option<(&'static str, String)>,
    version: Option<MeshVersion>,
}

/// The config's text, and a sentence on each part.
#[derive(Default)]
struct Draft {
    text: String,
    account: String,
}

impl Draft {
    fn say(&mut self, sentence: &str) {
        self.account += &format!("  {sentence}\n");
    }

    fn remark(&mut self, sentence: &str) {
        self.say(sentence);
        self.text += &format!("\n# {}\n", sentence.replace(char::is_control, " "));
    }

    fn add(&mut self, sentence: &str, key: &str, value: Node) {
        self.remark(sentence);
        self.text += &to_commented_block(&Node::map([(key, value)]));
    }
}

/// With what to tell the user once it is written.
pub fn propose(request: &Request, run: &Run) -> Result<(NewFiles, String)> {
    let here = &request.environment.working_directory;
    if kind_of(&here.join(CONFIG_NAME)).is_ok() {
        return Err(
            Error::about(CONFIG_NAME, "this file exists, so nothing was written")
                .help("edit it, or delete it and run `iop-lint init` again"),
        );
    }
    let (judged, summary) = run.judge(Tracing::ForFindings, seen)?;
    let mut draft = Draft::default();
    draft.say(&format!("Found {}.", summary.counts.describe_installs()));
    for judged in judged {
        let (places, files) = (
            &judged.session.analysis.places,
            judged.session.comparison.new.files(),
        );
        let top = places.in_tree(here).unwrap_or_default();
        let (scripts, mut all) = (
            scripts::read(files, &top),
            Vec::from_iter(judged.roots.into_iter().flatten()),
        );
        add_policy(&mut draft, &all, &scripts, files, &top);
        add_version(&mut draft, &all, &scripts);
        let is_layered = |line: &InstallLine| {
            line.chart.is_none()
                && (line.files.len() > 1 || (!line.files.is_empty() && !line.set.is_empty()))
        };
        all.retain(|one| {
            !scripts
                .lines
                .iter()
                .any(|(_, line)| is_layered(line) && line.files.contains(&one.file))
        });
        add_clusters(&mut draft, &all, |folder| {
            places.shown(&TreePath::new(folder))
        });
        for (key, what, is_wanted) in [
            (
                "layers",
                "`istioctl` line that merges files",
                &is_layered as &dyn Fn(&InstallLine) -> bool,
            ),
            ("releases", "`helm` line", &|line| line.chart.is_some()),
        ] {
            let (names, items): (BTreeSet<String>, Vec<Node>) = scripts
                .lines
                .iter()
                .filter(|(_, line)| is_wanted(line))
                .map(|(script, line)| {
                    (places.shown(script), entry(line, |file| places.shown(file)))
                })
                .unzip();
            if !items.is_empty() {
                draft.add(
                    &format!(
                        "An entry for each {what} in {}.",
                        named_or_counted(Vec::from_iter(names))
                    ),
                    key,
                    Node::list(items),
                );
            }
        }
        for script in &scripts.not_understood {
            draft.say(&format!("{} installs Istio with files that were not found. Add them under `layers` or `releases`.", places.shown(script)));
        }
    }
    let text = format!(
        "# The config of iop-lint. `iop-lint init` wrote it, and you may edit it.\n{}",
        draft.text
    );
    let config = NewFiles {
        folder: here.clone(),
        working_directory: here.clone(),
        files: [(CONFIG_NAME.into(), text)].into(),
    };
    Ok((
        config,
        format!(
            "Wrote {CONFIG_NAME}.\n{}{NEXT_STEPS}",
            printable_lines(&draft.account)
        ),
    ))
}

fn seen(analysis: &Analysis, result: RootResult) -> Vec<Seen> {
    let mut all = Vec::new();
    for (install, rendered) in result.installs.iter().zip(&result.rendered.installs) {
        let is_operator = install.document().is_operator();
        all.push(Seen {
            file: rendered.file.clone(),
            folder: result
                .root
                .anchors()
                .first()
                .map_or(result.root.id.file.folder(), |anchor| {
                    if anchor.is_manifest() || *anchor == result.root.id.file {
                        anchor.folder()
                    } else {
                        anchor.as_str()
                    }
                })
                .into(),
            cluster_key: cluster_key(analysis, result.root),
            is_operator,
            is_control_plane: is_operator || install.document().chart() == Some("istiod"),
            sign: match &install.cluster.policy_source {
                PolicySource::Sign(sign) if is_operator => {
                    Some((&install.cluster.policy.name, sign.clone()))
                }
                _ => None,
            },
            version: install.own_version.map(|stated| stated.version),
        });
    }
    all
}

fn add_policy(
    draft: &mut Draft,
    all: &[Seen],
    scripts: &Scripts,
    files: &IndexedFiles,
    top: &TreePath,
) {
    let signs: BTreeMap<&str, &String> = all
        .iter()
        .filter_map(|one| one.sign.as_ref())
        .map(|(policy, sign)| (*policy, sign))
        .collect();
    let names_operator = |path: &TreePath| {
        let has = |text: &str| {
            [
                "istio/operator",
                "chart: istio-operator",
                "charts/istio-operator",
            ]
            .iter()
            .any(|sign| text.contains(sign))
        };
        path.is_manifest() && files.has_text(path, has)
    };
    let (policy, evidence) =
        match signs.first_key_value() {
            _ if signs.len() > 1 => return draft.say(
                "The IstioOperators have several vendors, so each keeps the policy that it shows.",
            ),
            Some((policy, sign)) => (*policy, (*sign).clone()),
            None if scripts.uses_istioctl => ("istio", "an `istioctl` line in a script".into()),
            None if all.iter().any(|one| !one.is_operator) || !scripts.lines.is_empty() => {
                ("istio", "the releases of Istio's charts".into())
            }
            None => match files.list(top).into_iter().find(names_operator) {
                Some(path) => ("istio", format!("upstream's operator in {path}")),
                None => return draft.remark("Nothing shows the vendor, so huawei-asm is assumed. For upstream Istio, add `policy: istio`."),
            },
        };
    draft.add(
        &format!("The policy is {policy}, from {evidence}."),
        "policy",
        policy.into(),
    );
}

/// A version in the config would beat the one that an install states, and go stale.
fn add_version(draft: &mut Draft, all: &[Seen], scripts: &Scripts) {
    let stated: BTreeSet<String> = all
        .iter()
        .filter_map(|one| Some(one.version?.to_string()))
        .collect();
    let in_scripts: BTreeSet<String> = scripts
        .versions
        .iter()
        .filter_map(|text| Some(text.parse::<MeshVersion>().ok()?.to_string()))
        .collect();
    let unknown = all.iter().filter(|one| one.version.is_none()).count();
    let sentence = match in_scripts.first() {
        Some(version) if in_scripts.len() == 1 && unknown > 0 && stated.is_subset(&in_scripts) => {
            return draft.add(
                &format!("The version is {version}, from ISTIO_VERSION in a script."),
                "mesh-version",
                version.as_str().into(),
            );
        }
        _ if unknown > 0 => format!(
            "The version of {} is unknown. Add `mesh-version` for more exact findings.",
            counted(unknown, "install")
        ),
        _ if stated.is_empty() => return,
        _ => format!(
            "The files state their own version, {}, so `mesh-version` is not needed.",
            named_or_counted(Vec::from_iter(stated))
        ),
    };
    draft.remark(&sentence);
}

fn add_clusters(draft: &mut Draft, all: &[Seen], shown: impl Fn(&str) -> String) {
    let mut folders: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
    for one in all.iter().filter(|one| one.is_control_plane) {
        folders
            .entry(shown(&one.folder))
            .or_default()
            .insert(&one.cluster_key);
    }
    // A folder that deploys to several clusters, as an ApplicationSet does, cannot have one name.
    folders.retain(|folder, clusters| {
        clusters.len() == 1 && !matches!(folder.as_str(), "" | ".") && !folder.starts_with("..")
    });
    if folders.len() < 2 {
        return;
    }
    // A name has the parts of its path that not all paths have.
    let is_shared = |part: &&str| {
        folders
            .keys()
            .all(|folder| folder.split('/').any(|own| own == *part))
    };
    let (mut names, mut entries) = (Vec::new(), Vec::new());
    for folder in folders.keys() {
        let name =
            Some(Vec::from_iter(folder.split('/').filter(|part| !is_shared(part))).join("-"))
                .filter(|name| !name.is_empty() && !names.contains(name));
        let name = name.unwrap_or_else(|| folder.clone());
        let glob = format!("{}/**", globset::escape(folder));
        entries.push(Node::map([
            ("paths", Node::list([glob.into()])),
            ("cluster", name.as_str().into()),
        ]));
        names.push(name);
    }
    draft.add(
        &format!(
            "The clusters are {}. Give each a `context`, and `live` for a snapshot.",
            named_or_counted(names)
        ),
        "overrides",
        Node::list(entries),
    );
}

fn entry(line: &InstallLine, shown: impl Fn(&TreePath) -> String) -> Node {
    let text = |text: &Option<String>| text.as_deref().map(Node::from).unwrap_or_default();
    let entries = [
        ("chart", line.chart.map(Node::from).unwrap_or_default()),
        ("version", text(&line.version)),
        ("name", text(&line.name)),
        ("namespace", text(&line.namespace)),
        (
            if line.chart.is_some() {
                "values"
            } else {
                "files"
            },
            Node::list(line.files.iter().map(|file| shown(file).into())),
        ),
        // A value that the shell computes may be a secret.
        (
            "set",
            Node::list(
                line.set
                    .iter()
                    .filter(|flag| !flag.contains('$'))
                    .map(|flag| flag.as_str().into()),
            ),
        ),
    ];
    Node::present(entries)
}
