//! A mesh config that fails Istio's validation.

use crate::finding::{Finding, OffendingValue};
use crate::istio::{Mesh, Role, mesh_config};
use crate::kube::template::has_stand_in;
use crate::rules::InstallChange;

pub fn findings(install: &InstallChange, mesh: &Mesh) -> Vec<Finding> {
    let document = install.document();
    // The installer checks each of an IstioOperator's two by itself.
    let (configs, consequence) = match mesh.charts.first() {
        _ if document.is_operator() => (
            [
                document.at("spec.meshConfig"),
                document.at("spec.values.meshConfig"),
            ],
            "Istio refuses the whole resource",
        ),
        Some(chart) if chart.role == Role::Pilot => (
            [chart.get("meshConfig"), None],
            "istiod then discards the whole mesh config",
        ),
        _ => return Vec::new(),
    };
    let mut findings = Vec::new();
    for fault in configs
        .into_iter()
        .flatten()
        .flat_map(|config| mesh_config::faults(config, mesh.version()))
    {
        let at = &fault.setting.origin;
        let finding = Finding::new(at, format!("{} fails Istio's validation", at.key))
            .label(consequence)
            .help(format!("it must {}", fault.must))
            .offending(OffendingValue::tree(fault.setting));
        let is_unsure = fault.depends_on_version && install.version_of_names().is_none();
        findings.push(
            finding.doubtful_if(is_unsure || fault.setting.as_str().is_some_and(has_stand_in)),
        );
    }
    findings
}
