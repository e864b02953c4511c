//! Which plans depend on git's history, so that it is read only for those.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use super::result::InstallKey;
use crate::plan::{Live, Outcome, PastEdits};
use crate::policy::Protection;
use crate::rules::InstallChange;

/// What one install's plan needs to know of its history.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct HistoryQuery {
    pub install: InstallKey,
    /// Answers are remembered, and in an editor another install can come to have the same key.
    name: Option<String>,
    /// Older commits cannot change the answer.
    pub(super) back_to: SystemTime,
}

/// Which of a cluster's differences from git are looked up in git's history.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tracing {
    /// Those on which a finding depends.
    ForFindings,
    /// All, to tell each console edit from an edit that was never applied.
    AllDrift,
}

/// The answers to such queries.
pub type KnownEdits = HashMap<InstallKey, Arc<PastEdits>>;

impl HistoryQuery {
    pub(super) fn about(
        change: &InstallChange,
        install: InstallKey,
        tracing: Tracing,
    ) -> Option<Self> {
        let traces_all = tracing == Tracing::AllDrift || change.upgrade.is_some();
        let mut back_to = None;
        for (_, field) in change.plan.fields() {
            let is_kept = field.protection != Protection::None && !change.plan.is_enforced;
            for leaf in &field.leaves {
                let differs = leaf.outcome == Outcome::Overwrites
                    || (traces_all && matches!(leaf.live, Live::Other(_)));
                if differs && leaf.may_be_from_git() {
                    // Did git ever have the cluster's value?
                    back_to = Some(SystemTime::UNIX_EPOCH);
                } else if leaf.outcome == Outcome::CaughtUp && is_kept {
                    // Has the field been edited since the snapshot?
                    back_to = back_to.or(change.cluster.snapshot_time());
                }
            }
        }
        Some(Self {
            back_to: back_to?,
            install,
            name: change.name(),
        })
    }
}
