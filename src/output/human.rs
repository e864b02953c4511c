//! For a person at a terminal.

use super::text::{Color, Palette};
use super::{Report, history, snippet};
use crate::analysis::Reported;

pub fn full(report: &Report, palette: Palette) -> String {
    let table = report
        .summary
        .history
        .as_ref()
        .map(|edits| history::human(edits, palette));
    let (mut out, mut last_help) = (table.unwrap_or_default(), String::new());
    for cause in report.causes() {
        let (reported, own_help) = (cause.first(), cause.help());
        let finding = &reported.finding;
        out += &format!(
            "{}: {}\n",
            tag(reported, palette),
            palette.paint(Color::Bold, &cause.message)
        );
        out.extend(cause.details.iter().map(|line| format!("  - {line}\n")));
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
        out.extend(
            cause
                .clusters()
                .iter()
                .map(|(word, names)| entry(word, names, palette)),
        );
        let is_repeat = own_help == last_help && last_help.contains('\n');
        out += &entry(
            "help",
            if is_repeat { "as above" } else { &own_help },
            palette,
        );
        out += "\n";
        last_help = own_help;
    }
    for cause in report.accepted_causes() {
        let tag = palette.paint(
            Color::Green,
            &format!("accepted[{}]", cause.first().rule.id),
        );
        out += &format!("{tag}: {}\n", cause.message);
        out += &entry("at", &cause.first().location(), palette);
        out.extend(
            cause
                .clusters()
                .iter()
                .map(|(word, names)| entry(word, names, palette)),
        );
        out.extend(
            cause
                .reason
                .as_ref()
                .map(|reason| entry("reason", reason, palette)),
        );
        let commands = cause.commands().join("\n");
        if !commands.is_empty() {
            out += &entry("run", &commands, palette);
        }
        out += "\n";
    }
    out + &closing(report, palette)
}

/// Further lines of the text are aligned with its first.
fn entry(word: &str, text: &str, palette: Palette) -> String {
    let text = text.replace('\n', &format!("\n{:1$}", "", word.len() + 4));
    format!(
        "  {} {text}\n",
        palette.paint(Color::Cyan, &format!("{word}:"))
    )
}

pub fn short(report: &Report, palette: Palette) -> String {
    let lines = report.findings.iter().map(|reported| {
        let (place, headline) = (reported.location(), reported.headline());
        format!("{place}: {}: {headline}\n", tag(reported, palette))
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
        palette.paint(Color::Bold, &report.verdict()),
        report.summary.closing_lines()
    )
}
