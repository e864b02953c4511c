//! What a rule returns: what will happen, where, and how to get what was meant.

use serde::Serialize;

use crate::mesh::{Field, WorkloadId};
use crate::plan::FieldPlan;
use crate::yaml::{Node, Origin, Span, Splice};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warning,
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Default)]
pub struct Finding {
    /// Its span, and its key in the IstioOperator.
    pub at: Origin,
    pub message: String,
    /// A few words under the span.
    pub label: String,
    pub help: String,
    /// The competing line, if there is one.
    pub related: Option<(Span, String)>,
    /// Lowers an error to a warning, where it rests on something that we cannot be sure of.
    pub is_doubtful: bool,
    /// Reported in a change even if the old side has it too.
    pub repeats: bool,
    /// The index of its IstioOperator in the scene.
    pub subject: Option<usize>,
    pub workload: Option<WorkloadId>,
    pub field: Option<Field>,
    pub before: Option<Node>,
    pub after: Option<Node>,
    pub live: Option<Node>,
    /// The value at fault. With the rule and the place, it tells whether two findings are the same.
    pub offending: String,
    pub fix: Option<Fix>,
}

#[derive(Clone)]
pub struct Fix {
    pub splice: Splice,
    /// What was done, for the user.
    pub note: String,
}

impl Finding {
    pub fn new(at: &Origin, message: impl Into<String>) -> Self {
        Self { at: at.clone(), message: message.into(), ..Self::default() }
    }

    pub fn label(self, label: impl Into<String>) -> Self {
        Self { label: label.into(), ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub fn related(self, origin: &Origin, label: impl Into<String>) -> Self {
        Self { related: origin.focus().map(|span| (span, label.into())), ..self }
    }

    pub fn offending(self, value: impl ToString) -> Self {
        Self { offending: value.to_string(), ..self }
    }

    pub fn doubtful(self, is_doubtful: bool) -> Self {
        Self { is_doubtful, ..self }
    }

    pub fn repeated(self) -> Self {
        Self { repeats: true, ..self }
    }

    pub fn workload(self, workload: &WorkloadId) -> Self {
        Self { workload: Some(workload.clone()), ..self }
    }

    pub fn field(self, workload: &WorkloadId, field: Field) -> Self {
        Self { field: Some(field), ..self.workload(workload) }
    }

    /// About a field of the plan, with its three values.
    pub fn planned(self, workload: &WorkloadId, plan: &FieldPlan) -> Self {
        Self {
            before: plan.before.clone(),
            after: plan.after.clone(),
            live: plan.live.clone(),
            ..self.field(workload, plan.field)
        }
    }

    pub fn fix(self, splice: Option<Splice>, note: impl Into<String>) -> Self {
        Self { fix: splice.map(|splice| Fix { splice, note: note.into() }), ..self }
    }

    pub fn key(&self) -> Option<String> {
        (!self.at.key.is_empty()).then(|| self.at.key.to_string())
    }
}
