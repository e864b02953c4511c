//! Holds the parser against what kubectl reads from the files in `tests/fixtures/yaml`.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value as Json;

use super::{Dialect, Source, parse};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/yaml");

/// kubectl reads these, and the parser refuses them with a line and a cause.
const REFUSED: [&str; 4] = [
    "alias-key-nospace.yaml",
    "escape-sq-in-dq.yaml",
    "flow-lone-dash.yaml",
    "nel-2028.yaml",
];
/// kubectl drops a document that follows `...` without `---`, and reads `{b:, c}` with the key `b:`.
const READ_OTHERWISE: [&str; 2] = ["doc-end-then-bare.yaml", "flow-colon-end.yaml"];

#[derive(serde::Deserialize)]
struct Reading {
    accepted: bool,
    specs: Vec<Json>,
}

#[test]
fn what_kubectl_accepts_is_read_alike() {
    let record = fs::read(format!("{FOLDER}/kubectl.json")).unwrap();
    let record: BTreeMap<String, Reading> = serde_json::from_slice(&record).unwrap();
    let (mut refused, mut read_otherwise) = (Vec::new(), Vec::new());
    for (name, expected) in &record {
        let source = Source::new(name, fs::read(format!("{FOLDER}/{name}")).unwrap());
        match parse(&source, Dialect::Kubectl) {
            _ if !expected.accepted => {}
            Ok(documents) => {
                let specs = documents
                    .iter()
                    .filter_map(|document| Some(document.get("spec")?.to_json()));
                if specs.collect::<Vec<_>>() != expected.specs {
                    read_otherwise.push(name.as_str());
                }
            }
            Err(_) => refused.push(name.as_str()),
        }
    }
    assert_eq!(
        (refused, read_otherwise),
        (REFUSED.into(), READ_OTHERWISE.into())
    );
}
