//! What an analysis gives for each root.

use std::fmt;
use std::ops::RangeInclusive;

use super::side::{OldSide, Side};
use crate::finding::{Finding, Severity};
use crate::render::{Rendered, Root, RootId};
use crate::rules::{InstallChange, Rule};
use crate::yaml::Position;

/// The plans and findings of one root.
pub struct RootResult<'side, 'rendered> {
    /// With its inputs.
    pub root: &'side Root,
    pub rendered: &'rendered Rendered,
    /// One for each of the installs in `rendered`, with its plan.
    pub installs: Vec<InstallChange>,
    /// For each of them, the one that it was on the old side.
    pub formerly: Vec<Option<InstallKey>>,
    pub findings: Findings,
    pub(super) new_side: &'rendered Side,
    pub(super) old_side: Option<&'rendered OldSide>,
}

/// The findings about one root or file, once its comments have been applied.
#[derive(Default)]
pub struct Findings {
    pub reported: Vec<Reported>,
    pub accepted: Vec<Accepted>,
    /// What a plan or a history cannot vouch for, whether or not the rule is on.
    pub gaps: Vec<Reported>,
    /// How many findings a comment silenced, the accepted ones too.
    pub suppressed: usize,
}

impl Findings {
    pub fn add(&mut self, other: Self) {
        self.reported.extend(other.reported);
        self.accepted.extend(other.accepted);
        self.gaps.extend(other.gaps);
        self.suppressed += other.suppressed;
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
    /// In place of that, the name and the chart of a release.
    pub release: Option<(String, &'static str)>,
    pub root: Option<RootName>,
    /// The config's name for it, else the root's.
    pub cluster: Option<String>,
    pub fingerprint: String,
}

/// How findings name a root.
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

impl InstallKey {
    /// The keys of all the installs of one root.
    pub fn all_of(root: &RootId) -> RangeInclusive<Self> {
        let key = |index| Self {
            root: root.clone(),
            index,
        };
        key(0)..=key(usize::MAX)
    }
}
