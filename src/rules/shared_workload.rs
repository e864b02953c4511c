use std::collections::HashMap;

use crate::rules::{Finding, RuleContext};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let (mut owners, mut findings) = (HashMap::new(), Vec::new());
    for (index, iop) in context.installs.iter().enumerate() {
        for workload in &iop.new.mesh.workloads {
            let (first_index, first) = *owners.entry(workload.id.place()).or_insert((index, iop));
            if first_index != index {
                let other = first
                    .name()
                    .unwrap_or_else(|| "another IstioOperator".into());
                let id = &workload.id;
                let message =
                    format!("{id} also belongs to {other}, so each undoes the other's settings");
                let finding = Finding::new(iop.heading(), message).label("the second owner").related(first.heading(), "the first owner").help("turn the component off in one of them; `profile: empty` starts with none on");
                findings.push(Finding {
                    iop: Some(index),
                    ..finding.workload(&workload.id)
                });
            }
        }
    }
    findings
}
