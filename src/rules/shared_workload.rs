use std::collections::HashMap;

use crate::kube::equality::canonical;
use crate::rules::{Finding, InstallChange, RuleContext};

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
    findings.extend(context.each(shared_selectors));
    findings
}

/// Across installs this is how a gateway gets a canary, so only those of one IstioOperator count.
fn shared_selectors(iop: &InstallChange) -> Vec<Finding> {
    let (mut firsts, mut findings) = (HashMap::new(), Vec::new());
    for gateway in iop
        .new
        .mesh
        .workloads
        .iter()
        .filter(|workload| !workload.labels.is_empty() && iop.plan.has_operator())
    {
        let first = *firsts
            .entry((&gateway.id.namespace, canonical(&gateway.labels)))
            .or_insert(gateway);
        let declared = [gateway, first]
            .into_iter()
            .find_map(|one| one.component.as_ref()?.declared.get("name"));
        if let Some(name) = declared.filter(|_| first.id != gateway.id) {
            let finding = Finding::new(&name.origin, format!("{} and {} have the same selector, so each Service sends traffic to both", first.id, gateway.id))
                .label("a gateway's name is no part of its selector")
                .help(format!("give each its own `label`, such as `{{istio: {}}}`. A running Deployment must be deleted for that", name.text().unwrap_or_default()));
            findings.push(finding.workload(&gateway.id));
        }
    }
    findings
}
