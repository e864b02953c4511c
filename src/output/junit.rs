//! JUnit XML: a suite for each file, and a failed case for each finding.

use super::Report;
use super::text::printable_lines;
use crate::analysis::Reported;

pub fn render(report: &Report) -> String {
    let count = report.findings.len();
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"iop-lint\" tests=\"{}\" failures=\"{count}\">\n",
        count.max(1)
    );
    for findings in report.findings.chunk_by(|a, b| a.path == b.path) {
        let name = findings.first().map_or("", |reported| &reported.path);
        xml += &suite(
            name,
            findings.len(),
            &findings.iter().map(case).collect::<String>(),
        );
    }
    // Some readers take a report with no cases for a broken one.
    if count == 0 {
        let verdict = escape(&report.verdict());
        let case = format!("    <testcase name=\"{verdict}\" classname=\"iop-lint\"/>\n");
        xml += &suite("iop-lint", 0, &case);
    }
    xml + "</testsuites>\n"
}

fn suite(name: &str, failures: usize, cases: &str) -> String {
    format!(
        "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{failures}\">\n{cases}  </testsuite>\n",
        escape(name),
        failures.max(1)
    )
}

fn case(reported: &Reported) -> String {
    let rule = reported.rule.id;
    let path = escape(&reported.path);
    let headline = escape(&reported.headline());
    format!(
        "    <testcase name=\"{rule}: {headline}\" classname=\"{path}\" file=\"{path}\" line=\"{}\">\n      \
         <failure type=\"{}\" message=\"{headline}\">{}: {}</failure>\n    </testcase>\n",
        reported.start.line,
        reported.severity.name(),
        escape(&reported.location()),
        escape(&reported.description()),
    )
}

/// XML has no way at all to write most control characters.
fn escape(text: &str) -> String {
    printable_lines(text)
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}
