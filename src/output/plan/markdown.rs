//! One IstioOperator's plan as a Markdown table.

use super::InstallPlan;
use super::rows::{HEADINGS, remark};
use crate::files::TreePath;
use crate::kube::WorkloadId;
use crate::output::Links;
use crate::output::markup::{escape, heading, row};

pub(super) fn table(operator: &InstallPlan, links: &Links) -> String {
    let mut out = format!(
        "**{}**, {}\n\n",
        escape(&operator.title(&[operator])),
        escape(&operator.subtitle())
    );
    out.extend(
        operator
            .change_of_owner()
            .map(|line| format!("Here {line}.\n\n")),
    );
    if !operator.settings().is_empty() {
        out += &heading(&["setting", "at", "on the upgrade"]);
        for setting in operator.settings() {
            out += &row([
                escape(&setting.place.key),
                escape(&setting.location()),
                setting.verdict.into(),
            ]);
        }
        out += "\n";
    }
    out += &super::changes::markdown(operator, links);
    let tables = operator.tables();
    if tables.is_empty() && operator.plan.removed.is_empty() {
        return out;
    }
    out += &heading(&[&["workload"], &HEADINGS[..], &["outcome"]].concat());
    let mut add = |workload: &WorkloadId, cells: [String; 4], verdict: &str| {
        out += &row([escape(&workload.to_string())]
            .into_iter()
            .chain(cells)
            .chain([escape(verdict)]));
    };
    for (workload, rows) in tables {
        for one in &rows {
            let mut cells = one.cells.each_ref().map(|cell| escape(cell));
            if let Some(span) = &one.at {
                let path = operator.places.in_repository(&TreePath::new(span.path()));
                cells[0] = links.around(cells[0].clone(), &path, span.start().line);
            }
            add(&workload.id, cells, &one.verdict);
        }
        if rows.is_empty() {
            add(
                &workload.id,
                Default::default(),
                remark(workload, &rows).trim_start_matches(": "),
            );
        }
    }
    for removed in &operator.plan.removed {
        add(removed, Default::default(), "removed");
    }
    out + "\n"
}
