//! Settles the edits that git leaves open against today's snapshot, and places the pending ones at today's lines.

use super::fate::{EditStatus, History, IgnoredEdit};
use super::lineage::{InstallHistory, TodaysPlace, UnsettledEdit};
use crate::analysis::comparison::Comparison;
use crate::analysis::edited_line;
use crate::analysis::findings::Found;
use crate::analysis::pairing::RenderedRoot;
use crate::analysis::planner::Planner;
use crate::analysis::reporter::Reporter;
use crate::analysis::result::Reported;
use crate::analysis::state::Analysis;
use crate::error::Result;
use crate::plan::{LeafPlan, Live, PastEdits};
use crate::rules::{InstallChange, ignored_edit};

/// Moves the lineage's edits into `history`, and returns the findings for those that are pending.
pub fn settle(
    analysis: &Analysis,
    today: &Comparison,
    lineage: InstallHistory,
    history: &mut History,
) -> Result<Vec<Reported>> {
    let mut place = None;
    if let TodaysPlace::At(key) = &lineage.today
        && lineage.ignored.iter().any(|(_, open)| open.is_some())
        && let Some(root) = today.new.roots.get(&key.root)
    {
        let rendered = RenderedRoot::of(&today.new, root);
        place = Some(TodaysInstall {
            analysis,
            today,
            planner: Planner::new(analysis, today.task, &rendered)?,
            rendered,
            index: key.index,
        });
    }
    let mut findings = Vec::new();
    for (mut edit, open) in lineage.ignored {
        if let Some(open) = open {
            match place
                .as_ref()
                .and_then(|place| place.settle(&mut edit, &open, &lineage.edits))
            {
                Some(placed) => findings.extend(placed),
                None if edit.fate() == EditStatus::Pending
                    && !analysis.settings.is_off(open.finding.rule) =>
                {
                    findings.push(as_it_was(&edit, open.finding))
                }
                None => {}
            }
        }
        history.edits.push(edit);
    }
    Ok(findings)
}

/// Where the install is today.
struct TodaysInstall<'a> {
    analysis: &'a Analysis,
    today: &'a Comparison,
    rendered: RenderedRoot<'a>,
    index: usize,
    planner: Planner<'a>,
}

impl TodaysInstall<'_> {
    /// Plans today's install against the one before the commit. `None` if that does not show the edit.
    fn settle(
        &self,
        edit: &mut IgnoredEdit,
        open: &UnsettledEdit,
        edits: &PastEdits,
    ) -> Option<Vec<Reported>> {
        let root = self.rendered.root;
        let iop = self.planner.against(
            root,
            self.rendered.rendered.installs.get(self.index)?,
            &open.old,
        );
        let (workload, plan) = iop.plan.field(&edit.workload, edit.field)?;
        let times = &edits.of(&edit.workload, edit.field)?.times;
        let is_after_snapshot = |time: &_| {
            iop.cluster
                .snapshot_time()
                .is_some_and(|taken| *time > taken)
        };
        let evidence = SnapshotEvidence {
            // A revert matches a snapshot that is older than the edit which it reverts.
            may_confirm: !times.iter().skip(open.newer_edits).any(is_after_snapshot),
            may_deny: !is_after_snapshot(&edit.commit.time),
        };
        let mut pending = Vec::new();
        for leaf in edit.leaves.iter_mut().filter(|leaf| leaf.fate.is_open()) {
            let now = plan.leaves.iter().find(|now| now.path == leaf.path)?;
            leaf.fate = evidence.weigh(&iop, now).unwrap_or(leaf.fate);
            if leaf.fate == EditStatus::Pending {
                pending.push(now);
            }
        }
        let Some(mut finding) = ignored_edit::pending(&iop, workload, plan, &pending, &edit.commit)
        else {
            return Some(Vec::new());
        };
        if let Some(line) =
            edited_line::again(&finding, &open.finding.finding, root, &self.today.new)
        {
            finding.move_to(line);
        }
        let found = Found::new(
            &self.analysis.settings,
            open.finding.rule,
            finding,
            iop.name(),
        );
        Some(
            Reporter::of_root(self.analysis, self.today, root)
                .report(vec![found])
                .reported,
        )
    }
}

/// What the snapshot is new enough to say of one edit.
struct SnapshotEvidence {
    may_confirm: bool,
    may_deny: bool,
}

impl SnapshotEvidence {
    fn weigh(&self, iop: &InstallChange, leaf: &LeafPlan) -> Option<EditStatus> {
        match leaf.live {
            _ if iop.staleness.is_some() => None,
            Live::Same if self.may_confirm => Some(EditStatus::Applied),
            Live::Other(_) if self.may_deny => Some(EditStatus::Pending),
            _ => None,
        }
    }
}

/// For an edit whose line cannot be found today.
fn as_it_was(edit: &IgnoredEdit, mut reported: Reported) -> Reported {
    let finding = &mut reported.finding;
    finding.message = format!(
        "{}, as of commit {} and at its line",
        finding.message,
        edit.commit.short_id()
    );
    reported
}
