//! Tells which commits of a history need not be judged, from what they replace.
//!
//! A history is walked backwards, so the roots after a commit are known and those before it are not.
//! A commit matters if it changes an input of the former, or replaces something that can make one of the latter.

use std::collections::BTreeSet;
use std::io::Read;

use super::hints::ContentHints;
use super::index::{IndexedFiles, Prefilter};
use super::kustomization::paths_in;
use crate::files::{Content, Diff, FileSummary, LogEntry, ReadError, SOURCE_IGNORE_NAME, TreePath};
use crate::install::{is_about_install, shape_in};
use crate::kube::object::deployed;
use crate::yaml::{Dialect, Node, Source, parse};

/// What a commit's old files may have held.
#[derive(Default)]
pub struct Replaced {
    /// An install, or something that cannot be searched.
    install: bool,
    /// Something that decides which roots there are, and what they read.
    layout: bool,
    config: bool,
    /// The files that held only HelmReleases. Most commits of a Flux repository bump one.
    releases: Vec<TreePath>,
    /// The paths that its kustomizations name.
    named: Vec<TreePath>,
    /// Whether git could not supply one of the files.
    pub is_incomplete: bool,
}

/// What the roots after a commit rest on.
#[derive(Default)]
pub struct Watched {
    /// Their inputs. An edit to a file that is only deployed beside an install is left out.
    pub files: BTreeSet<TreePath>,
    pub folders: BTreeSet<TreePath>,
    /// Those of `files` that only go into the build of a Flux or Argo CD object.
    pub context: BTreeSet<TreePath>,
    /// Whether one of them has a chart that can give an install.
    pub has_charts: bool,
    /// Whether one of them can take values from a ConfigMap or a Secret.
    pub takes_config: bool,
    /// Whether one of them finds its files by a pattern.
    pub has_patterns: bool,
}

impl Replaced {
    /// One for each entry. All their files are read in one batch.
    pub fn by(entries: &[LogEntry], files: &IndexedFiles) -> Vec<Self> {
        let mut all: Vec<Self> = entries.iter().map(|_| Self::default()).collect();
        let (mut owners, mut contents) = (Vec::new(), Vec::new());
        for (index, LogEntry { diff, .. }) in entries.iter().enumerate() {
            all[index].install = files.prefilter == Prefilter::Off || !diff.unreadable.is_empty();
            for (path, old) in &diff.old {
                let comes_or_goes = old.is_none() || diff.deleted.contains(path);
                all[index].layout |= path.is_chart_file()
                    || path.file_name() == SOURCE_IGNORE_NAME
                    || (path.is_kustomization() && comes_or_goes);
                let Some(old) = old else { continue };
                if old.is_link() || path.is_archive() {
                    all[index].install = true;
                } else if files.selection().takes(path) {
                    owners.push((index, path));
                    contents.push(old);
                }
            }
        }
        Content::read_each(&contents, &mut |at, content| {
            let (index, path) = owners[at];
            all[index].add(path, content);
        });
        all
    }

    fn add(&mut self, path: &TreePath, content: Result<&mut dyn Read, ReadError>) {
        let hints = match content.and_then(|content| Ok(ContentHints::of(path, content)?)) {
            Ok(hints) => hints,
            Err(error) => {
                self.install = true;
                self.is_incomplete |= error == ReadError::NotFetched;
                return;
            }
        };
        self.install |= hints.is_opaque || may_hold_install(path, &hints);
        if hints.deployer
            && hints
                .content()
                .is_some_and(|bytes| holds_only_releases(path, bytes.to_vec()))
        {
            return self.releases.push(path.clone());
        }
        self.layout |= hints.deployer;
        self.config |= hints.config;
        if path.is_kustomization() {
            match hints.content().and_then(|bytes| named_by(path, bytes)) {
                Some(named) => self.named.extend(named),
                None => self.layout = true,
            }
        }
    }

    /// False only if the commit leaves every install as it is.
    pub fn may_matter(&self, diff: &Diff, watched: &Watched, files: &IndexedFiles) -> bool {
        // Every file about an install is the input of some root, so with none there is nothing to deploy.
        if self.install || watched.files.is_empty() {
            return self.install;
        }
        let leads_to_input = |path: &TreePath| {
            watched.files.contains(path) || watched.files.range(path.descendants()).next().is_some()
        };
        let is_other_release = |path: &TreePath| {
            watched.context.contains(path)
                && self.releases.contains(path)
                && files
                    .read(path)
                    .is_ok_and(|bytes| holds_only_releases(path, bytes))
        };
        let is_input = |path: &TreePath| {
            (watched.files.contains(path) && !is_other_release(path))
                || path.is_covered_by(&watched.folders)
        };
        self.layout
            || (!self.releases.is_empty() && watched.has_charts)
            || (self.config && watched.takes_config)
            || (!diff.deleted.is_empty() && watched.has_patterns)
            || self.named.iter().any(leads_to_input)
            || diff.old.keys().any(is_input)
    }
}

/// Many files have one of the words that may mean an install. Parsing one costs far less than judging its commit.
fn may_hold_install(path: &TreePath, hints: &ContentHints) -> bool {
    if !hints.install.may_concern {
        return false;
    }
    let Some(bytes) = hints.content().filter(|_| !hints.install.names_kind) else {
        return true;
    };
    let source = Source::new(path.as_str(), bytes.to_vec());
    let Ok(documents) = parse(&source, Dialect::Kubectl) else {
        return true;
    };
    shape_in(source.text()).is_some() || deployed(documents).any(|object| is_about_install(&object))
}

/// Every string in a kustomization, as a path. `None` if it may read others too.
fn named_by(kustomization: &TreePath, bytes: &[u8]) -> Option<Vec<TreePath>> {
    let source = Source::new(kustomization.as_str(), bytes.to_vec());
    if source.text().to_ascii_lowercase().contains("helmchart") {
        return None;
    }
    Some(paths_in(
        kustomization,
        &Node::list(parse(&source, Dialect::Kubectl).ok()?),
    ))
}

fn holds_only_releases(path: &TreePath, bytes: Vec<u8>) -> bool {
    let documents = parse(&Source::new(path.as_str(), bytes), Dialect::Kubectl);
    let is_release =
        |document: &Node| document.is_null() || document.str_at("kind") == Some("HelmRelease");
    documents.is_ok_and(|documents| documents.iter().all(is_release))
}
