//! GitHub's workflow commands. A step keeps only ten annotations of each level.

use super::Report;
use super::text::printable;
use crate::analysis::Reported;

pub fn render(report: &Report) -> String {
    let closing = format!("{}\n{}", report.verdict(), report.summary.closing_lines());
    report.worst_first().map(command).chain([closing]).collect()
}

fn command(reported: &Reported) -> String {
    let (level, rule, start, end) = (
        reported.severity.name(),
        reported.rule.id,
        reported.start,
        reported.end,
    );
    let file = escape(&reported.repository_path);
    let file = file.replace(':', "%3A").replace(',', "%2C");
    let lines = format!("line={},endLine={}", start.line, end.line);
    let columns = format!("col={},endColumn={}", start.column, end.column);
    let text = escape(&reported.description());
    format!("::{level} file={file},{lines},{columns},title={rule}::{text}\n")
}

/// The runner also knows an older form of command, `##[name]`, anywhere in a line.
fn escape(text: &str) -> String {
    let escaped = text
        .replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A");
    printable(&escaped).replace("##[", "## [")
}
