//! One IstioOperator's plan as a Markdown table.

use super::OperatorPlan;
use super::rows::{HEADINGS, remark};
use crate::output::markdown::escape;

pub(super) fn table(operator: &OperatorPlan) -> String {
    let mut out = format!(
        "**{}**, {}\n\n",
        escape(&operator.title()),
        escape(&operator.subtitle())
    );
    out.extend(
        operator
            .change_of_owner()
            .map(|line| format!("Here {line}.\n\n")),
    );
    if !operator.settings().is_empty() {
        out += "| setting | at | on the upgrade |\n|---|---|---|\n";
        for row in operator.settings() {
            out += &format!(
                "| {} | {} | {} |\n",
                escape(&row.key),
                escape(&row.location()),
                row.verdict
            );
        }
        out += "\n";
    }
    let tables = operator.tables();
    if tables.is_empty() && operator.plan.removed.is_empty() {
        return out;
    }
    out += &format!(
        "| workload | {} | outcome |\n|---|---|---|---|---|---|\n",
        HEADINGS.join(" | ")
    );
    let mut add = |name: String, cells: &[String; 4], verdict: &str| {
        let cells = std::iter::once(name.as_str())
            .chain(cells.iter().map(String::as_str))
            .chain([verdict]);
        out += &format!(
            "| {} |\n",
            cells.map(escape).collect::<Vec<_>>().join(" | ")
        );
    };
    for (workload, rows) in tables {
        for row in &rows {
            add(workload.id.to_string(), &row.cells, &row.verdict);
        }
        if rows.is_empty() {
            add(
                workload.id.to_string(),
                &Default::default(),
                remark(workload, &rows).trim_start_matches(": "),
            );
        }
    }
    for removed in &operator.plan.removed {
        add(removed.to_string(), &Default::default(), "removed");
    }
    out + "\n"
}
