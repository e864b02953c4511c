//! What an analysis gives for each root.

use std::fmt;

use crate::finding::{Finding, Severity};
use crate::render::{Rendered, Root};
use crate::rules::{IopChange, Rule};
use crate::yaml::Position;

/// The root lives as long as its side, and what was rendered only until the result has been seen.
pub struct RootResult<'side, 'rendered> {
    /// With its inputs.
    pub root: &'side Root,
    pub rendered: &'rendered Rendered,
    /// One for each of the IstioOperators in `rendered`, with its plan.
    pub iops: Vec<IopChange>,
    pub findings: Vec<Reported>,
}

/// A finding, placed and graded.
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
    pub fingerprint: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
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
