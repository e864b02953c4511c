//! How large the IstioOperators of one root may be. They are judged together, so they must fit in memory together.

use crate::istio::Mesh;
use crate::kube::Iop;
use crate::render::{Rendered, Root, RootKind, Unchecked, UncheckedKind};

/// Within both limits, checking a change takes about 600 MiB at most. Its plan as JSON can take more.
const MAX_WORKLOADS: usize = 5_000;
const MAX_VALUES: usize = 150_000;
/// A workload has its chart's values too, so it counts as this many.
const VALUES_PER_WORKLOAD: usize = 12;

/// Past a limit, the root's IstioOperators give way to a note that says so.
pub fn enforce(root: &Root, rendered: &mut Rendered) {
    let Some((operator, limit)) = first_too_many(rendered) else {
        return;
    };
    let at = operator.get("kind").unwrap_or(operator);
    let mut note = Unchecked::gave_up(
        at,
        format!("it goes past the limit of {limit} in one file or root"),
    );
    if root.kind == RootKind::File {
        note.kind = UncheckedKind::Invalid;
    }
    rendered.iops = Vec::new();
    rendered.unchecked.push(note);
}

/// With the limit that it passes.
fn first_too_many(rendered: &Rendered) -> Option<(&Iop, String)> {
    // Counting the workloads takes time, and nearly every root is within the limits by the bound alone.
    first_by_count(rendered, Mesh::most_workloads)?;
    first_by_count(rendered, Mesh::count_workloads)
}

fn first_by_count(rendered: &Rendered, count: fn(&Iop) -> usize) -> Option<(&Iop, String)> {
    let (mut workloads, mut values) = (0, 0);
    for operator in rendered.iops.iter().map(|iop| &iop.document) {
        // One without workloads takes memory too.
        workloads += count(operator).max(1);
        values += operator.size();
        if workloads > MAX_WORKLOADS {
            return Some((operator, format!("{MAX_WORKLOADS} workloads")));
        } else if values + workloads * VALUES_PER_WORKLOAD > MAX_VALUES {
            return Some((operator, format!("{MAX_VALUES} values")));
        }
    }
    None
}
