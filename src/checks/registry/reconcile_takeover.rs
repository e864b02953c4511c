use crate::checks::wording::listed;
use crate::checks::{Finding, Mode, Scene, Subject};
use crate::mesh::Field;
use crate::plan::{Protection, Switch};

pub fn check(scene: &Scene) -> Vec<Finding> {
    // An IstioOperator that is new to the repository probably exists in the cluster already.
    scene.each(|subject| {
        (scene.mode == Mode::Change || !subject.parents.is_empty()).then(|| finding(subject)).flatten()
    })
}

fn finding(subject: &Subject) -> Option<Finding> {
    let policy = subject.policy;
    let was_on = subject.parents.iter().any(|parent| policy.switch(&parent.document) == Switch::On);
    let annotation = policy
        .annotation_of(subject.document())
        .filter(|_| policy.switch(subject.document()) == Switch::On && !was_on)?;
    let at_risk = subject.plan.workloads.iter().filter(|workload| {
        let has_key_fields = Field::ALL
            .into_iter()
            .any(|field| policy.protection(&workload.id, field, subject.version) == Protection::Key);
        let is_shown = workload.is_in_snapshot && subject.staleness.is_none();
        has_key_fields && !workload.is_created && !is_shown
    });
    let names = Some(listed(at_risk.map(|workload| workload.id.to_string()), ", "))
        .filter(|names| !names.is_empty())?;
    let help = format!(
        "see what will be overwritten, and write the cluster's values into git first:\n    {} > live.yaml\n    \
         iop-lint plan --live live.yaml\n    iop-lint adopt --live live.yaml",
        subject.export_command()
    );
    let message = format!("the operator will overwrite any console edits to the key fields of {names}");
    Some(
        Finding::new(&annotation.origin, message)
            .label("turned on, and no fresh snapshot shows what it overwrites")
            .help(help),
    )
}
