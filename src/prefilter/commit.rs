//! Tells which commits of a history need not be judged, from what they replace.
//!
//! A history is walked backwards, so the roots after a commit are known and those before it are not.
//! A commit matters if it changes an input of the former, or replaces something that can make one of the latter.

use foldhash::{HashMap, HashSet};

use super::hints::ContentHints;
use super::index::IndexedFiles;
use super::kustomization::paths_in;
use super::names::NameFilter;
use super::watched::Watched;
use crate::files::{
    Content, Diff, FileSummary, LogEntry, ReadError, SOURCE_IGNORE_NAME, TreePath, read_into,
};
use crate::install::{is_about_install, shape_in};
use crate::kube::object::{
    DeployerKind, deployed, is_plainly_no_setting, may_patch_flux_path, plain_api_group,
};
use crate::yaml::{Dialect, Node, Source, parse_except};

/// An old file up to this size stays in memory, so that git is not asked for it again.
const MAX_KEPT_BYTES: usize = 64 << 10;

/// What a commit's old files may have held.
#[derive(Default)]
pub struct Replaced {
    /// Something that cannot be searched.
    unsearchable: bool,
    /// The files that may have held an install.
    installs: HashSet<TreePath>,
    /// A chart, a file that hides others from Flux, or a patch that points Flux at another folder.
    layout: bool,
    /// The files that may have held Flux or Argo CD objects, ConfigMaps or Secrets.
    settings: HashSet<TreePath>,
    /// How many of the files held Kubernetes objects.
    manifests: usize,
    /// Whether git could not supply one of the files.
    pub is_incomplete: bool,
}

/// The index of a commit, and one of its old files.
type OldFile<'a> = (usize, &'a TreePath, &'a mut Content);

impl Replaced {
    /// One for each entry. All their files are read in one batch.
    pub fn by(entries: &mut [LogEntry], files: &IndexedFiles) -> Vec<Self> {
        let mut all: Vec<Self> = entries.iter().map(|_| Self::default()).collect();
        let mut olds = Vec::new();
        for (index, LogEntry { diff, .. }) in entries.iter_mut().enumerate() {
            all[index].unsearchable = !files.takes_shortcuts() || !diff.unreadable.is_empty();
            for (path, old) in &mut diff.old {
                all[index].layout |= path.is_chart_file() || path.file_name() == SOURCE_IGNORE_NAME;
                let Some(old) = old else { continue };
                if old.is_link() || path.is_archive() {
                    all[index].unsearchable = true;
                } else if files.selection().takes(path) {
                    olds.push((index, path, old));
                }
            }
        }
        let (mut copies, mut bytes) = (by_content(olds), Vec::new());
        let contents: Vec<Content> = copies.iter().map(|same| same[0].2.clone()).collect();
        Content::read_each(&Vec::from_iter(&contents), &mut |at, content| {
            let read = content.and_then(|content| read_into(&mut bytes, content));
            let first = copies[at][0].1;
            let hints = read.and_then(|()| Ok(ContentHints::of(first, &mut bytes.as_slice())?));
            let has_install = hints
                .as_ref()
                .is_ok_and(|hints| may_hold_install(first, hints, &bytes));
            let is_kept = hints.is_ok() && bytes.len() <= MAX_KEPT_BYTES;
            let kept = is_kept.then(|| Content::Bytes(bytes.as_slice().into()));
            for (index, path, old) in &mut copies[at] {
                let replaced = &mut all[*index];
                match &hints {
                    Ok(hints) => {
                        replaced.add(path, hints, has_install);
                        // Flux's own objects are parsed, which tells more.
                        let may_be_patch = path.is_kustomization() || !hints.deployer;
                        replaced.layout |= may_be_patch && may_patch_flux_path(&bytes);
                    }
                    Err(error) => {
                        replaced.unsearchable = true;
                        replaced.is_incomplete |= *error == ReadError::NotFetched;
                    }
                }
                if let Some(kept) = &kept {
                    old.clone_from(kept);
                }
            }
        });
        all
    }

    fn add(&mut self, path: &TreePath, hints: &ContentHints, has_install: bool) {
        self.unsearchable |= is_hidden(path, hints);
        if has_install {
            self.installs.insert(path.clone());
        }
        self.manifests += usize::from(hints.names != NameFilter::default());
        if (hints.deployer || hints.config) && (path.is_manifest() || path.has_template_suffix()) {
            self.settings.insert(path.clone());
        }
    }

    /// Those of the commit's files that may change an install. `files` are those of the watched roots.
    ///
    /// The others are the bystanders of a commit that, say, edits the mesh and bumps a release beside it.
    pub fn files_that_matter<'a>(
        &'a self,
        diff: &'a Diff,
        watched: &'a mut Watched,
        files: &'a IndexedFiles,
    ) -> impl Iterator<Item = &'a TreePath> {
        let all_matter = self.matters_as_a_whole(diff, watched, files);
        let paths = diff.unreadable.keys().chain(diff.old.keys());
        paths.filter(move |path| all_matter || self.file_matters(path, diff, watched, files))
    }

    fn matters_as_a_whole(&self, diff: &Diff, watched: &Watched, files: &IndexedFiles) -> bool {
        // Such a file never passes unjudged, so the side has it as the commit left it.
        let adds_hidden = diff.old.keys().any(|path| {
            let summary = files.scanned(path).map(|file| file.summary.as_ref());
            summary.is_some_and(|hints| hints.map_or(true, |hints| is_hidden(path, hints)))
        });
        if self.unsearchable || adds_hidden {
            return true;
        } else if watched.files.is_empty() {
            return false;
        }
        let has_loose_file =
            diff.old.keys().filter(|path| !path.is_prose()).count() > self.manifests;
        self.layout
            || (watched.has_patterns && !diff.deleted.is_empty())
            || (watched.takes_loose_files && has_loose_file)
    }

    fn file_matters(
        &self,
        path: &TreePath,
        diff: &Diff,
        watched: &mut Watched,
        files: &IndexedFiles,
    ) -> bool {
        if self.installs.contains(path) {
            return true;
        }
        // Every file about an install is the input of some root, so with none there is nothing to deploy.
        if watched.files.is_empty() {
            return false;
        }
        let old = diff.old.get(path).and_then(Option::as_ref);
        let is_setting = self.settings.contains(path);
        let comes_or_goes = old.is_none() || diff.deleted.contains(path);
        if watched.reads(path) && (comes_or_goes || !watched.context.contains(path)) {
            return true;
        }
        if comes_or_goes && watched.lists(path, is_setting, files) {
            return true;
        }
        let may_steer = is_setting || path.is_kustomization() || watched.reads(path);
        match old {
            Some(old) if may_steer => documents(path, old, watched)
                .is_none_or(|old| is_steering(path, old, watched, files)),
            _ => false,
        }
    }
}

/// A commit often gives every cluster the same file, which is then read once. No group is empty.
fn by_content(olds: Vec<OldFile<'_>>) -> Vec<Vec<OldFile<'_>>> {
    let (mut groups, mut by_id) = (Vec::<Vec<_>>::new(), HashMap::default());
    for (index, path, old) in olds {
        let next = groups.len();
        let at = old
            .id()
            .map_or(next, |id| *by_id.entry(id.to_owned()).or_insert(next));
        if at == next {
            groups.push(Vec::new());
        }
        groups[at].push((index, path, old));
    }
    groups
}

/// Those that may have a say in a watched root. `None` if the file cannot be read.
fn documents(path: &TreePath, content: &Content, watched: &Watched) -> Option<Vec<Node>> {
    let is_left_out: fn(&str) -> bool = if path.is_kustomization() {
        |_| false
    } else if watched.has_charts || watched.reads(path) {
        is_plainly_no_setting
    } else {
        // Most commits bump one of these.
        |document| {
            is_plainly_no_setting(document)
                || plain_api_group(document) == Some(DeployerKind::HelmRelease.group())
        }
    };
    let source = Source::new(path.as_str(), content.read().ok()?);
    parse_except(&source, Dialect::Kubectl, is_left_out).ok()
}

/// Whether the old documents of a file may have had a say in a watched root.
fn is_steering(
    path: &TreePath,
    old: Vec<Node>,
    watched: &mut Watched,
    files: &IndexedFiles,
) -> bool {
    if path.is_kustomization() {
        let entries = || old.iter().flat_map(Node::entries);
        let starts = |key: &str, prefix| key.to_ascii_lowercase().starts_with(prefix);
        let has_charts = entries().any(|(key, _)| starts(key, "helm"));
        let named = paths_in(path, &Node::list(old.iter().cloned()));
        if has_charts
            || watched.has_patched_path
            || named.iter().any(|path| watched.lies_at(path, files))
        {
            return true;
        }
        for (_, patches) in entries().filter(|(key, _)| starts(key, "patches")) {
            let redirects = |file: &TreePath| {
                files
                    .read(file)
                    .is_ok_and(|bytes| may_patch_flux_path(&bytes))
            };
            if paths_in(path, patches)
                .iter()
                .filter(|file| files.scanned(file).is_some())
                .any(redirects)
            {
                return true;
            }
        }
    }
    !watched.are_bystanders(path, &Vec::from_iter(deployed(old)), files)
}

/// Whether it may be encrypted, and so hold anything.
fn is_hidden(path: &TreePath, hints: &ContentHints) -> bool {
    hints.is_opaque || (hints.is_encoded && path.is_manifest())
}

/// Many files have one of the words that may mean an install. Parsing one costs far less than judging its commit.
fn may_hold_install(path: &TreePath, hints: &ContentHints, bytes: &[u8]) -> bool {
    if hints.install.names_kind || !hints.install.may_concern {
        return hints.install.names_kind;
    }
    let source = Source::new(path.as_str(), bytes.to_vec());
    // A rendered chart has hundreds of documents, and the word in one of them.
    let is_unrelated = |document: &str| !ContentHints::of_text(document).install.may_concern;
    let Ok(documents) = parse_except(&source, Dialect::Kubectl, is_unrelated) else {
        return true;
    };
    shape_in(source.text()).is_some() || deployed(documents).any(|object| is_about_install(&object))
}
