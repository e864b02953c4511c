//! What an upgrade does to each setting of an IstioOperator.

use std::collections::{HashMap, HashSet};

use super::{Live, Model, Plan, Site};
use crate::istio::upgrade::{Loss, losses};
use crate::istio::{Field, MeshVersion, Role};
use crate::kube::WorkloadId;
use crate::policy::Handover;
use crate::yaml::{KeyPath, Node, Step};

/// What these say, the upgrade itself decides or carries over: the version, and which workloads there are.
const NOT_SETTINGS: [&str; 7] = [
    "profile",
    "tag",
    "revision",
    "namespace",
    "values.revision",
    "values.global.tag",
    "values.global.istioNamespace",
];
const NOT_SETTINGS_OF_COMPONENTS: [&str; 4] = ["name", "enabled", "namespace", "tag"];

pub struct Upgrade {
    pub from: MeshVersion,
    pub to: MeshVersion,
    /// Where an operator reads the new version too, only those that lose their effect.
    pub settings: Vec<(Node, Prospect)>,
}

#[derive(Clone)]
pub enum Prospect {
    /// The vendor documents that it is carried over.
    Kept,
    /// It is carried over from the running workload. A snapshot may confirm that this has git's value.
    KeptInWorkload {
        is_confirmed: bool,
    },
    /// It would be, but the workload has another value.
    NotInWorkload(WorkloadId, Field),
    /// It is kept only if it was enabled in the vendor's console, which git cannot show.
    MayBeLost,
    Lost(Loss),
}

impl Upgrade {
    /// `plan` leads from `old` to `new`.
    pub fn settings(
        current: &Site,
        upgraded: &Site,
        old: &Model,
        new: &Model,
        plan: &Plan,
    ) -> Vec<(Node, Prospect)> {
        match upgraded.handover() {
            Some(_) if current.handover().is_some() => Vec::new(),
            Some(handover) => handed_over(old, plan, handover),
            None => {
                let losses = losses(&old.document, &old.mesh, &new.mesh).into_iter();
                losses
                    .map(|(setting, loss)| (setting, Prospect::Lost(loss)))
                    .collect()
            }
        }
    }
}

impl Prospect {
    pub fn is_kept(&self) -> bool {
        matches!(self, Self::Kept | Self::KeptInWorkload { .. })
    }
}

fn handed_over(model: &Model, plan: &Plan, handover: &Handover) -> Vec<(Node, Prospect)> {
    let of_workloads = kept_in_workloads(model, plan, handover);
    let off = model
        .mesh
        .components
        .iter()
        .filter(|component| !component.enabled);
    let off: HashSet<&KeyPath> = off
        .map(|component| &component.declared.origin.key)
        .collect();
    let mut settings = Vec::new();
    if let Some(spec) = model.document.get("spec") {
        collect_settings(spec, &mut settings);
    }
    let mut prospects = Vec::new();
    for setting in settings {
        let (key, path) = (&setting.origin.key, path_under_spec(&setting.origin.key));
        let is_default = path
            .strip_prefix("values.")
            .and_then(|path| model.mesh.chart_default(path))
            == Some(setting);
        let of_component = path
            .strip_prefix("components.")
            .and_then(|rest| rest.split_once('.'));
        if NOT_SETTINGS.contains(&path.as_str())
            || of_component.is_some_and(|(_, key)| NOT_SETTINGS_OF_COMPONENTS.contains(&key))
            || key.ancestors().any(|key| off.contains(key))
        {
            continue;
        }
        let inner = setting.descendants().map(|node| &node.origin.key);
        let prospect = match inner
            .chain(key.ancestors())
            .find_map(|key| of_workloads.get(key))
        {
            Some(prospect) => prospect.clone(),
            None if handover.kept_settings.contains(&path) => Prospect::Kept,
            None if is_default => continue,
            None => Prospect::MayBeLost,
        };
        prospects.push((setting.clone(), prospect));
    }
    prospects
}

/// By the key of each setting of a field that the upgrade takes from the running workload.
fn kept_in_workloads(
    model: &Model,
    plan: &Plan,
    handover: &Handover,
) -> HashMap<KeyPath, Prospect> {
    let mut prospects = HashMap::new();
    for (workload, planned) in model.mesh.workloads.iter().zip(&plan.workloads) {
        let component = workload.component.as_ref();
        let Some(kept) =
            component.and_then(|component| handover.kept_fields.get(component.role.key()))
        else {
            continue;
        };
        // A setting that reaches no workload has nothing to lose.
        for setting in workload.settings(&model.document) {
            if kept.contains(&setting.field) {
                let unconfirmed = Prospect::KeptInWorkload {
                    is_confirmed: false,
                };
                prospects
                    .entry(setting.node.origin.key.clone())
                    .or_insert(unconfirmed);
            }
        }
        for field in planned
            .fields
            .iter()
            .filter(|field| kept.contains(&field.field))
        {
            for leaf in &field.leaves {
                let Some(origin) = leaf.after.as_ref().and_then(|after| after.declared_at()) else {
                    continue;
                };
                let prospect = match leaf.live {
                    Live::Other(_) => Prospect::NotInWorkload(workload.id.clone(), field.field),
                    Live::Same => Prospect::KeptInWorkload { is_confirmed: true },
                    Live::Unknown => Prospect::KeptInWorkload {
                        is_confirmed: false,
                    },
                };
                if prospects.get(&origin.key).is_none_or(Prospect::is_kept) {
                    prospects.insert(origin.key.clone(), prospect);
                }
            }
        }
    }
    prospects
}

/// Each single value, each list of them, and each item of any other list.
fn collect_settings<'a>(node: &'a Node, settings: &mut Vec<&'a Node>) {
    let path = path_under_spec(&node.origin.key);
    let lists_gateways = Role::ALL
        .iter()
        .any(|role| path.strip_prefix("components.") == Some(role.key()));
    if node.is_map() || lists_gateways {
        node.children()
            .for_each(|child| collect_settings(child, settings));
    } else if path.ends_with(".k8s.overlays") {
        settings.extend(
            node.items()
                .iter()
                .flat_map(|overlay| overlay.items_at("patches")),
        );
    } else if node.items().iter().any(Node::is_map) {
        settings.extend(node.items());
    } else if !node.is_empty() {
        settings.push(node);
    }
}

fn path_under_spec(key: &KeyPath) -> String {
    let mut keys = Vec::new();
    for step in key.steps().into_iter().skip(1) {
        if let Step::Key(key) = step {
            keys.push(&**key);
        }
    }
    keys.join(".")
}
