//! One IstioOperator's plan as aligned columns.

use super::OperatorPlan;
use super::rows::{HEADINGS, Row, look, remark};
use crate::plan::WorkloadPlan;
use crate::report::text::{Ink, Palette, printable};

/// A longer value goes on a line of its own, so that one list does not widen every row.
const MAX_CELL_CHARS: usize = 14;

pub(super) fn table(operator: &OperatorPlan, palette: Palette) -> String {
    let tables: Vec<(&WorkloadPlan, Vec<Row>)> =
        operator.plan.workloads.iter().map(|workload| (workload, operator.rows(workload))).collect();
    let headings = HEADINGS.map(str::to_uppercase);
    let all_cells = || tables.iter().flat_map(|(_, rows)| rows).map(|row| &row.cells).chain([&headings]);
    let widths: [usize; 4] = std::array::from_fn(|column| {
        all_cells().map(|cells| shown(cells, column).chars().count()).max().unwrap_or(0)
    });
    let line = |cells: &[String; 4]| {
        (0..4).map(|column| format!("{:1$}  ", shown(cells, column), widths[column])).collect::<String>()
    };

    let mut out = palette.paint(Ink::Bold, &operator.title()) + "\n";
    if tables.iter().any(|(_, rows)| !rows.is_empty()) {
        out += &format!("      {}\n", palette.paint(Ink::Dim, &format!("{}OUTCOME", line(&headings))));
    }
    for (workload, rows) in &tables {
        out += &format!(
            "  {}{}\n",
            printable(&workload.id.to_string()),
            palette.paint(Ink::Dim, remark(workload, rows))
        );
        for row in rows {
            let (sign, ink, _) = look(row.outcome);
            out += &format!(
                "    {} {}{}\n",
                palette.paint(ink, sign),
                line(&row.cells),
                palette.paint(ink, &row.verdict)
            );
            for column in (0..4).filter(|&column| is_long(&row.cells, column)) {
                let heading = palette.paint(Ink::Dim, &format!("{:8}", HEADINGS[column]));
                out += &format!("        {heading}  {}\n", row.cells[column]);
            }
        }
    }
    out.extend(
        operator
            .plan
            .removed
            .iter()
            .map(|id| format!("  {}{}\n", printable(&id.to_string()), palette.paint(Ink::Red, ": removed"))),
    );
    out + "\n"
}

fn is_long(cells: &[String; 4], column: usize) -> bool {
    column > 0 && cells[column].chars().count() > MAX_CELL_CHARS
}

fn shown(cells: &[String; 4], column: usize) -> &str {
    if is_long(cells, column) { "(below)" } else { &cells[column] }
}
