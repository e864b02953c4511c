//! A walk back through a branch's commits, each judged as a change by the one analysis.
//!
//! It answers `--since`, and the questions that a snapshot raises about the past.

mod fate;
mod lineage;
mod relevant;
mod today;
mod walk;
mod watched;

use std::collections::HashMap;
use std::time::SystemTime;

use rayon::prelude::*;

use super::comparison::Comparison;
use super::history_query::{HistoryQuery, KnownEdits};
use super::result::{InstallKey, Reported};
use super::state::Analysis;
use crate::error::Result;
use crate::files::LogEntry;
use crate::policy::PolicyChoice;
use lineage::{RootLabels, TodaysPlace};
use walk::Walk;

pub use fate::{EditStatus, History, IgnoredEdit, IgnoredLeaf};

impl Analysis {
    /// The edits that `log` made and the operator ignored, and a finding for each that is pending.
    /// The log starts at the comparison's new side.
    pub fn history(
        &self,
        today: &Comparison,
        log: impl Iterator<Item = Result<LogEntry>> + Send,
    ) -> Result<(History, Vec<Reported>)> {
        let mut walk = Walk::new(self, today);
        walk.follow_vanished();
        let outline = |root| {
            let rendered = today.new.render(root);
            let installs = rendered.installs.iter();
            let policies = installs.map(|iop| PolicyChoice::infer(&[&iop.document], &[]));
            let is_unchecked = !rendered.unchecked.is_empty();
            (root, Vec::from_iter(policies), is_unchecked)
        };
        let watched = today
            .new
            .roots
            .all()
            .par_iter()
            .filter(|root| (walk.is_watched)(root));
        let rendered: Vec<_> = watched.map(outline).collect();
        for (root, policies, is_unchecked) in rendered {
            for (index, policy) in policies.into_iter().enumerate() {
                let key = InstallKey {
                    root: root.id.clone(),
                    index,
                };
                walk.follow(key, RootLabels::of(self, root, &today.scope), policy);
            }
            if is_unchecked {
                walk.doubt(root);
            }
        }
        walk.through(log)?;
        let (mut history, mut findings) = (walk.history, Vec::new());
        for lineage in walk.lineages {
            findings.extend(today::settle(self, today, lineage, &mut history)?);
        }
        history.sort();
        Ok((history, findings))
    }

    /// Reads as much of `log` as the questions need. It starts at the comparison's old side, if there is one.
    pub fn past_edits(
        &self,
        comparison: &Comparison,
        queries: Vec<HistoryQuery>,
        log: impl Iterator<Item = Result<LogEntry>> + Send,
    ) -> Result<KnownEdits> {
        let back_to = queries
            .iter()
            .map(|query| query.back_to)
            .min()
            .unwrap_or(SystemTime::UNIX_EPOCH);
        let mut walk = Walk::new(self, comparison);
        for query in queries {
            walk.follow(query.install, None, PolicyChoice::default());
        }
        if let Some(old) = comparison.parents.first() {
            walk.step(old, None)?;
        }
        let mut oldest = self.services.now;
        let mut is_cut_off = false;
        let readable = log.map_while(|entry| {
            is_cut_off = entry.is_err();
            let entry = entry.ok()?;
            oldest = entry.commit.time;
            (oldest >= back_to).then_some(Ok(entry))
        });
        // A clone that lacks the rest is no error here: the graver reading then stands.
        let cut_off = match walk.through(readable) {
            Ok(()) if !walk.is_incomplete => is_cut_off.then_some(oldest),
            _ => Some(self.services.now),
        };
        let mut answers = HashMap::new();
        for mut lineage in walk.lineages {
            if let TodaysPlace::At(key) = lineage.today {
                lineage.edits.cut_off = cut_off;
                answers.insert(key, lineage.edits.into());
            }
        }
        Ok(answers)
    }
}
