//! Which findings depend on git's history, so that it is read only for those.

use std::time::SystemTime;

use super::result::InstallKey;
use crate::plan::{Live, Outcome};
use crate::policy::Protection;
use crate::render::Root;
use crate::rules::InstallChange;

/// What one install's plan needs to know of its past.
#[derive(Clone)]
pub struct Question {
    pub(super) iop: InstallKey,
    /// Older commits cannot change the answer.
    pub(super) back_to: SystemTime,
}

impl Question {
    pub(super) fn about(
        iop: &InstallChange,
        root: &Root,
        index: usize,
        traces_drift: bool,
    ) -> Option<Self> {
        let mut back_to = None;
        for (_, field) in iop.plan.fields() {
            let is_kept = field.protection != Protection::None && !iop.plan.is_enforced;
            for leaf in &field.leaves {
                match leaf.outcome {
                    // Did git ever have the cluster's value?
                    Outcome::Overwrites if leaf.may_be_from_git() => {
                        back_to = Some(SystemTime::UNIX_EPOCH)
                    }
                    _ if traces_drift
                        && matches!(leaf.live, Live::Other(_))
                        && leaf.may_be_from_git() =>
                    {
                        back_to = Some(SystemTime::UNIX_EPOCH)
                    }
                    // Has the field been edited since the snapshot?
                    Outcome::CaughtUp if is_kept => back_to = back_to.or(iop.site.snapshot_time()),
                    _ => {}
                }
            }
        }
        Some(Self {
            back_to: back_to?,
            iop: InstallKey {
                root: root.id.clone(),
                index,
            },
        })
    }
}
