use crate::checks::wording::meanings;
use crate::checks::{Finding, Mode, Scene, Subject};
use crate::plan::{FieldPlan, Outcome, Switch, WorkloadPlan};

pub fn check(scene: &Scene) -> Vec<Finding> {
    scene.each(|subject| {
        let is_due = scene.mode == Mode::Audit || subject.parents.is_empty();
        let is_open = subject.policy.switch(subject.document()) != Switch::Off;
        let fields = subject
            .plan
            .fields()
            .filter(move |(_, field)| is_due && is_open && field.outcome == Outcome::Unenforced);
        fields.filter_map(move |(workload, field)| finding(subject, workload, field))
    })
}

fn finding(subject: &Subject, workload: &WorkloadPlan, plan: &FieldPlan) -> Option<Finding> {
    let leaves = plan.leaves_that(Outcome::Unenforced);
    let message = format!("{} need not have the {} that git declares", workload.id, plan.field);
    let help = format!(
        "let this resource own every key field, which overwrites console edits (check with --live):\n    {}\n\
         or record that the console owns them:\n    {}",
        subject.annotation(true),
        subject.annotation(false),
    );
    let finding =
        Finding::new(&leaves.first()?.at, message).label("used only when the workload is created").help(help);
    Some(finding.planned(&workload.id, plan).offending(meanings(&leaves)))
}
