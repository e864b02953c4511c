//! The objects of a build, on their way through it.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::iter;

use crate::files::TreePath;
use crate::install::{Release, is_install};
use crate::kube::object::{is_deployer_setting, is_workload};
use crate::render::{Unchecked, Workspace};
use crate::yaml::{Node, Origin};

/// Which objects a build is for.
#[derive(Clone, Copy)]
pub enum BuildFilter<'a> {
    Installs,
    /// As far as it can be built here, which is enough to tell whether an edit reaches an object.
    Everything,
    /// Flux and Argo CD objects, with the sources, ConfigMaps and Secrets that they may refer to.
    Deployers,
    /// The workloads in these files; if names are given, only those with one of them.
    Workloads(&'a BTreeSet<TreePath>, Option<&'a [&'a str]>),
}

impl BuildFilter<'_> {
    pub fn wants(self, object: &Node) -> bool {
        match self {
            Self::Installs => is_install(object),
            Self::Everything => object.text_at("metadata.name").is_some(),
            Self::Deployers => is_deployer_setting(object),
            Self::Workloads(_, names) => {
                is_workload(object)
                    && names.is_none_or(|names| names.contains(&&*Resource::place(object).1))
            }
        }
    }
}

/// Which objects a build keeps on its way.
#[derive(Clone, Copy)]
pub struct BuildScope<'a> {
    pub filter: BuildFilter<'a>,
    /// The kinds that replacements copy from. An empty one stands for any kind.
    pub source_kinds: &'a [String],
}

impl BuildScope<'_> {
    pub fn keeps(self, object: &Node) -> bool {
        let is_source = |kind: &str| {
            self.source_kinds
                .iter()
                .any(|source| source.is_empty() || source == kind)
        };
        self.filter.wants(object)
            || (object.at("metadata.name").is_some()
                && object.str_at("kind").is_some_and(is_source))
    }

    /// Whether a file has to be parsed to find the objects to keep.
    pub fn reads(self, workspace: &Workspace, path: &TreePath) -> bool {
        !self.source_kinds.is_empty()
            || match self.filter {
                BuildFilter::Installs => workspace.concerns_install(path),
                BuildFilter::Everything => true,
                BuildFilter::Deployers => {
                    workspace.files.may_hold_deployer(path) || workspace.files.may_hold_config(path)
                }
                BuildFilter::Workloads(files, _) => files.contains(path),
            }
    }
}

/// One object in a build.
#[derive(Clone)]
pub struct Resource {
    pub object: Node,
    pub file: TreePath,
    /// Each namespace and name that it had before, oldest first. Patches find it by those too.
    pub former: Vec<(String, String)>,
    pub has_json_patch: bool,
}

impl Resource {
    pub fn new(object: Node, file: &TreePath) -> Self {
        Self {
            object,
            file: file.clone(),
            former: Vec::new(),
            has_json_patch: false,
        }
    }
    /// Kustomize takes no namespace for `default`.
    pub fn place(object: &Node) -> (String, String) {
        let namespace = object
            .text_at("metadata.namespace")
            .unwrap_or("default".into());
        (
            namespace.into(),
            object.text_at("metadata.name").unwrap_or_default().into(),
        )
    }

    /// Its name, and those that it had before.
    pub fn names(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let own = self.object.text_at("metadata.name").unwrap_or_default();
        iter::once(own).chain(self.former.iter().map(|(_, name)| name.into()))
    }

    pub fn remember_place(&mut self) {
        self.former.push(Self::place(&self.object));
    }
}

/// What a kustomization has gathered so far.
#[derive(Clone, Default)]
pub struct Built {
    pub resources: Vec<Resource>,
    /// Those of Istio's charts, each with its file. They stand for objects that only the model makes.
    pub releases: Vec<(Release, TreePath)>,
    pub unchecked: Vec<Unchecked>,
    pub mistaken_kinds: Vec<Origin>,
    /// The first source whose objects we cannot see, such as a remote base.
    pub unseen: Option<Unchecked>,
    /// How many levels of kustomizations lie below.
    pub height: usize,
}

impl Built {
    /// Adds something unchecked, unless it came in by another path already.
    pub fn note(&mut self, new: Unchecked) {
        if self.unchecked.iter().all(|known| !known.at.is_at(&new.at)) {
            self.unchecked.push(new);
        }
    }

    pub fn note_mistaken_kind(&mut self, kind: &Origin) {
        let mut mistaken_kinds = self.mistaken_kinds.iter();
        if !mistaken_kinds.any(|known| known.place() == kind.place()) {
            self.mistaken_kinds.push(kind.clone());
        }
    }

    /// Something was aimed at an install that may be among the objects that we cannot see.
    pub fn note_unseen(&mut self) {
        if let Some(unseen) = self.unseen.clone() {
            self.note(unseen);
        }
    }

    pub fn add_base(&mut self, base: &Self) {
        self.height = self.height.max(base.height + 1);
        self.resources.extend(base.resources.iter().cloned());
        self.releases.extend_from_slice(&base.releases);
        for unchecked in &base.unchecked {
            self.note(unchecked.clone());
        }
        for kind in &base.mistaken_kinds {
            self.note_mistaken_kind(kind);
        }
        if self.unseen.is_none() {
            self.unseen.clone_from(&base.unseen);
        }
    }

    /// The index of each resource that `is_wanted` picks.
    pub fn select(&self, is_wanted: impl Fn(&Resource) -> bool) -> Vec<usize> {
        (0..self.resources.len())
            .filter(|&index| is_wanted(&self.resources[index]))
            .collect()
    }
}
