//! SARIF 2.1.0, with all that GitHub's code scanning requires.

use serde_json::{Value as Json, json};

use super::Report;
use super::links::percent_encoded;
use super::text::pretty_json;
use crate::analysis::Reported;
use crate::rules::{RULES, Rule};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn render(report: &Report) -> String {
    let driver = json!({
        "name": "iop-lint",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": RULES.iter().map(rule).collect::<Json>(),
    });
    let results: Json = report.findings.iter().map(result).collect();
    let run =
        json!({"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results});
    pretty_json(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn rule(rule: &Rule) -> Json {
    json!({
        "id": rule.id,
        "shortDescription": {"text": braces_doubled(&rule.summary())},
        "fullDescription": {"text": braces_doubled(&rule.summary())},
        "help": {"text": braces_doubled(rule.page), "markdown": braces_doubled(rule.page)},
        "defaultConfiguration": {"level": rule.level},
    })
}

fn result(reported: &Reported) -> Json {
    let region = json!({
        "startLine": reported.start.line,
        "startColumn": reported.start.column,
        "endLine": reported.end.line,
        "endColumn": reported.end.column,
    });
    json!({
        "ruleId": reported.rule.id,
        "level": reported.severity,
        // Even in plain text, SARIF reads `[text](target)` as a link.
        "message": {"text": braces_doubled(&reported.description()).replace("](", "\\](")},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": percent_encoded(&reported.repository_path)}, "region": region}}],
        // `primaryLocationLineHash` is left to the upload action, which warns if it finds another value than its own.
        "partialFingerprints": {"iopLint/v1": reported.fingerprint},
    })
}

/// A single brace starts or ends a placeholder (section 3.11.5).
fn braces_doubled(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}
