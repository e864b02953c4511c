//! What one chart renders, as far as it is modelled.

use crate::istio::field::Field;
use crate::istio::workload::{Count, Workload};
use crate::kube::WorkloadKind;
use crate::yaml::{Node, Origin};

/// One workload's manifest and its companions, on their way through any patches.
#[derive(Default)]
pub struct Objects {
    pub manifest: Node,
    /// Absent when autoscaling is off.
    pub autoscaler: Option<Node>,
    /// Only what is declared, since that alone is compared with a cluster.
    pub service: Option<Node>,
    /// A gateway's Service, with what the chart gives it.
    pub whole_service: Option<Node>,
    pub budget: Option<Node>,
    /// A gateway's selector labels.
    pub labels: Node,
    /// Where a count of zero was declared that is read as no count.
    pub dropped_zero: Option<Origin>,
    /// Where a count was declared that is left out beside the autoscaler.
    pub dropped_count: Option<Origin>,
    /// The patches that reach each field.
    pub patches: Vec<(Field, Origin)>,
    /// Known only from a patch.
    pub assumed: bool,
}

impl Objects {
    pub fn bare(kind: WorkloadKind, namespace: &str, name: &str) -> Self {
        let metadata = Node::map([("name", Node::from(name)), ("namespace", namespace.into())]);
        Self {
            manifest: Node::map([("kind", Node::from(kind.name())), ("metadata", metadata)]),
            ..Self::default()
        }
    }

    pub fn main_container(&mut self) -> Option<&mut Node> {
        self.manifest
            .at_mut("spec.template.spec.containers")?
            .items_mut()?
            .first_mut()
    }

    /// `None` if a patch has turned the manifest into something that is not a workload.
    pub fn into_workload(mut self) -> Option<Workload> {
        // The chart's own ports are not modelled, and only a gateway's are all replaced by declared ones.
        if let Some(service) = self
            .service
            .as_mut()
            .and_then(|service| service.get_mut("spec"))
            && self.whole_service.is_none()
        {
            service.remove("ports");
        }
        let mut workload = Workload::read(
            &self.manifest,
            self.autoscaler.as_ref(),
            self.service.as_ref(),
        )?;
        let count = workload
            .field(Field::Replicas)
            .map(|count| &count.origin.key);
        let is_dropped = self
            .dropped_count
            .is_some_and(|dropped| Some(&dropped.key) == count);
        if workload.count == Count::Fixed
            && self
                .dropped_zero
                .is_some_and(|zero| Some(&zero.key) == count)
        {
            workload.count = Count::DroppedZero;
        }
        Some(Workload {
            service: self.whole_service,
            budget: self.budget.and_then(|budget| budget.get("spec").cloned()),
            is_count_rendered: !is_dropped && workload.count != Count::DroppedZero,
            labels: self.labels,
            patches: self.patches,
            assumed: self.assumed,
            ..workload
        })
    }
}
