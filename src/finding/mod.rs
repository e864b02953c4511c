//! What a rule returns: what will happen, where, and how to get what was meant.

pub mod comments;
mod identity;
mod kubectl;
mod remedy;
mod strategic_patch;
pub mod wording;

use std::fmt::Display;

use serde::Serialize;

use crate::istio::Field;
use crate::kube::WorkloadId;
use crate::plan::{FieldPlan, LeafPlan};
use crate::yaml::{Node, Origin, Span, Splice};

pub use identity::{Identity, OffendingValue};
pub use kubectl::ManualStep;
pub use remedy::{Fix, Remedy, ShellCommand, quote};

/// The level of a finding.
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

/// One problem, with its line and its remedies.
#[derive(Clone, Default)]
pub struct Finding {
    /// Its span, and its key in the IstioOperator.
    pub at: Origin,
    pub message: String,
    /// A few words under the span.
    pub label: String,
    pub remedies: Vec<Remedy>,
    /// The competing line, if there is one.
    pub related: Option<(Span, String)>,
    /// Lowers an error to a warning, where it rests on something that we cannot be sure of.
    pub is_doubtful: bool,
    /// Raises a warning to an error.
    pub is_grave: bool,
    /// Reported in a change even if the old side has it too.
    pub always_report: bool,
    /// Another policy would not give it, or not at this level.
    pub rests_on_policy: bool,
    /// The index of its IstioOperator among those of the root.
    pub iop: Option<usize>,
    pub workload: Option<WorkloadId>,
    pub field: Option<Field>,
    pub before: Option<Node>,
    pub after: Option<Node>,
    pub live: Option<Node>,
    pub offending: OffendingValue,
}

impl Finding {
    pub fn new(at: &Origin, message: impl Into<String>) -> Self {
        Self {
            at: at.clone(),
            message: message.into(),
            ..Self::default()
        }
    }

    /// With a message that starts with the setting's key.
    pub fn about(setting: &Node, predicate: impl Display) -> Self {
        let at = &setting.origin;
        Self::new(at, format!("{} {predicate}", at.key))
    }

    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = label.into();
        self
    }

    /// Adds a remedy that is only advice.
    pub fn help(self, advice: impl Into<String>) -> Self {
        self.run(advice, [])
    }

    /// Adds a remedy that these commands carry out.
    pub fn run(
        mut self,
        advice: impl Into<String>,
        commands: impl Into<Vec<ShellCommand>>,
    ) -> Self {
        self.remedies.push(Remedy {
            advice: advice.into(),
            commands: commands.into(),
            context: None,
            fix: None,
        });
        self
    }

    /// Adds a remedy that changes the workload itself.
    pub fn set_by_hand(self, advice: &str, manual_step: ManualStep) -> Self {
        let finding = match manual_step.command {
            Some(command) => self.run(format!("{advice}:"), [command]),
            None => self.help(advice),
        };
        match manual_step.caveat {
            Some(caveat) => finding.help(format!("({caveat})")),
            None => finding,
        }
    }

    pub fn doubtful(self) -> Self {
        self.doubtful_if(true)
    }

    pub fn doubtful_if(mut self, is_doubtful: bool) -> Self {
        self.is_doubtful |= is_doubtful;
        self
    }

    pub fn grave(self) -> Self {
        self.grave_if(true)
    }

    pub fn grave_if(mut self, is_grave: bool) -> Self {
        self.is_grave |= is_grave;
        self
    }

    /// Lets `--fix` carry out the last remedy, if its text can be edited.
    pub fn fix(mut self, splice: Option<Splice>, note: impl Into<String>) -> Self {
        if let (Some(remedy), Some(splice)) = (self.remedies.last_mut(), splice) {
            remedy.fix = Some(Fix {
                splice,
                note: note.into(),
            });
        }
        self
    }

    pub fn related(mut self, origin: &Origin, label: impl Into<String>) -> Self {
        self.related = origin.focus().map(|span| (span, label.into()));
        self
    }

    pub fn offending(self, offending: OffendingValue) -> Self {
        Self { offending, ..self }
    }

    pub fn offending_value(self, value: &Node) -> Self {
        self.offending(OffendingValue::value(value))
    }

    pub fn rests_on_policy(mut self, rests_on_policy: bool) -> Self {
        self.rests_on_policy = rests_on_policy;
        self
    }

    pub fn always_reported(mut self) -> Self {
        self.always_report = true;
        self
    }

    pub fn workload(mut self, workload: &WorkloadId) -> Self {
        self.workload = Some(workload.clone());
        self
    }

    pub fn field(mut self, workload: &WorkloadId, field: Field) -> Self {
        self.field = Some(field);
        self.workload(workload)
    }

    /// About these leaves of a field in the plan. The first of them gives the certainty.
    pub fn planned(self, workload: &WorkloadId, plan: &FieldPlan, leaves: &[&LeafPlan]) -> Self {
        Self {
            before: plan.before.clone(),
            after: plan.after.clone(),
            live: plan.live.clone(),
            offending: OffendingValue::leaves(leaves),
            is_doubtful: leaves.first().is_some_and(|leaf| leaf.is_doubtful()),
            ..self.field(workload, plan.field)
        }
    }

    /// Points at a line that a program made the value from. The key, and so the identity, stays.
    pub fn move_to(&mut self, line: Span) {
        let key = self.at.key.clone();
        self.at = Origin::rendered(line);
        self.at.key = key;
    }

    pub fn key(&self) -> Option<String> {
        (!self.at.key.is_empty()).then(|| self.at.key.to_string())
    }

    pub fn aim_commands_at(&mut self, context: Option<&str>) {
        for remedy in &mut self.remedies {
            remedy.context = context.map(Into::into);
        }
    }

    /// The command that gives the workload git's value, if there is a safe one.
    pub fn command(&self) -> Option<String> {
        self.remedies.iter().find_map(|remedy| {
            let mut commands = remedy.commands.iter();
            let command = commands.find(|command| command.changes_a_workload())?;
            Some(command.line(remedy.context.as_deref()))
        })
    }

    /// The remedies as text.
    pub fn help_text(&self) -> String {
        self.remedies
            .iter()
            .map(Remedy::to_string)
            .collect::<Vec<_>>()
            .join("\n")
    }
}
