use std::collections::HashMap;

use super::context::{InstallChange, RuleContext};
use crate::finding::{Finding, OffendingValue};
use crate::istio::{Component, Role};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(findings)
}

fn findings(iop: &InstallChange) -> Vec<Finding> {
    if iop.parents.is_empty() {
        return Vec::new();
    }
    let mut before: HashMap<(Role, &str), Vec<&Component>> = HashMap::new();
    let parents = iop.parents.iter();
    for old in parents.flat_map(|parent| &parent.mesh.components) {
        before.entry((old.role, &old.name)).or_default().push(old);
    }
    let mut findings = Vec::new();
    let components = iop.new.mesh.components.iter();
    for component in components.filter(|component| !component.enabled) {
        let Some(k8s) = component.declared.get("k8s") else {
            continue;
        };
        let olds = before
            .get(&(component.role, &component.name))
            .map_or(&[][..], Vec::as_slice);
        // Whoever adds an entry that says `enabled: false` knows that it is off.
        let is_added_as_off = component.declared.get("enabled").is_some()
            && olds.iter().all(|old| old.declared.is_null());
        if is_added_as_off
            || olds
                .iter()
                .any(|old| old.enabled || old.declared.get("k8s") == Some(k8s))
        {
            continue;
        }
        let name = &component.name;
        let message = format!("this edit changes nothing: the component {name} is off");
        let finding = Finding::new(&k8s.origin, message)
            .help("set `enabled: true` on the component, or edit the one that runs")
            .offending(OffendingValue::tree(k8s));
        findings.push(match component.declared.get("enabled") {
            Some(switch) => finding.label("edited").related(&switch.origin, "off here"),
            None => finding.label("edited, but off unless it says `enabled: true`"),
        });
    }
    findings
}
