//! The list of rules. To add one, write `registry/<name>.rs` and `rules/<id>.md`, and add a line here.

use super::wording::nearest;
use super::{Finding, Scene, Severity};

pub struct Rule {
    pub id: &'static str,
    pub level: Severity,
    /// Markdown. Its first paragraph is the summary, and the tests run its examples.
    pub page: &'static str,
    pub check: fn(&Scene) -> Vec<Finding>,
}

macro_rules! rules {
    ($($module:ident: $id:literal, $level:ident;)*) => {
        $(mod $module;)*

        pub static RULES: &[Rule] = &[$(Rule {
            id: $id,
            level: Severity::$level,
            page: include_str!(concat!("../../rules/", $id, ".md")),
            check: $module::check,
        }),*];
    };
}

rules! {
    ignored_edit: "ignored-edit", Error;
    unenforced_field: "unenforced-field", Warning;
    reconcile_takeover: "reconcile-takeover", Warning;
    invalid_annotation: "invalid-annotation", Error;
    istiod_not_a_resource: "istiod-not-a-resource", Error;
    invalid_yaml: "invalid-yaml", Error;
    unchecked: "unchecked", Warning;
    console_overwrite: "console-overwrite", Error;
    live_drift: "live-drift", Warning;
    operator_drift: "operator-drift", Warning;
    stale_snapshot: "stale-snapshot", Warning;
    second_writer: "second-writer", Warning;
    replicas_under_autoscaler: "replicas-under-autoscaler", Warning;
    shadowed_value: "shadowed-value", Warning;
    disabled_component: "disabled-component", Warning;
    unknown_field: "unknown-field", Error;
    overlay_misses: "overlay-misses", Error;
    rejected_setting: "rejected-setting", Error;
    reconcile_paused: "reconcile-paused", Error;
    shared_workload: "shared-workload", Warning;
    duplicate_key: "duplicate-key", Error;
    invalid_comment: "invalid-comment", Warning;
}

impl Rule {
    /// The error names the nearest id.
    pub fn named(id: &str) -> Result<&'static Self, String> {
        RULES.iter().find(|rule| rule.id == id).ok_or_else(|| {
            let guess = nearest(id, RULES.iter().map(|rule| rule.id)).unwrap_or_default();
            format!("`{id}` is no rule; the nearest is `{guess}`")
        })
    }

    pub fn summary(&self) -> String {
        self.page.split("\n\n").nth(1).unwrap_or_default().replace('\n', " ")
    }
}
