//! What an upgrade does to each setting of an IstioOperator.

use super::{ClusterContext, Live, Model, Plan};
use crate::istio::upgrade::{Loss, losses};
use crate::istio::{Effect, Field, Mesh, MeshVersion, Reason, on_version};
use crate::kube::WorkloadId;
use crate::policy::KeptOnUpgrade;
use crate::yaml::Node;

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

/// A change of version, with what it does to each setting.
pub struct Upgrade {
    pub from: MeshVersion,
    pub to: MeshVersion,
    /// Where an operator reads the new version too, only those that lose their effect.
    pub settings: Vec<(Node, UpgradeOutcome)>,
}

/// What an upgrade does to one setting.
#[derive(Clone)]
pub enum UpgradeOutcome {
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
    /// For a change that moves the version of a release's chart. A setting that the change adds has lost nothing.
    pub fn of_chart(old: &Model, new: &Model) -> Option<Self> {
        let (from, to) = (old.mesh.version(), new.mesh.version());
        if from == to || new.document.is_operator() {
            return None;
        }
        let unmoved = Mesh::of(&on_version(&new.document, from), None);
        let lost = losses(&new.document, &unmoved, &new.mesh).into_iter();
        let settings = lost
            .filter(|(setting, _)| old.node(&setting.origin.key).is_some())
            .map(|(setting, loss)| (setting, UpgradeOutcome::Lost(loss)));
        Some(Self {
            from,
            to,
            settings: settings.collect(),
        })
    }

    /// `plan` leads from `old` to `new`.
    pub fn settings(
        current: &ClusterContext,
        upgraded: &ClusterContext,
        old: &Model,
        new: &Model,
        plan: &Plan,
    ) -> Vec<(Node, UpgradeOutcome)> {
        match upgraded.kept_on_upgrade() {
            Some(_) if current.kept_on_upgrade().is_some() => Vec::new(),
            Some(kept_on_upgrade) => vendor_outcomes(old, plan, kept_on_upgrade),
            None => {
                let losses = losses(&old.document, &old.mesh, &new.mesh).into_iter();
                losses
                    .map(|(setting, loss)| (setting, UpgradeOutcome::Lost(loss)))
                    .collect()
            }
        }
    }
}

impl UpgradeOutcome {
    pub fn is_kept(&self) -> bool {
        matches!(self, Self::Kept | Self::KeptInWorkload { .. })
    }
}

fn vendor_outcomes(
    model: &Model,
    plan: &Plan,
    kept_on_upgrade: &KeptOnUpgrade,
) -> Vec<(Node, UpgradeOutcome)> {
    // The vendor's list speaks of single variables, ports and providers.
    let mut settings = Vec::new();
    for setting in model.mesh.settings() {
        if setting.items().iter().any(Node::is_map) {
            settings.extend(setting.items());
        } else if !setting.is_empty() {
            settings.push(setting);
        }
    }
    let mut outcomes = Vec::new();
    for setting in settings {
        let (path, effect) = (path_under_spec(setting), model.mesh.effects().of(setting));
        let of_component = path
            .strip_prefix("components.")
            .and_then(|rest| rest.split_once('.'));
        let is_off = matches!(effect, Some(Effect::None(why)) if matches!(why.reason, Reason::ComponentOff(_)));
        if is_off
            || NOT_SETTINGS.contains(&path.as_str())
            || of_component.is_some_and(|(_, key)| NOT_SETTINGS_OF_COMPONENTS.contains(&key))
        {
            continue;
        }
        let outcome = match effect
            .and_then(|effect| kept_in_workloads(&effect, model, plan, kept_on_upgrade))
        {
            Some(outcome) => outcome,
            None if kept_on_upgrade.kept_settings.contains(&path) => UpgradeOutcome::Kept,
            None if model.mesh.is_chart_default(setting) => continue,
            None => UpgradeOutcome::MayBeLost,
        };
        outcomes.push((setting.clone(), outcome));
    }
    outcomes
}

/// `None` unless the setting is meant for a field that the upgrade takes from the running workload.
fn kept_in_workloads(
    effect: &Effect,
    model: &Model,
    plan: &Plan,
    kept_on_upgrade: &KeptOnUpgrade,
) -> Option<UpgradeOutcome> {
    let is_kept = |workload: usize, field: Field| {
        let role = model.mesh.workloads[workload].role();
        role.and_then(|role| kept_on_upgrade.kept_fields.get(role.key()))
            .is_some_and(|kept| kept.contains(&field))
    };
    let targets = match effect {
        Effect::Feeds { leaves, .. } => leaves,
        // A setting that reaches no workload has nothing to lose.
        Effect::None(unused) if is_kept(unused.workload?, unused.field?) => {
            return Some(UpgradeOutcome::KeptInWorkload {
                is_confirmed: false,
            });
        }
        Effect::None(_) => return None,
    };
    let mut outcome = None;
    for target in targets
        .iter()
        .filter(|target| target.is_direct && is_kept(target.workload, target.field))
    {
        let workload = &plan.workloads[target.workload];
        let fields = workload
            .fields
            .iter()
            .filter(|field| field.field == target.field);
        let leaf = fields
            .flat_map(|field| &field.leaves)
            .find(|leaf| leaf.path == target.path);
        outcome = match leaf.map(|leaf| &leaf.live) {
            Some(Live::Other(_)) => {
                return Some(UpgradeOutcome::NotInWorkload(
                    workload.id.clone(),
                    target.field,
                ));
            }
            live => Some(UpgradeOutcome::KeptInWorkload {
                is_confirmed: matches!(live, Some(Live::Same)),
            }),
        };
    }
    outcome
}

fn path_under_spec(setting: &Node) -> String {
    let key = setting.origin.key.keys();
    key.get(1..).unwrap_or_default().join(".")
}
