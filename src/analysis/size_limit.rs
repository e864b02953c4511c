//! How large the IstioOperators of one root may be. They are judged together, so they must fit in memory together.

use crate::istio::Mesh;
use crate::kube::Iop;
use crate::render::{Rendered, Root, RootKind, Unchecked, UncheckedKind};

/// At either limit, both sides of a change take under 1 GiB.
const MAX_WORKLOADS: usize = 5_000;
const MAX_VALUES: usize = 400_000;

/// Past a limit, the root's IstioOperators give way to a note that says so.
pub fn enforce(root: &Root, rendered: &mut Rendered) {
    let Some((operator, limit)) = first_too_many(rendered) else {
        return;
    };
    let at = operator.get("kind").unwrap_or(operator);
    let mut note = Unchecked::fails(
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
    let operators = rendered.iops.iter().map(|iop| &iop.document);
    let may_have_too_many =
        operators.clone().map(Mesh::most_workloads).sum::<usize>() > MAX_WORKLOADS;
    let (mut workloads, mut values) = (0, 0);
    for operator in operators {
        values += operator.size();
        if may_have_too_many {
            // One without workloads takes memory too.
            workloads += Mesh::count_workloads(operator).max(1);
        }
        if workloads > MAX_WORKLOADS {
            return Some((operator, format!("{MAX_WORKLOADS} workloads")));
        } else if values > MAX_VALUES {
            return Some((operator, format!("{MAX_VALUES} values")));
        }
    }
    None
}
