//! Which edits to an ordinary manifest concern an install.

use std::collections::BTreeMap;

use crate::istio::{Field, Workload};
use crate::kube::WorkloadId;
use crate::policy::Policy;
use crate::yaml::Node;

/// Whether a workload is new, or gets other values in the fields that a second writer can contest.
pub fn resizes(old: &[Node], new: &[Node]) -> bool {
    let before = contested_fields(old);
    contested_fields(new)
        .iter()
        .any(|(id, fields)| before.get(id) != Some(fields))
}

fn contested_fields(objects: &[Node]) -> BTreeMap<WorkloadId, Vec<Option<Node>>> {
    let mut all = BTreeMap::new();
    for workload in objects
        .iter()
        .filter_map(|object| Workload::read(object, None, None))
    {
        let contested = Field::ALL
            .into_iter()
            .filter(|&field| field.is_compared_whole() || Policy::is_ever_key(field));
        all.insert(
            workload.id.clone(),
            contested.map(|field| workload.shown(field)).collect(),
        );
    }
    all
}
