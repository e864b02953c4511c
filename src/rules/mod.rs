//! The rules: small queries over a root's plans and documents. They return findings and never print.
//!
//! To add one, write `<name>.rs` here and `rules/<id>.md` at the top of the project, and list it below.

mod context;

mod console_overwrite;
mod disabled_component;
mod duplicate_key;
pub mod ignored_edit;
mod implicit_removal;
mod invalid_annotation;
mod invalid_comment;
mod invalid_yaml;
mod istiod_not_a_resource;
mod live_drift;
mod lost_on_upgrade;
mod mesh_removed;
mod no_operator;
mod operator_drift;
mod overlay_misses;
mod pending_rollout;
mod reconcile_paused;
mod reconcile_takeover;
mod rejected_setting;
mod replicas_under_autoscaler;
mod second_writer;
mod shadowed_value;
mod shared_workload;
mod stale_snapshot;
mod unchecked;
mod unenforced_field;
mod unknown_field;

pub use context::{InstallChange, Mode, Pruning, RuleContext};

use crate::finding::wording::nearest;
use crate::finding::{Finding, Severity};

pub struct Rule {
    pub id: &'static str,
    pub level: Severity,
    /// Markdown. Its first paragraph is the summary, and the tests run its examples.
    pub page: &'static str,
    pub check: fn(&RuleContext) -> Vec<Finding>,
}

/// A macro, because `include_str!` takes only a literal.
macro_rules! rule {
    ($id:literal, $level:ident, $check:path) => {
        Rule {
            id: $id,
            level: Severity::$level,
            page: include_str!(concat!("../../rules/", $id, ".md")),
            check: $check,
        }
    };
}

pub static RULES: &[Rule] = &[
    rule!("ignored-edit", Error, ignored_edit::check),
    rule!("unenforced-field", Warning, unenforced_field::check),
    rule!("reconcile-takeover", Warning, reconcile_takeover::check),
    rule!("invalid-annotation", Error, invalid_annotation::check),
    rule!("istiod-not-a-resource", Error, istiod_not_a_resource::check),
    rule!("invalid-yaml", Error, invalid_yaml::check),
    rule!("unchecked", Warning, unchecked::check),
    rule!("console-overwrite", Error, console_overwrite::check),
    rule!("pending-rollout", Warning, pending_rollout::check),
    rule!("live-drift", Warning, live_drift::check),
    rule!("operator-drift", Warning, operator_drift::check),
    rule!("stale-snapshot", Warning, stale_snapshot::check),
    rule!("second-writer", Warning, second_writer::check),
    rule!(
        "replicas-under-autoscaler",
        Warning,
        replicas_under_autoscaler::check
    ),
    rule!("shadowed-value", Warning, shadowed_value::check),
    rule!("disabled-component", Warning, disabled_component::check),
    rule!("unknown-field", Error, unknown_field::check),
    rule!("overlay-misses", Error, overlay_misses::check),
    rule!("rejected-setting", Error, rejected_setting::check),
    rule!("implicit-removal", Error, implicit_removal::check),
    rule!("reconcile-paused", Error, reconcile_paused::check),
    rule!("mesh-removed", Warning, mesh_removed::check),
    rule!("no-operator", Error, no_operator::check),
    rule!("lost-on-upgrade", Warning, lost_on_upgrade::check),
    rule!("shared-workload", Warning, shared_workload::check),
    rule!("duplicate-key", Error, duplicate_key::check),
    rule!("invalid-comment", Warning, invalid_comment::check),
];

impl Rule {
    /// The error names the nearest id.
    pub fn named(id: &str) -> Result<&'static Self, String> {
        RULES.iter().find(|rule| rule.id == id).ok_or_else(|| {
            let guess = nearest(id, RULES.iter().map(|rule| rule.id)).unwrap_or_default();
            format!("`{id}` is no rule; the nearest is `{guess}`")
        })
    }

    /// Whether `--upgrade-to` reports it. The other rules would repeat `lost-on-upgrade`, or an audit.
    pub fn bears_on_upgrade(&self) -> bool {
        matches!(
            self.id,
            "lost-on-upgrade"
                | "no-operator"
                | "unknown-field"
                | "overlay-misses"
                | "rejected-setting"
        )
    }

    /// Whether a past commit is judged by it: for its ignored edits, or to learn that they cannot be known.
    pub fn bears_on_history(&self) -> bool {
        matches!(self.id, "ignored-edit" | "unchecked" | "invalid-yaml")
    }

    /// Whether a plan or a history rests on its findings, so that it has to run even if it is turned off.
    pub fn is_always_run(&self) -> bool {
        self.bears_on_history() || self.id == "stale-snapshot"
    }

    /// Whether it fires only under a policy that has key fields.
    pub fn needs_key_fields(&self) -> bool {
        matches!(
            self.id,
            "ignored-edit"
                | "unenforced-field"
                | "reconcile-takeover"
                | "invalid-annotation"
                | "live-drift"
        )
    }

    /// Whether a refreshed snapshot can bring its findings, with no edit in git.
    pub fn shows_console_edits(&self) -> bool {
        matches!(
            self.id,
            "console-overwrite" | "live-drift" | "operator-drift"
        )
    }

    pub fn summary(&self) -> String {
        self.page
            .split("\n\n")
            .nth(1)
            .unwrap_or_default()
            .replace('\n', " ")
    }
}
