//! What other programs read.

use serde_json::{Value as Json, json};

use crate::harness::sandbox::{Sandbox, assert_holds, gateway, pilot};

const FORMATS: [&str; 8] = [
    "human", "short", "json", "github", "sarif", "gitlab", "junit", "markdown",
];
/// Programs store it, so it must not change between releases.
const FINGERPRINT: &str = "123fe5c9f9673b5fa67339aeed1ec371";

fn edited(path: &str, old: &str, new: &str) -> Sandbox {
    let repository = Sandbox::committed(&[(path, old)]);
    repository.write(path, new);
    repository
}

fn output(repository: &Sandbox, format: &str) -> String {
    repository
        .lint(&format!("--base HEAD --format {format}"))
        .expect_status(1)
        .stdout
}

fn scaled(path: &str, format: &str) -> String {
    output(&edited(path, &gateway(2), &gateway(3)), format)
}

fn parsed(text: &str) -> Json {
    serde_json::from_str(text).unwrap()
}

#[test]
fn json_keeps_every_released_field() {
    let report = parsed(&scaled("iop.yaml", "json"));
    let finding = json!({
        "rule": "ignored-edit", "severity": "error",
        "message": "deployment/istio-egressgateway will not get replicas: 3",
        "path": "iop.yaml", "line": 14, "column": 25, "end_line": 14, "end_column": 26,
        "operator": "istio-system/private-data-plane", "root": null,
        "workload": {"kind": "Deployment", "namespace": "istio-system", "name": "istio-egressgateway"},
        "field": "replicas", "key": "spec.components.egressGateways[istio-egressgateway].k8s.replicaCount",
        "before": 2, "after": 3, "live": null, "fingerprint": FINGERPRINT,
    });
    let summary = json!({
        "mode": "change", "files": 1, "operators": 1, "snapshots": 0, "errors": 1, "warnings": 0, "suppressed": 0,
        "not_checked": ["console edits, with no snapshot: use --live FILE"],
    });
    assert_eq!(report["version"], 1);
    for (found, expected) in [
        (&report["findings"][0], finding),
        (&report["summary"], summary),
    ] {
        expected
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(found.get(key), Some(value), "{key}"));
    }
}

#[test]
fn a_fingerprint_survives_moved_lines_but_not_another_value() {
    let fingerprint = |new: &str| {
        edited("iop.yaml", &gateway(2), new)
            .report("--base HEAD")
            .only_finding()["fingerprint"]
            .clone()
    };
    assert_eq!(
        fingerprint(&format!("# moved\n\n{}", gateway(3))),
        FINGERPRINT
    );
    assert_ne!(fingerprint(&gateway(4)), FINGERPRINT);
}

#[test]
fn sarif_has_what_code_scanning_requires() {
    let run = &parsed(&scaled("a b/网.yaml", "sarif"))["runs"][0];
    let region = json!({"startLine": 14, "startColumn": 25, "endLine": 14, "endColumn": 26});
    let location = json!({"artifactLocation": {"uri": "a%20b/%E7%BD%91.yaml"}, "region": region});
    assert_eq!(
        run["results"][0]["locations"][0]["physicalLocation"],
        location
    );
    assert_eq!(
        [
            &run["results"][0]["ruleId"],
            &run["tool"]["driver"]["rules"][0]["id"]
        ],
        ["ignored-edit"; 2]
    );
    // What section 3 of the SARIF 2.1.0 standard requires of the log, the tool and each result.
    let log = parsed(&scaled("iop.yaml", "sarif"));
    assert_eq!(
        [&log["version"], &run["tool"]["driver"]["name"]],
        ["2.1.0", "iop-lint"]
    );
    assert_eq!(run["results"][0]["level"], "error");
    assert!(run["results"][0]["message"]["text"].is_string());
    assert_eq!(
        log["runs"][0]["results"][0]["partialFingerprints"]["iopLint/v1"],
        FINGERPRINT
    );
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        let length = |part: &str| rule[part]["text"].as_str().unwrap().len();
        assert!(
            (1..=1024).contains(&length("fullDescription")) && length("help") > 0,
            "{rule}"
        );
    }
}

#[test]
fn gitlab_repeats_the_rule_in_the_description() {
    let issue = json!({
        "description": "ignored-edit: deployment/istio-egressgateway will not get replicas: 3",
        "check_name": "ignored-edit", "fingerprint": FINGERPRINT, "severity": "major",
        "location": {"path": "iop.yaml", "lines": {"begin": 14}},
    });
    assert_eq!(parsed(&scaled("iop.yaml", "gitlab")), json!([issue]));
}

#[test]
fn github_escapes_properties_and_puts_errors_first() {
    let repository = edited("z,1%.yaml", &gateway(2), &gateway(3));
    repository.write("a/iop.yaml", gateway(2));
    let output = output(&repository, "github");
    let start = "::error file=z%2C1%25.yaml,line=14,endLine=14,col=25,endColumn=26,title=ignored-edit::deployment/";
    assert!(output.starts_with(start), "{output}");
    assert_holds(&output, &["%0Ahelp: ", "\n::warning file=a/iop.yaml,"]);
}

#[test]
fn junit_has_a_failure_for_each_finding() {
    let repository = edited("a&b.yaml", &gateway(2), &gateway(3));
    repository.write("new.yaml", gateway(2));
    let xml = output(&repository, "junit");
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert_eq!(document.root_element().attribute("failures"), Some("3"));
    let mut failures = Vec::new();
    for failure in document
        .descendants()
        .filter(|node| node.has_tag_name("failure"))
    {
        let case = failure.parent().unwrap();
        let found = [
            case.attribute("file"),
            case.attribute("line"),
            failure.attribute("type"),
        ];
        failures.push(found.map(Option::unwrap));
    }
    let expected = [
        ["a&b.yaml", "14", "error"],
        ["new.yaml", "14", "warning"],
        ["new.yaml", "16", "warning"],
    ];
    assert_eq!(failures, expected);
}

#[test]
fn text_from_a_manifest_stays_text() {
    let hostile = r#"nodeSelector: {pool: "<b>&[a](b)\e[2J\u202e\n::error::x ##[error]"} # "#
        .to_owned()
        + "\u{202e}";
    let repository = edited(
        "iop.yaml",
        &pilot("nodeSelector: {pool: a}"),
        &pilot(&hostile),
    );
    for format in FORMATS {
        let output = output(&repository, format);
        let forbidden: &[&str] = match format {
            "json" | "gitlab" | "sarif" => &["\x1b"],
            "junit" => &["\x1b", "<b>", "&["],
            "github" => &["\x1b", "\n::error::", "##["],
            _ => &["\x1b", "\u{202e}", "\n::error::"],
        };
        assert!(
            !forbidden.iter().any(|part| output.contains(part)),
            "{format}: {output}"
        );
    }
    let markdown = output(&repository, "markdown")
        + &repository.lint("plan --base HEAD --format markdown").stdout;
    let prose: String = markdown.split("\n```").step_by(2).collect();
    assert!(
        prose.contains(r"\<b\>\&\[a\](b)") && !prose.contains("<b>"),
        "{markdown}"
    );
}
