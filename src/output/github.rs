//! GitHub's workflow commands. A step keeps only ten annotations of each level.

use super::{Entry, Report};

pub fn render(report: &Report) -> String {
    let closing = format!("{}\n{}", report.verdict(), report.summary.not_checked_lines());
    report.worst_first().map(command).chain([closing]).collect()
}

fn command(entry: &Entry) -> String {
    format!(
        "::{} file={},line={},endLine={},col={},endColumn={},title={}::{}\n",
        entry.severity.name(),
        escape(&entry.repository_path).replace(':', "%3A").replace(',', "%2C"),
        entry.start.line,
        entry.end.line,
        entry.start.column,
        entry.end.column,
        entry.rule.id,
        escape(&entry.description()),
    )
}

/// The runner also knows an older form of command, `##[name]`, anywhere in a line.
fn escape(text: &str) -> String {
    let escaped = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    super::text::printable(&escaped).replace("##[", "## [")
}
