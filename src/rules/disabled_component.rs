use std::collections::HashMap;

use super::context::{InstallChange, RuleContext};
use crate::finding::{Finding, OffendingValue};
use crate::istio::{Component, Mesh, Reason, Role};
use crate::kube::template::is_truthy;
use crate::plan::Model;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let mut findings = edited_entries(iop);
        if findings.is_empty() {
            findings.extend(never_enabled(iop));
        }
        findings.extend(values(context, iop));
        findings
    })
}

fn never_enabled(iop: &InstallChange) -> Vec<Finding> {
    let mut findings = Vec::new();
    for gateway in iop
        .new
        .mesh
        .components
        .iter()
        .filter(|component| component.role.is_gateway() && !component.enabled)
    {
        let entry = &gateway.declared;
        if entry.get("enabled").is_none()
            && entry.get("k8s").is_some_and(is_truthy)
            && iop.plan.has_operator()
        {
            let at = entry.get("name").unwrap_or(entry);
            let finding = Finding::new(
                &at.origin,
                format!(
                    "the gateway {} has settings, but is not installed",
                    gateway.name
                ),
            );
            findings.push(
                finding
                    .label("off unless it says `enabled: true`")
                    .help("add `enabled: true`, or `enabled: false` if it is meant to be off"),
            );
        }
    }
    findings
}

/// One finding for each component, at its first value.
fn values(context: &RuleContext, iop: &InstallChange) -> Vec<Finding> {
    let (mesh, mut findings) = (&iop.new.mesh, indexmap::IndexMap::new());
    for unused in mesh.effects().unused() {
        let (Reason::ComponentOff(index), setting) = (&unused.reason, &unused.setting) else {
            continue;
        };
        let (component, key) = (&mesh.components[*index], &setting.origin.key);
        let is_meant = component.declared.get("enabled").is_some();
        let was_on = |parent: &Model| {
            parent
                .mesh
                .components
                .iter()
                .any(|old| old.enabled && old.role == component.role)
        };
        let is_due = if iop.parents.is_empty() {
            !is_meant
        } else {
            iop.edits(|model| model.node(key)) && !iop.parents.iter().any(was_on)
        };
        // An IstioOperator for gateways often repeats the control plane's `global` and `meshConfig`.
        let is_own = Mesh::value_keys(setting)
            .join(".")
            .starts_with(component.role.values_path());
        if is_due && is_own && context.is_wasted_in_operator(iop, setting) {
            let finding = Finding::new(
                &setting.origin,
                format!(
                    "{key} has no effect: the component {} is off",
                    component.name
                ),
            )
            .label("has no effect")
            .help("remove it, or set `enabled: true` on the component")
            .offending_value(setting);
            findings.entry(index).or_insert(finding);
        }
    }
    findings.into_values().collect()
}

fn edited_entries(iop: &InstallChange) -> Vec<Finding> {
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
