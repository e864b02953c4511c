//! SARIF 2.1.0, with all that GitHub's code scanning requires.

use serde_json::{Value as Json, json};

use super::text::pretty_json;
use super::{Entry, Report};
use crate::rules::{RULES, Rule};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn render(report: &Report) -> String {
    let driver = json!({
        "name": "iop-lint",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": RULES.iter().map(rule).collect::<Json>(),
    });
    let results: Json = report.entries.iter().map(result).collect();
    let run = json!({"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results});
    pretty_json(&json!({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}))
}

fn rule(rule: &Rule) -> Json {
    json!({
        "id": rule.id,
        "shortDescription": {"text": rule.summary()},
        "fullDescription": {"text": rule.summary()},
        "help": {"text": rule.page, "markdown": rule.page},
        "defaultConfiguration": {"level": rule.level},
    })
}

fn result(entry: &Entry) -> Json {
    let region = json!({
        "startLine": entry.start.line,
        "startColumn": entry.start.column,
        "endLine": entry.end.line,
        "endColumn": entry.end.column,
    });
    json!({
        "ruleId": entry.rule.id,
        "level": entry.severity,
        // Even in plain text, SARIF reads `[text](target)` as a link.
        "message": {"text": entry.description().replace("](", "\\](")},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(&entry.repository_path)}, "region": region}}],
        // `primaryLocationLineHash` is left to the upload action, which warns if it finds another value than its own.
        "partialFingerprints": {"iopLint/v1": entry.fingerprint},
    })
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}
