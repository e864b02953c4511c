//! GitHub's workflow commands. A step keeps only ten annotations of each level.

use super::Report;
use super::text::printable;
use crate::analysis::Reported;

pub fn render(report: &Report) -> String {
    let closing = format!("{}\n{}", report.verdict(), report.summary.closing_lines());
    report.worst_first().map(command).chain([closing]).collect()
}

fn command(reported: &Reported) -> String {
    format!(
        "::{} file={},line={},endLine={},col={},endColumn={},title={}::{}\n",
        reported.severity.name(),
        escape(&reported.repository_path)
            .replace(':', "%3A")
            .replace(',', "%2C"),
        reported.start.line,
        reported.end.line,
        reported.start.column,
        reported.end.column,
        reported.rule.id,
        escape(&reported.description()),
    )
}

/// The runner also knows an older form of command, `##[name]`, anywhere in a line.
fn escape(text: &str) -> String {
    let escaped = text
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A");
    printable(&escaped).replace("##[", "## [")
}
