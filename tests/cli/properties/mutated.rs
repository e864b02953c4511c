//! Whatever is done to a valid input, the program ends with one of its own statuses, and says why if that is 2.

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::json;

use crate::harness::generated::seeds;
use crate::harness::sandbox::{Outcome, Run, Sandbox, gateway};

/// What the parsers give a meaning to, and what tends to break arithmetic or slicing.
const PIECES: [&str; 34] = [
    "[",
    "]",
    "{{",
    "}}",
    "${",
    "}",
    ".",
    ",",
    ":",
    "=",
    "\\",
    "*",
    "**",
    "/",
    "..",
    "-",
    "#",
    "\"",
    "'",
    " ",
    "\n",
    "\r",
    "\t",
    "é",
    "网",
    "\u{1f600}",
    "\u{2028}",
    "0",
    "-1",
    "[-1]",
    "[0]",
    "4294967296",
    "99999999999999999999",
    "years",
];

fn mutate(rng: &mut Rng, text: &str) -> String {
    let mut letters: Vec<char> = text.chars().collect();
    for _ in 0..rng.usize(1..4) {
        let start = rng.usize(..=letters.len());
        let end = letters.len().min(start + rng.usize(..8));
        let replacement = match rng.u8(..4) {
            0 => Vec::new(),
            1 => letters[start..end].repeat(rng.usize(2..40)),
            2 => rng.choice(PIECES).unwrap().chars().collect(),
            _ => rng
                .choice(PIECES)
                .unwrap()
                .chars()
                .chain(letters[start..end].to_vec())
                .collect(),
        };
        letters.splice(start..end, replacement);
    }
    letters.into_iter().collect()
}

/// Runs `attempt` on mutations of the samples. Some must still be accepted, or they only test the first check.
fn assert_survives(samples: &[&str], attempt: impl Fn(&str) -> Outcome + Sync) {
    let accepted = seeds(40).into_par_iter().filter(|&seed| {
        let mut rng = Rng::with_seed(seed);
        let sample = rng.choice(samples).unwrap();
        let input = mutate(&mut rng, sample);
        let Outcome { status, stderr, .. } = attempt(&input);
        assert!(
            status < 2 || (status == 2 && stderr.starts_with("error: ")),
            "{input:?}: {status}, {stderr}"
        );
        status < 2
    });
    assert!(accepted.count() > 0);
}

#[test]
fn the_when_of_since() {
    let repository = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    repository.write("iop.yaml", gateway(3));
    repository.commit();
    let samples = [
        "HEAD~1",
        "2026-06-01",
        "2026-06-01T10:00:00Z",
        "6months",
        "2.weeks.ago",
        "1y 12h",
    ];
    assert_survives(&samples, |when| {
        repository.program("").arg(format!("--since={when}")).run()
    });
}

#[test]
fn the_set_flags_of_layers() {
    let samples = [
        "values.pilot.traceSampling=5",
        "components.egressGateways[0].k8s.replicaCount=3",
        "components.egressGateways.[name:istio-egressgateway].k8s.nodeSelector.a\\.b=c\\,d",
    ];
    assert_survives(&samples, |flag| {
        let config = json!({"layers": [{"files": ["iop.yaml"], "set": [flag]}]}).to_string();
        Sandbox::with(&[("iop.yaml", &gateway(2)), (".iop-lint.yaml", &config)]).lint("")
    });
}

#[test]
fn the_generators_of_an_application_set() {
    let samples = [
        "{list: {elements: [{path: clusters/a, pool: x}]}, selector: {matchLabels: {pool: x}}}",
        "{git: {directories: [{path: 'clusters/*'}, {path: 'clusters/{{b}}', exclude: true}], values: {pool: '{{path[1]}}'}}}",
        "{matrix: {generators: [{git: {files: [{path: '**/c.json'}]}}, {list: {elements: [{pool: '{{ .path.basename }}'}]}}]}}",
    ];
    assert_survives(&samples, |generator| {
        let set = format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: mesh}}\nspec:\n  generators: [{generator}]
  template: {{metadata: {{name: '{{{{pool}}}}'}}, spec: {{source: {{path: '{{{{path}}}}'}}}}}}"
        );
        Sandbox::with(&[
            ("set.yaml", &set),
            ("clusters/a/iop.yaml", &gateway(2)),
            ("clusters/a/c.json", "{}"),
        ])
        .lint("")
    });
}

#[test]
fn comments() {
    let samples = [
        "# iop-lint: accept[dev, prod] scaled by hand",
        "# iop-lint: ignore[ignored-edit, live-drift] known",
    ];
    assert_survives(&samples, |comment| {
        let [old, new] = [format!("2 {}", samples[0]), format!("3 {comment}")].map(gateway);
        Sandbox::with(&[("old.yaml", &old), ("new.yaml", &new)])
            .lint("new.yaml --base-dir old.yaml")
    });
}

#[test]
fn the_messages_of_an_editor() {
    let repository = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    let framed = |body: &str| format!("Content-Length: {}\r\n\r\n{body}", body.len());
    let folder = format!("file://{}", repository.path("").display());
    let (document, at) = (
        json!({"uri": format!("{folder}iop.yaml")}),
        json!({"line": 13, "character": 24}),
    );
    let request = |method: &str| {
        let params = json!({"textDocument": document, "position": at, "range": {"start": at, "end": at}, "context": {"diagnostics": []}});
        json!({"id": 2, "method": format!("textDocument/{method}"), "params": params}).to_string()
    };
    let open = |text: &str| {
        let document =
            json!({"uri": document["uri"], "languageId": "yaml", "version": 1, "text": text});
        json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}).to_string()
    };
    let requests = ["hover", "completion", "codeAction"].map(request);
    // After the message in question, the server must still answer, and end in good order.
    let talk = |message: &str| {
        let start = [
            json!({"id": 1, "method": "initialize", "params": {"rootUri": folder}}).to_string(),
            open(&gateway(3)),
        ];
        let end = [
            r#"{"id": 3, "method": "shutdown"}"#,
            r#"{"method": "exit"}"#,
        ];
        let all = start
            .iter()
            .map(String::as_str)
            .chain([message])
            .chain(requests.iter().map(String::as_str))
            .chain(end);
        repository
            .program("--lsp")
            .run_with(&all.map(framed).collect::<String>())
            .expect_status(0)
    };
    assert_survives(&requests.each_ref().map(String::as_str), talk);
    assert_survives(&[&gateway(3)], |text| talk(&open(text)));
}
