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
mod known_pitfall;
mod live_drift;
mod lost_in_migration;
mod lost_on_upgrade;
mod mesh_removed;
mod mismatched_releases;
mod no_operator;
mod not_synced;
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
pub mod unchecked;
mod unenforced_field;
mod unknown_field;

pub use context::{
    ClusterMate, InstallChange, Mode, OtherInstalls, Pruning, RuleContext, Successors,
};

use crate::finding::wording::nearest;
use crate::finding::{Finding, Severity};
use crate::install::InstallKind;

/// One check, with its page in the manual.
pub struct Rule {
    pub id: &'static str,
    pub level: Severity,
    /// Markdown. Its first paragraph is the summary, and the tests run its examples.
    pub page: &'static str,
    pub check: fn(&RuleContext) -> Vec<Finding>,
    /// The kinds of install that it judges.
    pub kinds: &'static [InstallKind],
    tags: &'static [Tag],
}

/// What the analysis and the outputs need to know of a rule.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tag {
    /// It says that something could not be judged at all.
    Unjudged,
    /// A plan lists its findings too, even if the rule is off.
    LimitsPlan,
    /// It fires only under a policy that has key fields.
    NeedsKeyFields,
    /// A refreshed snapshot can bring its findings, with no edit in git.
    ConsoleEdit,
    /// `--upgrade-to` reports it. The other rules would repeat these, or an audit.
    Upgrade,
    /// It judges an install that the change has deleted.
    Deleted,
    /// Its findings move to the edited line when a program rendered the value.
    PointsAtEdit,
    /// People see all its findings for one install as one.
    GroupedByInstall,
}

const ANY: &[InstallKind] = InstallKind::ALL;
const IOP: &[InstallKind] = &[InstallKind::Operator];
const CHART: &[InstallKind] = &[InstallKind::Release, InstallKind::Sail];

/// A macro, because `include_str!` takes only a literal.
macro_rules! rules {
    ($($name:ident = $id:literal, $module:ident, $level:ident, $kinds:ident, [$($tag:ident),*];)*) => {
        $(pub const $name: Rule = Rule {
            id: $id,
            level: Severity::$level,
            page: include_str!(concat!("../../rules/", $id, ".md")),
            check: $module::check,
            kinds: $kinds,
            tags: &[$(Tag::$tag),*],
        };)*
        pub static RULES: &[Rule] = &[$($name),*];
    };
}

rules! {
    IGNORED_EDIT = "ignored-edit", ignored_edit, Error, IOP, [NeedsKeyFields, PointsAtEdit];
    UNENFORCED_FIELD = "unenforced-field", unenforced_field, Warning, IOP, [NeedsKeyFields, GroupedByInstall];
    RECONCILE_TAKEOVER = "reconcile-takeover", reconcile_takeover, Warning, IOP, [NeedsKeyFields];
    INVALID_ANNOTATION = "invalid-annotation", invalid_annotation, Error, IOP, [NeedsKeyFields];
    ISTIOD_NOT_A_RESOURCE = "istiod-not-a-resource", istiod_not_a_resource, Error, IOP, [];
    INVALID_YAML = "invalid-yaml", invalid_yaml, Error, ANY, [Unjudged, LimitsPlan];
    UNCHECKED = "unchecked", unchecked, Warning, ANY, [Unjudged, LimitsPlan, PointsAtEdit];
    CONSOLE_OVERWRITE = "console-overwrite", console_overwrite, Error, ANY, [ConsoleEdit];
    PENDING_ROLLOUT = "pending-rollout", pending_rollout, Warning, IOP, [];
    LIVE_DRIFT = "live-drift", live_drift, Warning, IOP, [NeedsKeyFields, ConsoleEdit];
    OPERATOR_DRIFT = "operator-drift", operator_drift, Warning, IOP, [ConsoleEdit];
    STALE_SNAPSHOT = "stale-snapshot", stale_snapshot, Warning, ANY, [LimitsPlan];
    SECOND_WRITER = "second-writer", second_writer, Warning, ANY, [];
    REPLICAS_UNDER_AUTOSCALER = "replicas-under-autoscaler", replicas_under_autoscaler, Warning, ANY, [];
    SHADOWED_VALUE = "shadowed-value", shadowed_value, Warning, ANY, [];
    KNOWN_PITFALL = "known-pitfall", known_pitfall, Warning, ANY, [Upgrade];
    MISMATCHED_RELEASES = "mismatched-releases", mismatched_releases, Warning, CHART, [];
    DISABLED_COMPONENT = "disabled-component", disabled_component, Warning, IOP, [];
    UNKNOWN_FIELD = "unknown-field", unknown_field, Error, ANY, [Upgrade];
    OVERLAY_MISSES = "overlay-misses", overlay_misses, Error, IOP, [Upgrade];
    REJECTED_SETTING = "rejected-setting", rejected_setting, Error, ANY, [Upgrade, Deleted];
    IMPLICIT_REMOVAL = "implicit-removal", implicit_removal, Error, ANY, [];
    RECONCILE_PAUSED = "reconcile-paused", reconcile_paused, Error, IOP, [];
    NOT_SYNCED = "not-synced", not_synced, Error, ANY, [PointsAtEdit];
    MESH_REMOVED = "mesh-removed", mesh_removed, Warning, IOP, [Deleted];
    LOST_IN_MIGRATION = "lost-in-migration", lost_in_migration, Warning, IOP, [Deleted];
    NO_OPERATOR = "no-operator", no_operator, Error, IOP, [Upgrade];
    LOST_ON_UPGRADE = "lost-on-upgrade", lost_on_upgrade, Warning, ANY, [Upgrade];
    SHARED_WORKLOAD = "shared-workload", shared_workload, Warning, ANY, [];
    DUPLICATE_KEY = "duplicate-key", duplicate_key, Error, ANY, [];
    INVALID_COMMENT = "invalid-comment", invalid_comment, Warning, ANY, [];
}

impl Rule {
    /// The error names the nearest id.
    pub fn named(id: &str) -> Result<&'static Self, String> {
        RULES.iter().find(|rule| rule.id == id).ok_or_else(|| {
            let guess = nearest(id, RULES.iter().map(|rule| rule.id)).unwrap_or_default();
            format!("unknown rule `{id}`; did you mean `{guess}`?")
        })
    }

    pub fn has(&self, tag: Tag) -> bool {
        self.tags.contains(&tag)
    }

    pub fn summary(&self) -> String {
        self.page
            .split("\n\n")
            .nth(1)
            .unwrap_or_default()
            .replace('\n', " ")
    }
}
