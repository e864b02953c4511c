use std::collections::HashMap;

use crate::rules::{Finding, RuleContext};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let (mut owners, mut findings) = (HashMap::new(), Vec::new());
    // The values that are not known here may give each a name of its own.
    for (index, iop) in context
        .installs
        .iter()
        .enumerate()
        .filter(|(_, one)| !one.document().is_partial())
    {
        for workload in &iop.new.mesh.workloads {
            let (first_index, first) = *owners.entry(workload.id.place()).or_insert((index, iop));
            if first_index != index {
                let other = first
                    .document()
                    .identity()
                    .unwrap_or_else(|| "another IstioOperator".into());
                let id = &workload.id;
                let message =
                    format!("{id} also belongs to {other}, so each undoes the other's settings");
                let help = if iop.document().is_operator() {
                    "turn the component off in one of them; `profile: empty` starts with none on"
                } else {
                    "give each its own `name`, or for istiod its own `revision`"
                };
                let finding = Finding::new(iop.heading(), message)
                    .label("the second owner")
                    .related(first.heading(), "the first owner")
                    .help(help);
                findings.push(Finding {
                    iop: Some(index),
                    ..finding.workload(&workload.id)
                });
            }
        }
    }
    findings
}
