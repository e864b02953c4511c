//! The part of a plan that says what an upgrade does to each setting.

use serde::Serialize;

use crate::files::Places;
use crate::finding::wording::counted;
use crate::output::setting::SettingPlace;
use crate::plan::{Upgrade, UpgradeOutcome};

/// The rows of an upgrade's plan.
#[derive(Serialize)]
pub struct UpgradePlan {
    pub(super) from: String,
    pub(super) to: String,
    pub(super) settings: Vec<SettingRow>,
}

#[derive(Serialize)]
pub(super) struct SettingRow {
    #[serde(flatten)]
    pub place: SettingPlace,
    /// `kept`, `may-be-lost` or `lost`.
    pub fate: &'static str,
    #[serde(skip)]
    pub verdict: &'static str,
}

impl UpgradePlan {
    pub fn of(places: &Places, upgrade: Upgrade) -> Self {
        let mut settings = Vec::new();
        for (setting, outcome) in &upgrade.settings {
            let (fate, verdict) = match outcome {
                UpgradeOutcome::Kept => ("kept", "kept"),
                UpgradeOutcome::KeptInWorkload { is_confirmed: true } => {
                    ("kept", "kept: the workload has it")
                }
                UpgradeOutcome::KeptInWorkload {
                    is_confirmed: false,
                } => ("kept", "kept if the workload has it"),
                UpgradeOutcome::NotInWorkload(..) => ("lost", "lost: the workload lacks it"),
                UpgradeOutcome::MayBeLost => ("may-be-lost", "may be lost"),
                UpgradeOutcome::Lost(_) => ("lost", "loses its effect"),
            };
            settings.push(SettingRow {
                place: SettingPlace::new(places, &setting.origin.key, &setting.origin),
                fate,
                verdict,
            });
        }
        settings.sort_by_key(|row| (row.place.path.clone(), row.place.line));
        Self {
            from: upgrade.from.to_string(),
            to: upgrade.to.to_string(),
            settings,
        }
    }
}

impl SettingRow {
    pub fn is_kept(&self) -> bool {
        self.fate == "kept"
    }

    pub fn location(&self) -> String {
        self.place.location().unwrap_or_default()
    }
}

pub(super) fn totals<'a>(upgrades: impl Iterator<Item = &'a UpgradePlan>) -> Option<String> {
    let (kept, at_risk): (Vec<_>, Vec<_>) = upgrades
        .flat_map(|upgrade| &upgrade.settings)
        .partition(|row| row.is_kept());
    let at_risk_text = format!("{} at risk", counted(at_risk.len(), "setting"));
    match (at_risk.len(), kept.len()) {
        (0, 0) => None,
        (_, 0) => Some(at_risk_text),
        (_, kept) => Some(format!("{at_risk_text}, {kept} kept")),
    }
}
