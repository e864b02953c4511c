//! What the parts of this rule share.

use crate::finding::wording::brief;
use crate::finding::{Finding, OffendingValue};
use crate::istio::{Field, Leaf, Workload};
use crate::kube::template::is_placeholder;
use crate::rules::InstallChange;
use crate::yaml::Node;

pub const REFUSED: &str = "the API server refuses the result";

/// Something in a workload's objects that the API server refuses.
pub struct Refusal {
    /// As in "it would have ...".
    pub what: String,
    pub help: String,
    pub field: Option<Field>,
    /// The values that cannot stand together.
    pub parts: Vec<Node>,
    pub is_doubtful: bool,
}

impl Refusal {
    pub fn new<'a>(
        what: impl Into<String>,
        help: impl Into<String>,
        field: Option<Field>,
        parts: impl IntoIterator<Item = &'a Node>,
    ) -> Self {
        Self {
            what: what.into(),
            help: help.into(),
            field,
            parts: parts.into_iter().cloned().collect(),
            is_doubtful: false,
        }
    }

    /// It points at the part that the change edits, else at the first that is declared.
    pub fn finding(self, iop: &InstallChange, workload: &Workload) -> Option<Finding> {
        if self.parts.iter().any(is_placeholder) {
            return None;
        }
        let parts = self.parts.iter();
        let mut declared: Vec<&Node> = parts.filter(|part| part.origin.is_declared()).collect();
        let key = declared.first()?.origin.key.clone();
        declared.sort_by_key(|part| !iop.edits(|model| model.node(&part.origin.key)));
        let mut at = declared.first()?.origin.clone();
        at.key = key;
        let mut finding = Finding::new(&at, format!("{} would have {}", workload.id, self.what))
            .label(REFUSED)
            .help(self.help);
        if let Some(other) = declared.get(1) {
            finding = finding.related(&other.origin, "beside this");
        }
        // Another spelling of the same values is the same finding.
        let meaning =
            |part| Node::from(Leaf::new(self.field.unwrap_or(Field::Service), part).canonical());
        let finding = finding
            .workload(&workload.id)
            .offending(OffendingValue::tree(&Node::list(
                self.parts.iter().map(meaning),
            )));
        Some(Finding {
            field: self.field,
            is_doubtful: self.is_doubtful,
            ..finding
        })
    }
}

/// A value, and where it comes from if the IstioOperator does not say it.
pub fn sourced(node: &Node) -> String {
    let source = if node.origin.is_declared() {
        ""
    } else {
        " by default"
    };
    format!("{}{source}", brief(node))
}
