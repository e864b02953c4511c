//! One question to an analysis: which sides to compare, and which roots to answer for.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::result::InstallKey;
use super::side::{OldSide, Side, emptied_roots};
use super::strays;
use crate::discover::Roots;
use crate::files::TreePath;
use crate::kube::object::is_workload;
use crate::plan::PastEdits;
use crate::policy::PolicyChoice;
use crate::render::Root;
use crate::rules::Mode;
use crate::yaml::Dialect;

pub struct Comparison {
    pub mode: Mode,
    pub new: Arc<Side>,
    /// The old side, and while merging the other parent. An audit may have none.
    pub parents: Vec<OldSide>,
    /// The last state that is known to have shipped. Going back to it is no edit.
    pub shipped: Option<OldSide>,
    /// The files and folders that were asked about. They bring in every root that reads them.
    pub scope: BTreeSet<TreePath>,
    /// In a change, the files whose roots are audited for errors even if the change leaves them alone.
    pub also_audited: BTreeSet<TreePath>,
    /// Whether the new side is a commit of the past. Only its ignored edits are sought, and today's
    /// snapshot excuses none of them.
    pub(super) is_past: bool,
    /// Whether to tell console edits from edits that were never applied, also where no finding depends on it.
    pub traces_drift: bool,
    /// What git's history says of the installs whose findings depend on it.
    pub past_edits: OnceLock<HashMap<InstallKey, PastEdits>>,
    /// For a commit of the past, the policy that each of its installs shows today.
    pub(super) policies_today: HashMap<InstallKey, PolicyChoice>,
    strays: OnceLock<Vec<Root>>,
    emptied_roots: OnceLock<Option<Roots>>,
    /// A stand-in root for the config, if it has entries that match nothing.
    pub(super) dead_overrides: OnceLock<Option<Root>>,
}

impl Comparison {
    pub fn new(mode: Mode, new: Arc<Side>, scope: BTreeSet<TreePath>) -> Self {
        Self {
            mode,
            new,
            parents: Vec::new(),
            shipped: None,
            scope,
            also_audited: BTreeSet::new(),
            is_past: false,
            traces_drift: false,
            past_edits: OnceLock::new(),
            policies_today: HashMap::new(),
            strays: OnceLock::new(),
            emptied_roots: OnceLock::new(),
            dead_overrides: OnceLock::new(),
        }
    }

    /// A stand-in root for each file that no root accounts for, and that cannot be ruled out.
    pub(super) fn strays(&self) -> &[Root] {
        self.strays
            .get_or_init(|| strays::find(&self.new, self.parents.first(), self.mode))
    }
    pub(super) fn emptied_roots(&self) -> Option<&Roots> {
        self.emptied_roots
            .get_or_init(|| emptied_roots(&self.new, self.parents.first()?))
            .as_ref()
    }

    pub(super) fn touches(&self, root: &Root) -> bool {
        self.parents.first().is_some_and(|old| old.touches(root))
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
        root.inputs.lie_in(if self.mode == Mode::Audit {
            &self.scope
        } else {
            &self.also_audited
        })
    }
}
