//! What git's history says of one IstioOperator's fields.

use std::collections::{BTreeMap, HashMap};
use std::time::SystemTime;

use crate::istio::{Field, Leaf, LeafPath};
use crate::kube::WorkloadId;

/// The edits that a walk back through the history has met.
#[derive(Default)]
pub struct PastEdits {
    fields: HashMap<(WorkloadId, Field), FieldEdits>,
    /// If the clone ends before the walk did, the time of the oldest commit that it has.
    pub cut_off: Option<SystemTime>,
}

/// The past edits of one field.
#[derive(Default)]
pub struct FieldEdits {
    /// When each was committed, newest first.
    pub times: Vec<SystemTime>,
    /// The values that they replaced.
    pub former: BTreeMap<LeafPath, Vec<Option<Leaf>>>,
}

impl PastEdits {
    pub fn of(&self, workload: &WorkloadId, field: Field) -> Option<&FieldEdits> {
        self.fields.get(&(workload.clone(), field))
    }

    pub fn entry(&mut self, workload: &WorkloadId, field: Field) -> &mut FieldEdits {
        self.fields.entry((workload.clone(), field)).or_default()
    }

    /// Whether the field was edited after `time`, or may have been in commits that the clone lacks.
    pub fn may_be_newer(&self, workload: &WorkloadId, field: Field, time: SystemTime) -> bool {
        let times = self
            .of(workload, field)
            .into_iter()
            .flat_map(|edits| &edits.times);
        times.chain(&self.cut_off).any(|&edited| edited > time)
    }

    pub fn former_values(
        &self,
        workload: &WorkloadId,
        field: Field,
        path: &LeafPath,
    ) -> &[Option<Leaf>] {
        self.of(workload, field)
            .and_then(|edits| edits.former.get(path))
            .map_or(&[], Vec::as_slice)
    }
}
