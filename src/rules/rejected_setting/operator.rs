//! What the operator or istioctl refuses before anything reaches the API server.

use crate::finding::Finding;
use crate::istio::{Component, Mesh, WITH_CONTROLLER};
use crate::kube::template::is_truthy;
use crate::render::{Root, RootKind};
use crate::rules::InstallChange;
use crate::yaml::{Node, Value};

/// Binding a port below this takes root.
const FIRST_UNPRIVILEGED_PORT: i64 = 1024;

pub fn findings(root: &Root, iop: &InstallChange, mesh: &Mesh) -> Vec<Finding> {
    let Some(spec) = iop.document().get("spec") else {
        return Vec::new();
    };
    let is_old = WITH_CONTROLLER.contains(iop.version_of_names());
    let mut findings = Vec::from_iter(settings_on_base(spec, is_old));
    findings.extend(tolerations_twice(spec, is_old));
    // Only istioctl checks this. Before 1.24 the controller may be what reads the file.
    if is_old == Some(false) || root.kind == RootKind::Layers {
        for gateway in mesh
            .components
            .iter()
            .filter(|component| component.role.is_gateway())
        {
            findings.extend(privileged_ports(spec, gateway));
        }
    }
    findings
}

/// `OverlayK8sSettings` in `operator/pkg/translate/translate.go`.
fn settings_on_base(spec: &Node, is_old: Option<bool>) -> Option<Finding> {
    let (key, setting) = spec
        .entries_at("components.base.k8s")
        .find(|(key, setting)| &***key != "overlays" && is_truthy(setting))?;
    let finding = Finding::new(
        &setting.origin.at_label(),
        format!("`base` has no workload, so it takes no `k8s.{key}`"),
    )
    .help("move it to `pilot` and the gateways; under `base.k8s` only `overlays` is allowed");
    Some(match is_old {
        Some(true) => finding.label("the operator refuses the whole resource"),
        Some(false) => finding.label("istioctl ignores it").doubtful(),
        None => finding
            .label("refused up to 1.23, and ignored after")
            .doubtful(),
    })
}

/// Old code appends the one list to the other as a single item (`operator/pkg/translate/translate_value.go`).
fn tolerations_twice(spec: &Node, is_old: Option<bool>) -> Option<Finding> {
    let set = |path| {
        spec.at(path)
            .filter(|list| list.is_list() && is_truthy(list))
    };
    let values = set("values.pilot.tolerations")?;
    let k8s = set("components.pilot.k8s.tolerations")?;
    let finding = Finding::new(
        &values.origin,
        "up to 1.23, istiod's tolerations cannot be set in both `values` and `k8s`",
    )
    .label("the operator refuses the merged resource")
    .related(&k8s.origin, "beside this")
    .help("keep them in one of the two places");
    match is_old {
        Some(true) => Some(finding),
        Some(false) => None,
        None => Some(finding.doubtful()),
    }
}

/// `checkServicePorts` in `operator/pkg/apis/validation/validation.go` at 1.28.10.
fn privileged_ports(spec: &Node, gateway: &Component) -> Vec<Finding> {
    let switch = format!("values.{}.runAsRoot", gateway.role.values_path());
    let mut findings = Vec::new();
    if spec.at(&switch).is_some_and(is_truthy) {
        return findings;
    }
    for port in gateway.declared.items_at("k8s.service.ports") {
        let own = port.get("targetPort").filter(|target| is_truthy(target));
        if let Some(target) = own.or(port.get("port"))
            && let Value::Int(number) = target.value
            && number < FIRST_UNPRIVILEGED_PORT
        {
            let name = &gateway.name;
            let message =
                format!("the gateway {name} would listen on port {number}, which needs root");
            let help = format!(
                "give it a `targetPort` above 1024, such as {}, or set `spec.{switch}: true`",
                number.max(0) + 8000
            );
            findings.push(
                Finding::new(&target.origin, message)
                    .label("istioctl refuses the file")
                    .help(help)
                    .offending_value(target),
            );
        }
    }
    findings
}
