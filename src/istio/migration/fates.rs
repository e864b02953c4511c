//! What becomes of each setting of an IstioOperator in a migration.

use foldhash::HashSet;
use serde::Serialize;

use super::carrier::Carrier;
use super::gateway::CARRIED;
use crate::istio::charts::ChartRelease;
use crate::istio::component::Role;
use crate::istio::effects::{Effect, Reason};
use crate::istio::mesh::Mesh;
use crate::istio::operator::chart_keys;
use crate::yaml::{KeyPath, Node};

/// Where a setting ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    Value,
    Patch,
    Manifest,
    Default,
    Injected,
    NoEffect,
    Lost,
}

/// The keys that say which releases there are.
const STRUCTURE: [&str; 6] = [
    "enabled",
    "installPackagePath",
    "name",
    "namespace",
    "profile",
    "revision",
];

/// The settings that these trees were made from.
fn sources<'a>(trees: impl Iterator<Item = &'a Node>) -> HashSet<&'a KeyPath> {
    let parts = trees
        .flat_map(Node::descendants)
        .filter(|part| !part.is_map() || part.is_empty());
    parts
        .filter(|part| part.origin.is_declared())
        .map(|part| &part.origin.key)
        .collect()
}

pub fn of(mesh: &Mesh, carriers: &[Carrier]) -> Vec<(Node, Fate, String)> {
    let releases = || carriers.iter().map(|carrier| &carrier.release);
    let written = [
        (
            sources(releases().flat_map(|release| &release.patches)),
            Fate::Patch,
            "no value gives the same object",
        ),
        (
            sources(releases().flat_map(|release| &release.manifests)),
            Fate::Manifest,
            "the chart renders no such object",
        ),
        (
            sources(releases().map(|release| &release.values)),
            Fate::Value,
            "it is in the values",
        ),
    ];
    let judge = |setting: &Node| -> (Fate, String) {
        let mut lost = carriers.iter().flat_map(|carrier| &carrier.lost);
        if let Some((_, reason)) = lost.find(|(own, _)| own.origin.key == setting.origin.key) {
            return (Fate::Lost, (*reason).into());
        }
        let is_among = |keys: &HashSet<&KeyPath>| {
            setting
                .descendants()
                .any(|part| keys.contains(&part.origin.key))
        };
        match (
            mesh.effects().of(setting),
            written.iter().find(|(keys, ..)| is_among(keys)),
        ) {
            (Some(Effect::None(unused)), _) if !matches!(unused.reason, Reason::Redundant) => {
                (Fate::NoEffect, "it does nothing today".into())
            }
            (_, Some((_, fate, reason))) => (*fate, (*reason).into()),
            _ => unwritten(mesh, setting),
        }
    };
    let judged = mesh
        .settings()
        .into_iter()
        .map(|setting| (setting, judge(setting)));
    judged
        .map(|(setting, (fate, reason))| (setting.clone(), fate, reason))
        .collect()
}

/// For a setting that stands in no file.
fn unwritten(mesh: &Mesh, setting: &Node) -> (Fate, String) {
    let (key, keys) = (&setting.origin.key, chart_keys(setting));
    let default = (Fate::Default, "the chart gives this anyway".into());
    let Some(Effect::Feeds { targets, leaves }) = mesh.effects().of(setting) else {
        return default;
    };
    if key.last_key() == Some("installPackagePath") {
        return (
            Fate::Lost,
            "the releases use the published charts. Compare those with your own".into(),
        );
    } else if key.last_key().is_some_and(|last| STRUCTURE.contains(&last)) {
        return (Fate::Value, "it decides which releases there are".into());
    } else if key.last_key() == Some("replicaCount")
        && leaves
            .iter()
            .all(|leaf| !mesh.workloads[leaf.workload].is_count_rendered)
    {
        return (Fate::NoEffect, "the autoscaler decides the count".into());
    }
    let feeds_gateway = targets.iter().any(|target| {
        target
            .chart
            .is_some_and(|index| mesh.charts[index].role.is_gateway())
    });
    let is_in_shape = leaves.iter().any(|leaf| leaf.field.is_compared_whole());
    let has_istiod = mesh.charts.iter().any(|chart| chart.role == Role::Pilot);
    let istiod = || ChartRelease::bare(Role::Pilot, mesh.release);
    match keys[..] {
        [] => default,
        _ if !feeds_gateway || is_in_shape || mesh.default_at(&keys) == Some(setting) => default,
        ["gateways", _, "runAsRoot"] => (
            Fate::Default,
            "the chart lets the gateway bind low ports without root".into(),
        ),
        ["gateways", _, own, ..] if CARRIED.contains(&own) || !leaves.is_empty() => default,
        [
            "global",
            "defaultPodDisruptionBudget" | "imagePullPolicy" | "priorityClassName" | "arch",
            ..,
        ] => default,
        _ if !istiod().takes(&keys) => {
            (Fate::Lost, "the chart `gateway` has nothing like it".into())
        }
        _ if has_istiod => default,
        _ => (
            Fate::Injected,
            format!(
                "istiod now injects the gateway's proxy. Set `{}` on the release of istiod",
                keys.join(".")
            ),
        ),
    }
}
