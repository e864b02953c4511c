use std::collections::HashMap;

use crate::checks::{Finding, Scene, Subject};
use crate::mesh::{Component, Role};

pub fn check(scene: &Scene) -> Vec<Finding> {
    scene.each(findings)
}

fn findings(subject: &Subject) -> Vec<Finding> {
    let parents: Vec<HashMap<(Role, &str), &Component>> = (subject.parents.iter())
        .map(|parent| parent.mesh.components.iter().map(|old| ((old.role, old.name.as_str()), old)).collect())
        .collect();
    let report = |component: &Component| {
        let k8s = component.declared.get("k8s").filter(|_| !component.enabled && !parents.is_empty())?;
        let olds = parents.iter().filter_map(|parent| parent.get(&(component.role, &component.name)));
        if olds.into_iter().any(|old| old.enabled || old.declared.get("k8s") == Some(k8s)) {
            return None;
        }
        let finding = Finding::new(
            &k8s.origin,
            format!("this edit changes nothing: the component {} is off", component.name),
        )
        .help("set `enabled: true` on the component, or edit the one that runs")
        .offending(k8s.to_json());
        Some(match component.declared.get("enabled") {
            Some(switch) => finding.label("edited").related(&switch.origin, "off here"),
            None => finding.label("edited, but off unless it says `enabled: true`"),
        })
    };
    subject.new.mesh.components.iter().filter_map(report).collect()
}
