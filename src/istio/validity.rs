//! Leaves of one field that the API server refuses together
//! (`pkg/apis/core/validation/validation.go` and `pkg/apis/apps/validation/validation.go` in kubernetes/kubernetes).

use super::field::Field;
use super::leaves::{LeafPath, Leaves};
use crate::kube::WorkloadKind;
use crate::kube::quantity::thousandths;

/// Values that the API server refuses together.
pub struct InvalidCombination {
    pub kind: CombinationKind,
    pub leaves: Vec<LeafPath>,
}

/// What is wrong with them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CombinationKind {
    RequestAboveLimit,
    BothBoundsZero,
    /// A DaemonSet either surges or takes pods down.
    BothBoundsSet,
    BoundsWithoutRollingUpdate,
}

impl CombinationKind {
    pub fn describe(self) -> &'static str {
        match self {
            Self::RequestAboveLimit => "a request above its limit",
            Self::BothBoundsZero => "`maxSurge` and `maxUnavailable` both zero",
            Self::BothBoundsSet => "both `maxSurge` and `maxUnavailable` above zero",
            Self::BoundsWithoutRollingUpdate => "`rollingUpdate` beside another `type`",
        }
    }
}

/// `leaves` have the API server's defaults.
pub fn invalid_combinations(
    kind: WorkloadKind,
    field: Field,
    leaves: &Leaves,
) -> Vec<InvalidCombination> {
    match field {
        Field::Resources => requests_above_limits(leaves),
        Field::Strategy | Field::UpdateStrategy => rollout(kind, leaves).into_iter().collect(),
        _ => Vec::new(),
    }
}

fn requests_above_limits(leaves: &Leaves) -> Vec<InvalidCombination> {
    let amount = |path: &LeafPath| thousandths(&leaves.get(path)?.node.text()?);
    let mut invalid_combinations = Vec::new();
    for request in leaves.keys() {
        let [container, part, resource] = &request[..] else {
            continue;
        };
        let limit = vec![container.clone(), "limits".into(), resource.clone()];
        if &**part == "requests"
            && amount(request)
                .zip(amount(&limit))
                .is_some_and(|(request, limit)| request > limit)
        {
            invalid_combinations.push(InvalidCombination {
                kind: CombinationKind::RequestAboveLimit,
                leaves: vec![request.clone(), limit],
            });
        }
    }
    invalid_combinations
}

fn rollout(kind: WorkloadKind, leaves: &Leaves) -> Option<InvalidCombination> {
    let type_path: LeafPath = vec!["type".into()];
    let type_name = leaves.get(&type_path)?.node.as_str()?;
    if type_name != "RollingUpdate" {
        // A DaemonSet may keep its bounds beside `OnDelete`.
        let is_refused = matches!(type_name, "Recreate" | "OnDelete")
            && kind != WorkloadKind::DaemonSet
            && leaves.len() > 1;
        return is_refused.then(|| InvalidCombination {
            kind: CombinationKind::BoundsWithoutRollingUpdate,
            leaves: leaves.keys().cloned().collect(),
        });
    }
    let bounds: [LeafPath; 2] =
        ["maxSurge", "maxUnavailable"].map(|bound| vec!["rollingUpdate".into(), bound.into()]);
    let is_zero = |path: &LeafPath| {
        let text = leaves.get(path)?.node.text()?;
        Some(text.trim_end_matches('%').parse::<u64>().ok()? == 0)
    };
    let kind = match (is_zero(&bounds[0])?, is_zero(&bounds[1])?) {
        (true, true) => CombinationKind::BothBoundsZero,
        (false, false) if kind == WorkloadKind::DaemonSet => CombinationKind::BothBoundsSet,
        _ => return None,
    };
    Some(InvalidCombination {
        kind,
        leaves: bounds.into(),
    })
}
