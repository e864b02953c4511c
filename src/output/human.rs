//! For a person at a terminal.

use super::text::{Ink, Palette, printable, printable_lines};
use super::{Report, history, snippet};
use crate::analysis::Reported;

pub fn full(report: &Report, palette: Palette) -> String {
    let table = report
        .summary
        .history
        .as_ref()
        .map(|edits| history::human(edits, palette));
    let mut out = table.unwrap_or_default();
    let mut last_help = String::new();
    for reported in &report.findings {
        let finding = &reported.finding;
        out += &format!(
            "{}: {}\n",
            tag(reported, palette),
            palette.paint(Ink::Bold, &printable(&finding.message))
        );
        out.extend(
            finding
                .at
                .focus()
                .map(|span| snippet::draw(&span, &reported.path, &finding.label, palette)),
        );
        if let Some(((span, label), path)) =
            finding.related.as_ref().zip(reported.related_path.as_ref())
        {
            out += &snippet::draw(span, path, label, palette);
        }
        if let Some(root) = &reported.root {
            out += &format!(
                "  {} {}\n",
                palette.paint(Ink::Cyan, "root:"),
                printable(&root.to_string())
            );
        }
        let own_help = finding.help_text();
        let is_repeat = own_help == last_help && last_help.contains('\n');
        let help = if is_repeat {
            "as above".into()
        } else {
            printable_lines(&own_help).replace('\n', "\n        ")
        };
        out += &format!("  {} {help}\n\n", palette.paint(Ink::Cyan, "help:"));
        last_help = own_help;
    }
    out + &closing(report, palette)
}

pub fn short(report: &Report, palette: Palette) -> String {
    let lines = report.findings.iter().map(|reported| {
        format!(
            "{}: {}: {}\n",
            reported.location(),
            tag(reported, palette),
            reported.headline()
        )
    });
    lines.chain([closing(report, palette)]).collect()
}

fn tag(reported: &Reported, palette: Palette) -> String {
    palette.paint(
        reported.severity,
        &format!("{}[{}]", reported.severity.name(), reported.rule.id),
    )
}

fn closing(report: &Report, palette: Palette) -> String {
    format!(
        "{}\n{}",
        palette.paint(Ink::Bold, &report.verdict()),
        report.summary.not_checked_lines()
    )
}
