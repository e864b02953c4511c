//! The places in an IstioOperator that are meant to set a workload's fields, whether or not they get there.

use super::component::Role;
use super::field::Field;
use super::workload::Workload;
use super::{Mesh, spelling};
use crate::kube::WorkloadKind;
use crate::yaml::{KeyPath, Node};

pub struct Setting<'a> {
    pub field: Field,
    /// May be null, which takes a default away.
    pub node: &'a Node,
    /// Its path under `values` or `unvalidatedValues`; `None` for a key of `k8s`.
    pub values_path: Option<String>,
}

impl Setting<'_> {
    /// The leaf of its field that a single value sets; empty for a setting that stands for the whole field.
    pub fn leaf(&self) -> &'static [&'static str] {
        match self
            .values_path
            .as_deref()
            .and_then(|path| path.rsplit('.').next())
        {
            Some("rollingMaxSurge") => &["rollingUpdate", "maxSurge"],
            Some("rollingMaxUnavailable") => &["rollingUpdate", "maxUnavailable"],
            Some("autoscaleMin") => &["minReplicas"],
            Some("autoscaleMax") => &["maxReplicas"],
            Some("traceSampling") => &["PILOT_TRACE_SAMPLING"],
            _ => &[],
        }
    }

    /// What the charts have in its place when nothing is said.
    pub fn chart_default(&self, mesh: &Mesh) -> Option<&'static Node> {
        mesh.chart_default(self.values_path.as_ref()?)
    }
}

const GLOBAL: [(&str, Field); 4] = [
    ("defaultNodeSelector", Field::Affinity),
    ("arch", Field::Affinity),
    ("defaultTolerations", Field::Tolerations),
    ("defaultResources", Field::Resources),
];

fn own_values(role: Role) -> [(&'static str, Field); 14] {
    let rollout = if role.kind() == WorkloadKind::DaemonSet {
        Field::UpdateStrategy
    } else {
        Field::Strategy
    };
    [
        ("replicaCount", Field::Replicas),
        ("rollingMaxSurge", rollout),
        ("rollingMaxUnavailable", rollout),
        ("updateStrategy", rollout),
        (
            "nodeSelector",
            if role.is_gateway() {
                Field::Affinity
            } else {
                Field::NodeSelector
            },
        ),
        ("affinity", Field::Affinity),
        ("podAntiAffinityLabelSelector", Field::Affinity),
        ("podAntiAffinityTermLabelSelector", Field::Affinity),
        ("tolerations", Field::Tolerations),
        ("resources", Field::Resources),
        ("env", Field::Env),
        ("traceSampling", Field::Env),
        ("autoscaleMin", Field::Autoscaling),
        ("autoscaleMax", Field::Autoscaling),
    ]
}

impl Workload {
    /// The settings of `operator` that address this workload, apart from overlays.
    pub fn settings<'a>(&'a self, operator: &'a Node) -> Vec<Setting<'a>> {
        let (Some(component), false) = (&self.component, self.assumed) else {
            return Vec::new();
        };
        let k8s = Field::ALL.into_iter().filter_map(|field| {
            let node = spelling::field(component.declared.get("k8s")?, field.k8s_key()?)?;
            Some(Setting {
                field,
                node,
                values_path: None,
            })
        });
        let mut settings: Vec<Setting> = k8s.collect();
        let own = own_values(component.role);
        for values in values_blocks(operator) {
            for (parent, keys) in [
                (component.role.values_path(), &own[..]),
                ("global", &GLOBAL[..]),
            ] {
                settings.extend(keys.iter().filter_map(|&(key, field)| {
                    let node = values.at(parent)?.entry(key)?;
                    Some(Setting {
                        field,
                        node,
                        values_path: Some(format!("{parent}.{key}")),
                    })
                }));
            }
        }
        settings
    }

    /// The keys of `operator` that bear on this field in particular, the most direct first.
    pub fn influences(&self, operator: &Node, field: Field) -> Vec<KeyPath> {
        let patches = self
            .patches
            .iter()
            .filter(|(reached, _)| *reached == field)
            .map(|(_, origin)| origin);
        let settings = self.settings(operator);
        let direct = settings
            .iter()
            .filter(|setting| setting.field == field)
            .map(|setting| &setting.node.origin);
        let switches: &[&str] = match field {
            Field::Replicas | Field::Autoscaling => &["autoscaleEnabled"],
            Field::Env => &["runAsRoot", "injectionTemplate"],
            _ => &[],
        };
        let own = self.component.iter().flat_map(|component| {
            values_blocks(operator).filter_map(|values| values.at(component.role.values_path()))
        });
        let switches = own.flat_map(|own| switches.iter().filter_map(|key| own.entry(key)));
        let indirect = switches.map(|node| &node.origin);
        patches
            .chain(direct)
            .chain(indirect)
            .map(|origin| origin.key.clone())
            .collect()
    }
}

fn values_blocks(operator: &Node) -> impl Iterator<Item = &Node> {
    ["values", "unvalidatedValues"]
        .into_iter()
        .filter_map(|key| spelling::field(operator.get("spec")?, key))
}
