//! Names and counts that the installer refuses, although their types are right
//! (`operator/pkg/validate/validate.go`; `operator/pkg/apis/validation/validation.go` at 1.28.10).

use crate::finding::{Finding, OffendingValue};
use crate::istio::{Mesh, MeshVersion, Versions, WITH_CONTROLLER};
use crate::kube::template::{has_stand_in, is_on, is_placeholder, is_truthy};
use crate::yaml::{Node, Value};

const ADDONS: [&str; 4] = ["grafana", "kiali", "prometheus", "tracing"];
/// Those that decode Kubernetes' own types by their protobuf names.
const WITH_PROTOBUF_VOLUMES: Versions = Versions::minors(14, 23);

struct Refusals {
    version: Option<MeshVersion>,
    findings: Vec<Finding>,
}

pub fn findings(spec: &Node, mesh: &Mesh, version: Option<MeshVersion>) -> Vec<Finding> {
    let mut refusals = Refusals {
        version,
        findings: Vec::new(),
    };
    refusals.tag(spec);
    for addon in ADDONS {
        let switch = spec
            .get("addonComponents")
            .and_then(|all| all.get(addon)?.get("enabled"));
        if let Some(switch) = switch.filter(|switch| switch.value == Value::Bool(true)) {
            refusals.add(
                switch,
                WITH_CONTROLLER,
                "turns on an addon that Istio no longer installs",
                "remove it, and install the addon by itself",
            );
        }
    }
    for gateway in ["components.ingressGateways", "components.egressGateways"]
        .iter()
        .flat_map(|list| spec.items_at(list))
    {
        if gateway.is_null() || (gateway.is_map() && !is_on(gateway, "name")) {
            refusals.add(
                gateway,
                WITH_CONTROLLER,
                "has no name, and gateways are merged with the profile's by name",
                "give it a `name`",
            );
            // Upstream's own example of this profile has such a gateway.
            if spec.str_at("profile") == Some("empty")
                && let Some(last) = refusals
                    .findings
                    .last_mut()
                    .filter(|last| last.at.key == gateway.origin.key)
            {
                last.is_doubtful = true;
            }
        }
    }
    for k8s in mesh
        .components
        .iter()
        .filter_map(|component| component.declared.get("k8s"))
    {
        refusals.k8s(k8s);
    }
    refusals.findings
}

impl Refusals {
    fn add(&mut self, setting: &Node, versions: Versions, fault: &str, help: &str) {
        let is_certain = versions.contains(self.version);
        if is_certain != Some(false) && !is_placeholder(setting) {
            let finding = Finding::about(setting, fault)
                .label(if is_certain.is_some() {
                    "the mesh cannot be installed"
                } else {
                    "some versions refuse it"
                })
                .help(help)
                .offending(OffendingValue::tree(setting));
            self.findings.push(
                finding.doubtful_if(
                    is_certain.is_none() || setting.as_str().is_some_and(has_stand_in),
                ),
            );
        }
    }

    fn tag(&mut self, spec: &Node) {
        let text = |key| {
            spec.get(key)
                .filter(|node| is_truthy(node))
                .and_then(|node| Some((node, node.as_str()?)))
        };
        if let Some((tag, _)) = text("tag").filter(|(_, tag)| {
            !tag.contains(|letter: char| letter.is_ascii_alphanumeric() || letter == '_')
        }) {
            self.add(
                tag,
                Versions::default(),
                "is no tag of an image",
                "write a version, such as 1.23.6",
            );
        }
    }

    fn k8s(&mut self, k8s: &Node) {
        if let Some(count) = k8s
            .get("replicaCount")
            .filter(|count| matches!(count.value, Value::Int(..0)))
        {
            self.add(
                count,
                Versions::default(),
                "is negative",
                "write a count of 1 or more",
            );
        }
        for variable in k8s.items_at("env") {
            if variable.is_null()
                || (variable.is_map()
                    && variable.entries().all(|(key, _)| key.starts_with("value")))
            {
                self.add(
                    variable,
                    Versions::default(),
                    "has no name",
                    "give it a `name`",
                );
            }
            // The operator's own type has this level, and copies it into the Deployment.
            let references = variable
                .entries_at("valueFrom")
                .filter_map(|(_, reference)| reference.get("localObjectReference"));
            for level in references {
                self.add(
                    level,
                    WITH_CONTROLLER,
                    "is no field in Kubernetes, so the reference has no name",
                    "add the variable with an overlay, where `name` stands beside `key`",
                );
            }
        }
        for volume in k8s.items_at("volumes").iter().filter(|volume| {
            volume
                .entries()
                .any(|(key, _)| !matches!(&**key, "name" | "volumeSource"))
        }) {
            self.add(
                volume,
                WITH_PROTOBUF_VOLUMES,
                "has a source, which the operator cannot decode",
                "add the volume with an overlay",
            );
        }
    }
}
