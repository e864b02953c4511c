//! What an analysis gives for each root.

use std::fmt;

use crate::finding::{Finding, Severity};
use crate::render::{Rendered, Root, RootId};
use crate::rules::{InstallChange, Rule};
use crate::yaml::Position;

/// The root lives as long as its side, and what was rendered only until the result has been seen.
pub struct RootResult<'side, 'rendered> {
    /// With its inputs.
    pub root: &'side Root,
    pub rendered: &'rendered Rendered,
    /// One for each of the installs in `rendered`, with its plan.
    pub installs: Vec<InstallChange>,
    /// For each of them, the one that it was on the old side.
    pub formerly: Vec<Option<InstallKey>>,
    pub findings: Vec<Reported>,
    pub accepted: Vec<Accepted>,
    pub hidden: Vec<Hidden>,
}

/// A finding that no report shows, because its rule is off or a comment ignores it. It is true all the same.
pub struct Hidden {
    pub reported: Reported,
    pub suppression: Option<Suppression>,
}

impl RootResult<'_, '_> {
    /// The findings that say what could not be planned, whether or not their rule is on.
    pub fn unplanned(&self) -> Vec<Reported> {
        let turned_off = self
            .hidden
            .iter()
            .filter(|one| one.suppression.is_none())
            .map(|one| &one.reported);
        self.findings
            .iter()
            .chain(turned_off)
            .filter(|one| one.finding.limits_plan)
            .cloned()
            .collect()
    }
}

/// One install of one side.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstallKey {
    pub root: RootId,
    /// Among those of the root.
    pub index: usize,
}

/// A finding that an `accept` comment answers.
pub struct Accepted {
    pub reported: Reported,
    pub reason: String,
}

/// A finding, placed and graded.
#[derive(Clone)]
pub struct Reported {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub finding: Finding,
    /// From the working directory.
    pub path: String,
    /// From the top of the repository, as code hosts want it.
    pub repository_path: String,
    pub start: Position,
    pub end: Position,
    pub related_path: Option<String>,
    pub operator: Option<String>,
    pub root: Option<RootName>,
    /// The config's name for it, else the root's.
    pub cluster: Option<String>,
    pub fingerprint: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RootName {
    pub path: String,
    /// Tells apart the roots of one file; may be empty.
    pub object: String,
}

impl fmt::Display for RootName {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.object.is_empty() {
            out.write_str(&self.path)
        } else {
            write!(out, "{} ({})", self.path, self.object)
        }
    }
}

pub enum Suppression {
    Ignored,
    /// Holds the reason.
    Accepted(String),
}
