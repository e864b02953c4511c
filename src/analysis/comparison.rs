//! One question to an analysis: which sides to compare, and which roots to answer for.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::redirects;
use super::result::InstallKey;
use super::side::{OldSide, Side, emptied_roots};
use crate::discover::Roots;
use crate::files::TreePath;
use crate::istio::MeshVersion;
use crate::kube::object::is_workload;
use crate::policy::PolicyChoice;
use crate::render::Root;
use crate::rules::Mode;
use crate::yaml::Dialect;

/// What a comparison is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// Reports everything, and judges any uncommitted edits too.
    Audit,
    /// Reports what the change brings.
    Change,
    /// Judges each install against itself on this version.
    Upgrade(MeshVersion),
    /// Only plans a commit of the past. Today's snapshot excuses none of its edits.
    PastCommit,
}

impl Task {
    pub fn mode(self) -> Mode {
        match self {
            Self::Audit | Self::Upgrade(_) => Mode::Audit,
            Self::Change | Self::PastCommit => Mode::Change,
        }
    }
}

/// The sides to compare, and which roots to answer for.
pub struct Comparison {
    pub task: Task,
    pub new: Arc<Side>,
    /// The old side, and while merging the other parent. An audit may have none.
    pub parents: Vec<OldSide>,
    /// The last state that is known to have shipped. Going back to it is no edit.
    pub shipped: Option<OldSide>,
    /// The files and folders that were asked about. They bring in every root that reads them.
    pub scope: BTreeSet<TreePath>,
    /// In a change, the files whose roots are audited for errors even if the change leaves them alone.
    pub also_audited: BTreeSet<TreePath>,
    /// For a commit of the past, the policy that each of its installs shows today.
    pub(super) policies_today: HashMap<InstallKey, PolicyChoice>,
    emptied_roots: OnceLock<Option<Roots>>,
}

impl Comparison {
    pub fn new(task: Task, new: Arc<Side>, scope: BTreeSet<TreePath>) -> Self {
        Self {
            task,
            new,
            parents: Vec::new(),
            shipped: None,
            scope,
            also_audited: BTreeSet::new(),
            policies_today: HashMap::new(),
            emptied_roots: OnceLock::new(),
        }
    }

    /// The roots of the new side that may have to be judged.
    pub(super) fn roots(&self) -> Vec<&Root> {
        match &self.parents[..] {
            [old] if old.shares_roots_with(&self.new) => {
                self.new.roots.reading(&old.changed).collect()
            }
            _ => self.new.roots.all().iter().collect(),
        }
    }

    pub(super) fn emptied_roots(&self) -> Option<&Roots> {
        self.emptied_roots
            .get_or_init(|| emptied_roots(&self.new, self.parents.first()?))
            .as_ref()
    }

    pub(super) fn touches(&self, root: &Root) -> bool {
        let is_touched = |old: &OldSide| {
            old.touches(root) || redirects::predecessor(root, &self.new, old).is_some()
        };
        self.parents.first().is_some_and(is_touched)
            || !redirects::unfollowed(root, &self.parents).is_empty()
    }

    /// For a root that the change touches.
    pub(super) fn asks_about(&self, root: &Root) -> bool {
        let old = self
            .parents
            .first()
            .and_then(|old| old.counterpart(&root.id));
        let holds_workload = |path| {
            self.new
                .workspace()
                .objects(path, Dialect::Kubectl)
                .any(|object| is_workload(&object))
        };
        root.inputs.lie_in(&self.scope)
            || old.is_some_and(|old| old.inputs.lie_in(&self.scope))
            || root.siblings_in(&self.scope).any(holds_workload)
    }

    /// For a root that the change does not touch.
    pub(super) fn audits(&self, root: &Root) -> bool {
        root.inputs.lie_in(if self.task.mode() == Mode::Audit {
            &self.scope
        } else {
            &self.also_audited
        })
    }
}
