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
    let causes = report.causes();
    for cause in &causes {
        let (reported, own_help) = (cause.first(), cause.help());
        let finding = &reported.finding;
        // The colours would count as width, so the tag is painted after the line is broken.
        let plain_tag = tag(reported, Palette::PLAIN);
        let headline = palette.wrap(&format!("{plain_tag}: {}", cause.message), 2);
        let message = headline
            .strip_prefix(&plain_tag)
            .and_then(|rest| rest.strip_prefix(": "))
            .unwrap_or(&cause.message);
        out += &format!(
            "{}: {}\n",
            tag(reported, palette),
            palette.paint(Color::Bold, message)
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
    out + &closing(
        report,
        &report.verdict_on(causes.iter().map(|cause| cause.first().severity)),
        palette,
    )
}

/// Further lines of the text are aligned with its first.
fn entry(word: &str, text: &str, palette: Palette) -> String {
    let indent = word.len() + 4;
    let narrowed = Palette {
        width: palette.width.saturating_sub(indent).max(1),
        ..palette
    };
    let text = narrowed
        .wrap(text, 0)
        .replace('\n', &format!("\n{:indent$}", ""));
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
    lines
        .chain([closing(report, &report.verdict(), palette)])
        .collect()
}

fn tag(reported: &Reported, palette: Palette) -> String {
    palette.paint(
        reported.severity,
        &format!("{}[{}]", reported.severity.name(), reported.rule.id),
    )
}

fn closing(report: &Report, verdict: &str, palette: Palette) -> String {
    format!(
        "{}\n{}",
        palette.paint(Color::Bold, &palette.wrap(verdict, 2)),
        palette.wrap(&report.summary.closing_lines(), 2)
    )
}
