//! What a run covered, and what it could not.

use super::Report;
use super::text::printable;
use crate::analysis::{Counts, Coverage, EditStatus, History, InferredPolicy, Summary};
use crate::finding::Severity;
use crate::finding::wording::counted;
use crate::istio::{MeshVersion, modelled_as};
use crate::policy::{Policy, PolicySource};
use crate::rules::Mode;

const COMMITTED_EDITS: &str = "committed edits: use --base REV";

impl Coverage {
    /// What `--verbose` prints.
    pub fn lines(&self) -> Vec<String> {
        let roots = self.roots.iter();
        let mut lines: Vec<String> = roots.map(|root| format!("root {root}")).collect();
        for file in &self.files {
            let by = if file.roots.is_empty() {
                file.reason.into()
            } else {
                format!("read by {}", file.roots.join(", "))
            };
            lines.push(format!("{} {}: {by}", file.status.name(), file.path));
        }
        lines.iter().map(|line| printable(line)).collect()
    }
}

impl Summary {
    /// What the hook says though it found nothing, since its pass would seem to cover more than it does.
    pub fn hook_lines(&self) -> String {
        let committed = (self.counts.only_audited > 0).then(|| COMMITTED_EDITS.into());
        as_lines(committed.into_iter().chain(self.unreadable_files())) + &self.policy_lines()
    }

    /// For each inferred policy that decides a finding: which it is, why, and how to choose another.
    pub(super) fn policy_notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        for InferredPolicy {
            choice,
            decides_a_finding,
        } in self.inferred_policies.values()
        {
            let decides = match &self.history {
                // Without key fields, no edit is ever listed.
                Some(history) => !history.edits.is_empty() || !choice.policy.has_key_fields(),
                None => *decides_a_finding,
            };
            if !decides {
                continue;
            }
            let name = &choice.policy.name;
            let mut note = match &choice.source {
                PolicySource::Sign(sign) => format!("Chose the policy {name} from {sign}."),
                _ => format!("Assumed the policy {name}, since nothing shows the vendor."),
            };
            for other in Policy::all().filter(|other| other.name != *name) {
                note += &format!(" For {}, use --policy {}.", other.title, other.name);
            }
            notes.push(note);
        }
        notes
    }

    fn policy_lines(&self) -> String {
        self.policy_notes()
            .into_iter()
            .map(|note| note + "\n")
            .collect()
    }

    /// What to call a change that somebody makes to a workload directly.
    pub(super) fn manual_edit(&self) -> &'static str {
        let mut policies = Policy::all();
        policies
            .find(|policy| policy.has_key_fields() == self.has_key_fields)
            .map_or("edit", |policy| &policy.manual_edit)
    }

    fn unreadable_files(&self) -> Option<String> {
        let files = counted(self.counts.unreadable_files, "unreadable manifest");
        (self.counts.unreadable_files > 0).then(|| {
            format!(
                "{files}, which may deploy what changed: fetch them, or check their permissions"
            )
        })
    }
    pub(super) fn mode_name(&self) -> &'static str {
        if self.history.is_some() {
            "history"
        } else if self.mode == Mode::Change {
            "change"
        } else {
            "audit"
        }
    }

    /// Each thing that went unchecked, with the way to check it.
    pub fn not_checked(&self) -> Vec<String> {
        let operators = self.counts.installs();
        let Counts {
            without_snapshot,
            enforced_blindly,
            unseen_workloads,
            ..
        } = self.counts;
        let mut notes = Vec::new();
        for &minor in &self.unmodelled_minors {
            let version = MeshVersion::minor(minor);
            let model = modelled_as(Some(version));
            notes.push(format!(
                "how Istio {version} differs from {model}, which was used in its place"
            ));
        }
        if let Some(history) = &self.history {
            notes.extend(self.not_checked_in(history));
            return notes;
        }
        if self.upgrade_to.is_some() {
            notes.push("all but the upgrade: run without --upgrade-to".into());
            if self.counts.unconfirmed_settings > 0 {
                let settings = counted(self.counts.unconfirmed_settings, "setting");
                notes.push(format!("{settings} that the upgrade keeps only if the workload has git's value: use --live FILE"));
            }
            return notes;
        }
        if self.counts.only_audited > 0 {
            notes.push(COMMITTED_EDITS.into());
        } else if self.mode == Mode::Audit && operators > 0 && self.has_key_fields {
            // Only there can an edit that is merged be without effect in a way that an audit does not show.
            if self.has_baseline {
                notes.push(COMMITTED_EDITS.into());
            } else {
                notes.push(
                    "edits, with no baseline: use --staged, --base REV or --base-dir DIR".into(),
                );
            }
        }
        notes.extend(self.unreadable_files());
        if without_snapshot > 0 {
            let scope = if without_snapshot < operators {
                format!(" for {without_snapshot} of them")
            } else {
                String::new()
            };
            let risk = match enforced_blindly {
                0 => String::new(),
                count => format!(
                    "; {} would overwrite them",
                    counted(count, "annotated IstioOperator")
                ),
            };
            notes.push(format!(
                "{}s, with no snapshot{scope}: use --live FILE{risk}",
                self.manual_edit()
            ));
        }
        if unseen_workloads > 0 {
            notes.push(format!(
                "{}s on {} that the snapshot lacks: export every kind and namespace",
                self.manual_edit(),
                counted(unseen_workloads, "workload")
            ));
        }
        notes
    }

    fn not_checked_in(&self, history: &History) -> Vec<String> {
        let mut notes = Vec::new();
        if history.unjudged_commits > 0 {
            notes.push(format!(
                "{} in which an IstioOperator cannot be judged; `iop-lint --base {1}^ --head {1}` says why for the newest",
                counted(history.unjudged_commits, "commit"),
                history.newest_unjudged.as_ref().map_or("HEAD", |commit| commit.short_id()),
            ));
        }
        if history.unjudged_roots > 0 {
            let roots = counted(history.unjudged_roots, "root");
            notes.push(format!(
                "{roots} that cannot be judged today; `iop-lint` without --since says why"
            ));
        }
        if history
            .edits
            .iter()
            .any(|edit| edit.fate() >= EditStatus::Accepted)
        {
            if self.counts.without_snapshot > 0 {
                notes.push("whether somebody has made these edits by hand, with no snapshot: use --live FILE".into());
            } else if self.counts.with_stale_snapshot > 0 {
                notes.push("whether somebody has made these edits by hand, with a stale snapshot: refresh it".into());
            }
        }
        notes
    }

    /// What follows the verdict.
    pub(super) fn closing_lines(&self) -> String {
        as_lines(self.not_checked()) + &self.policy_lines()
    }
}

fn as_lines(notes: impl IntoIterator<Item = String>) -> String {
    notes
        .into_iter()
        .map(|note| format!("Not checked: {note}.\n"))
        .collect()
}

impl Report {
    pub(super) fn verdict(&self) -> String {
        self.verdict_on(self.findings.iter().map(|reported| reported.severity))
    }

    /// `shown` has the level of each thing that is shown, which may stand for several findings.
    pub(super) fn verdict_on(&self, shown: impl Iterator<Item = Severity> + Clone) -> String {
        if let Some(history) = &self.summary.history {
            return history.verdict();
        }
        let suppressed = self.summary.counts.suppressed;
        let found = [Severity::Error, Severity::Warning]
            .into_iter()
            .map(|severity| {
                (
                    shown.clone().filter(|own| *own == severity).count(),
                    severity.name(),
                )
            });
        let found: Vec<String> = found
            .filter(|&(count, _)| count > 0)
            .map(|(count, noun)| counted(count, noun))
            .collect();
        let found = if found.is_empty() {
            "No findings".into()
        } else {
            found.join(" and ")
        };
        let silenced = [
            (self.accepted.len(), "accepted"),
            (suppressed.saturating_sub(self.accepted.len()), "suppressed"),
        ];
        let suppressed: String = silenced
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!(", {count} {word}"))
            .collect();
        let scope = match self.summary.upgrade_to {
            Some(version) => format!(" on the upgrade to {version}"),
            None if self.summary.mode == Mode::Change => " that the change touches".into(),
            None => String::new(),
        };
        let kept = match self.summary.counts.kept_settings {
            0 => String::new(),
            count => format!(
                " It keeps {}; `iop-lint plan` shows which.",
                counted(count, "setting")
            ),
        };
        format!(
            "{found} in {}{scope}{suppressed}.{kept}",
            self.summary.counts.describe_installs()
        )
    }
}
