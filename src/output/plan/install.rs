//! What the formats of a plan are given for each install.

use std::time::Duration;

use super::upgrade::UpgradePlan;
use crate::analysis::RootName;
use crate::files::Places;
use crate::finding::ManualStep;
use crate::plan::changes::SettingChange;
use crate::plan::{Plan, StatedVersion};
use crate::policy::PolicyChoice;

/// One install's plan, with the names that people know it by.
pub struct InstallPlan {
    pub name: Option<String>,
    /// `None` for an IstioOperator.
    pub chart: Option<&'static str>,
    pub path: String,
    pub places: Places,
    pub root: Option<RootName>,
    /// The config's name for it, else the root's.
    pub cluster: Option<String>,
    pub context: Option<String>,
    /// Zero for a raw export, and `None` with no snapshot.
    pub snapshot_age: Option<Duration>,
    /// What it takes to carry out the ignored edits by hand.
    pub steps: Vec<Step>,
    pub changes: Vec<SettingChange>,
    pub has_baseline: bool,
    /// Whether it is the plan of a change, which lists only what that does.
    pub is_of_change: bool,
    pub version: Option<StatedVersion>,
    pub policy: PolicyChoice,
    pub upgrade: Option<UpgradePlan>,
    pub plan: Plan,
}

/// One field of one workload.
pub struct Step {
    pub what: String,
    pub manual_step: ManualStep,
}
