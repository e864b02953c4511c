//! One IstioOperator's plan as aligned columns.

use unicode_width::UnicodeWidthStr;

use super::InstallPlan;
use super::rows::{HEADINGS, look, remark};
use super::upgrade::SettingRow;
use crate::output::text::{Color, Palette, padded, printable};

/// A wider value goes on a line of its own, so that one list does not widen every row.
const MAX_CELL_WIDTH: usize = 32;

/// Clusters that have the same plan of a change share one table.
pub(super) fn tables(installs: &[InstallPlan], palette: Palette) -> String {
    let mut groups: indexmap::IndexMap<_, Vec<&InstallPlan>> = indexmap::IndexMap::new();
    for install in installs {
        let sameness = (
            &install.name,
            &install.path,
            install.plan.is_enforced,
            table(install, palette),
        );
        groups.entry(sameness).or_default().push(install);
    }
    let mut out = String::new();
    for ((.., table), group) in groups {
        out += &palette.paint(Color::Bold, &palette.wrap(&group[0].title(&group), 4));
        out += &format!("\n{table}");
    }
    out
}

fn table(operator: &InstallPlan, palette: Palette) -> String {
    let tables = operator.tables();
    let headings = HEADINGS.map(str::to_uppercase);
    let mut widths = HEADINGS.map(str::len);
    for row in tables.iter().flat_map(|(_, rows)| rows) {
        for (column, width) in widths.iter_mut().enumerate() {
            *width = shown(&row.cells, column).width().max(*width);
        }
    }

    let mut out = format!("  {}\n", palette.paint(Color::Dim, &operator.subtitle()));
    out.extend(operator.change_of_owner().map(|line| {
        format!(
            "  {}\n",
            palette.paint(Color::Yellow, &palette.wrap(line, 4))
        )
    }));
    out += &settings(operator.settings(), palette);
    out += &super::changes::human(operator, palette);
    if tables.iter().any(|(_, rows)| !rows.is_empty()) {
        out += &format!(
            "      {}\n",
            palette.paint(Color::Dim, &(aligned(&headings, widths) + "OUTCOME"))
        );
    }
    for (workload, rows) in &tables {
        let name = printable(&workload.id.to_string());
        out += &format!(
            "  {name}{}\n",
            palette.paint(Color::Dim, remark(workload, rows))
        );
        for row in rows {
            let (sign, color, _) = look(row.outcome);
            let (sign, verdict) = (
                palette.paint(color, sign),
                palette.paint(color, &row.verdict),
            );
            out += &format!("    {sign} {}{verdict}\n", aligned(&row.cells, widths));
            for column in (0..4).filter(|&column| is_wide(&row.cells, column)) {
                let heading = palette.paint(Color::Dim, &format!("{:8}", HEADINGS[column]));
                out += &format!("        {heading}  {}\n", row.cells[column]);
            }
        }
    }
    for removed in &operator.plan.removed {
        out += &format!(
            "  {}{}\n",
            printable(&removed.to_string()),
            palette.paint(Color::Red, ": removed")
        );
    }
    out + "\n"
}

fn settings(rows: &[SettingRow], palette: Palette) -> String {
    let locations: Vec<String> = rows.iter().map(|row| printable(&row.location())).collect();
    let width = rows
        .iter()
        .map(|row| row.verdict.len())
        .max()
        .unwrap_or_default();
    let location_width = locations
        .iter()
        .map(|location| location.chars().count())
        .max()
        .unwrap_or_default();
    let mut out = String::new();
    for (row, location) in rows.iter().zip(locations) {
        let (sign, color) = if row.is_kept() {
            ("=", Color::Green)
        } else {
            ("x", Color::Red)
        };
        let verdict = palette.paint(color, &format!("{sign} {:width$}", row.verdict));
        let location = palette.paint(Color::Dim, &format!("{location:location_width$}"));
        out += &format!("    {verdict}  {location}  {}\n", printable(&row.place.key));
    }
    out
}

/// Pads by terminal columns, of which a Chinese character takes two.
fn aligned(cells: &[String; 4], widths: [usize; 4]) -> String {
    padded(&[0, 1, 2, 3].map(|column| shown(cells, column)), &widths)
}

fn is_wide(cells: &[String; 4], column: usize) -> bool {
    column > 0 && cells[column].width() > MAX_CELL_WIDTH
}

fn shown(cells: &[String; 4], column: usize) -> &str {
    if is_wide(cells, column) {
        "(below)"
    } else {
        &cells[column]
    }
}
