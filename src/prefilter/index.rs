//! A scanned tree that can tell which of its files are worth parsing.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use super::hints::ContentHints;
use super::names::NameFilter;
use crate::files::{Amendments, FileSummary, Files, Selection, Tree, TreePath};

/// Whether the shortcuts are used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Prefilter {
    #[default]
    On,
    Off,
}

/// Scanned files, with hints of what each may hold.
pub struct IndexedFiles {
    files: Files<ContentHints>,
    pub(super) prefilter: Prefilter,
}

impl Deref for IndexedFiles {
    type Target = Files<ContentHints>;

    fn deref(&self) -> &Self::Target {
        &self.files
    }
}

impl IndexedFiles {
    pub fn scan(tree: Arc<dyn Tree>, selection: Selection, prefilter: Prefilter) -> Self {
        Self {
            files: Files::scan(tree, selection),
            prefilter,
        }
    }

    pub fn amend(&self, amendments: Amendments) -> Self {
        Self {
            files: self.files.amend(amendments),
            prefilter: self.prefilter,
        }
    }

    pub fn takes_shortcuts(&self) -> bool {
        self.prefilter == Prefilter::On
    }

    /// Whether the file has the kind of an install in it. This is a fact and no shortcut: it is all that is
    /// known of a file that is broken or too large to parse.
    pub fn names_install_kind(&self, path: &TreePath) -> bool {
        self.hints(path)
            .is_some_and(|hints| hints.install.names_kind)
    }

    /// Whether the file is binary, as behind git-crypt, or a pointer of Git LFS. This is a fact too.
    pub fn is_opaque(&self, path: &TreePath) -> bool {
        self.hints(path).is_some_and(|hints| hints.is_opaque)
    }

    pub fn opaque_files(&self) -> Vec<&TreePath> {
        self.find(&TreePath::default(), |file| {
            file.summary.as_ref().is_ok_and(|hints| hints.is_opaque)
        })
    }

    /// Whether the file names an API of Flux or Argo CD. It is the same with the shortcuts off, and decides no finding.
    pub fn mentions_deployer(&self, path: &TreePath) -> bool {
        self.hints(path).is_some_and(|hints| hints.deployer)
    }

    pub fn may_hold_deployer(&self, path: &TreePath) -> bool {
        self.may(path, |hints| hints.deployer)
    }

    /// Whether the file may hold a Flux or Argo CD object, or name one of Istio's charts.
    pub fn may_define_deployment(&self, path: &TreePath) -> bool {
        self.may(path, |hints| hints.deployer || hints.install.may_name_chart)
    }

    pub fn may_hold_resource_set(&self, path: &TreePath) -> bool {
        self.may(path, |hints| hints.resource_set)
    }

    pub fn may_hold_autoscaler(&self, path: &TreePath) -> bool {
        self.may(path, |hints| hints.autoscaler)
    }

    /// Whether the file may hold a ConfigMap or a Secret.
    pub fn may_hold_config(&self, path: &TreePath) -> bool {
        self.may(path, |hints| hints.config)
    }

    /// The scanned files for which [`Self::may_hold_config`] holds.
    pub fn config_candidates(&self) -> Vec<&TreePath> {
        self.candidates(|hints| hints.config)
    }

    /// Whether the file may hold an install, something that looks like one, or a mistaken kind.
    pub fn may_concern_install(&self, path: &TreePath) -> bool {
        self.may(path, |hints| hints.install.may_concern)
    }

    /// Whether the file may hold an object with one of these names.
    pub fn may_name(&self, path: &TreePath, names: &[&str]) -> bool {
        self.names_in(path).is_none_or(|filter| {
            names
                .iter()
                .any(|name| filter.may_include(NameFilter::of(name.as_bytes())))
        })
    }

    /// `None` if it takes the parser to tell.
    pub fn names_in(&self, path: &TreePath) -> Option<NameFilter> {
        let names = self.hints(path)?.names;
        (self.prefilter == Prefilter::On && names != NameFilter::ANY).then_some(names)
    }

    /// The scanned files for which [`Self::may_concern_install`] holds.
    pub fn install_candidates(&self) -> Vec<&TreePath> {
        self.candidates(|hints| hints.install.may_concern)
    }

    /// The scanned files that may name one of Istio's charts.
    pub fn chart_candidates(&self) -> Vec<&TreePath> {
        self.candidates(|hints| hints.install.may_name_chart)
    }

    pub fn deployer_candidates(&self) -> Vec<&TreePath> {
        self.candidates(|hints| hints.deployer)
    }

    fn candidates(&self, test: impl Fn(&ContentHints) -> bool) -> Vec<&TreePath> {
        let is_off = self.prefilter == Prefilter::Off;
        self.find(&TreePath::default(), |file| {
            is_off || file.summary.as_ref().map_or(true, &test)
        })
    }

    fn may(&self, path: &TreePath, test: impl Fn(&ContentHints) -> bool) -> bool {
        self.prefilter == Prefilter::Off || self.hints(path).is_none_or(|hints| test(&hints))
    }

    /// Reads the file if the scan did not take it, as with an excluded base.
    fn hints(&self, path: &TreePath) -> Option<Cow<'_, ContentHints>> {
        match self.scanned(path) {
            Some(file) => file.summary.as_ref().ok().map(Cow::Borrowed),
            None => ContentHints::of(path, &mut self.read(path).ok()?.as_slice())
                .ok()
                .map(Cow::Owned),
        }
    }
}
