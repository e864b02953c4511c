//! How large the IstioOperators of one root or one export may be. They are modelled together, so they must fit
//! in memory together.

use crate::istio::component::Role;
use crate::istio::facts::IstioRelease;
use crate::yaml::Node;

/// Within both limits, checking a change takes less than 1 GiB.
const MAX_WORKLOADS: usize = 5_000;
pub const MAX_VALUES: usize = 150_000;
/// A workload has its chart's values too, so it counts as this many.
const VALUES_PER_WORKLOAD: usize = 12;

/// The first IstioOperator that goes past a limit, with that limit.
pub fn first_past_limit<'a>(operators: &[&'a Node]) -> Option<(&'a Node, String)> {
    // Counting the workloads takes time, and nearly every root is within the limits by the bound alone.
    first_by_count(operators, most_workloads)?;
    first_by_count(operators, count_workloads)
}

fn first_by_count<'a>(
    operators: &[&'a Node],
    count: fn(&Node) -> usize,
) -> Option<(&'a Node, String)> {
    let (mut workloads, mut values) = (0, 0);
    for &operator in operators {
        values += operator.size();
        // One without workloads takes memory too. Counting those of a huge one would take too much.
        workloads += if values > MAX_VALUES {
            1
        } else {
            count(operator).max(1)
        };
        if workloads > MAX_WORKLOADS {
            return Some((operator, format!("{MAX_WORKLOADS} workloads")));
        } else if values + workloads * VALUES_PER_WORKLOAD > MAX_VALUES {
            return Some((operator, format!("{MAX_VALUES} values")));
        }
    }
    None
}

/// How many components are on, as for an unknown version. It renders nothing.
fn count_workloads(operator: &Node) -> usize {
    let release = IstioRelease::modelling(None);
    let declared = operator.get("spec").cloned().unwrap_or_default();
    let all = super::components::all(
        &declared,
        &super::profile::over_profile(&declared, release),
        release,
    );
    all.iter()
        .filter(|component| component.enabled && component.role.has_workload())
        .count()
}

/// A bound on [`count_workloads`] that costs next to nothing.
fn most_workloads(operator: &Node) -> usize {
    let lists = operator
        .entries_at("spec.components")
        .map(|(_, list)| list.items().len());
    Role::ALL.len() + lists.sum::<usize>()
}
