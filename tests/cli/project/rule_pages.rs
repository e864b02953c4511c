//! Runs the examples on each page in `rules/`.
//!
//! A `yaml` block is audited as `iop.yaml`, and a `diff` block is judged as a change to it. A block that
//! starts with `# NAME.yaml` is another file beside it, and `live.yaml` is the snapshot. An `sh` block gives flags.
//! A `diff` block that starts with `# committed` is git's history instead: one commit for each side.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::harness::sandbox::{NOTHING, PROJECT, Sandbox, shipped, text};

pub fn rule_ids() -> BTreeSet<String> {
    let list = Sandbox::new().lint("explain").expect_status(0).stdout;
    list.lines()
        .map(|line| line.split(' ').next().unwrap().into())
        .collect()
}

/// A page's bad example and its good one.
pub fn examples(rule: &str) -> (String, String) {
    let page = shipped(&format!("rules/{rule}.md"));
    let examples = page
        .split_once("\n## Bad\n")
        .and_then(|(_, rest)| rest.split_once("\n## Good\n"));
    let (bad, good) = examples.unwrap_or_else(|| panic!("{rule}: an example is missing"));
    (bad.into(), good.into())
}

/// The example's files, and the arguments that check them.
pub fn set_up(rule: &str, example: &str) -> (Sandbox, String) {
    let (sandbox, mut flags) = (Sandbox::new(), String::from("new"));
    for block in example.split("```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').unwrap();
        let side = |other: char| -> String {
            let lines = body.lines().filter(|line| !line.starts_with(other));
            lines
                .map(|line| format!("{}\n", line.get(1..).unwrap_or_default()))
                .collect()
        };
        let name = body
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("# "))
            .filter(|name| name.ends_with(".yaml"));
        match (language, name) {
            ("yaml", Some("live.yaml")) => {
                sandbox.write("live.yaml", body);
                flags += " --live live.yaml";
            }
            ("yaml", None) => sandbox.write("new/iop.yaml", body),
            ("yaml", Some(name)) => {
                sandbox.write(&format!("old/{name}"), body);
                sandbox.write(&format!("new/{name}"), body);
            }
            ("sh", _) => flags += body.trim().strip_prefix("iop-lint").unwrap(),
            ("diff", _) if body.starts_with("# committed\n") => {
                sandbox.git("init -q");
                for other in ['+', '-'] {
                    sandbox.write("new/iop.yaml", side(other).split_once('\n').unwrap().1);
                    sandbox.commit();
                }
            }
            ("diff", _) => {
                sandbox.write("old/iop.yaml", side('+'));
                sandbox.write("new/iop.yaml", side('-'));
                flags += " --base-dir old";
            }
            _ => panic!("{rule}: a `{language}` block cannot be run"),
        }
    }
    (sandbox, flags)
}

pub fn findings_of(rule: &str, example: &str) -> Vec<Json> {
    let (sandbox, flags) = set_up(rule, example);
    let outcome = sandbox.report(&flags);
    let summary = &outcome.json()["summary"];
    let is_judged =
        summary["operators"] != 0 || summary["releases"] != 0 || !outcome.findings().is_empty();
    assert!(is_judged, "{rule}: nothing was checked in:{example}");
    outcome
        .findings()
        .into_iter()
        .filter(|finding| finding["rule"] == rule)
        .collect()
}

#[test]
fn the_pages_are_those_of_the_rules() {
    let names = std::fs::read_dir(format!("{PROJECT}/rules"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    let pages: BTreeSet<String> = names
        .filter_map(|name| Some(name.to_str()?.strip_suffix(".md")?.into()))
        .collect();
    assert_eq!(pages, rule_ids());
}

#[test]
fn each_bad_example_fires_with_help_and_each_good_one_is_clean() {
    for rule in rule_ids() {
        let page = Sandbox::new().lint(&format!("explain {rule}")).stdout;
        assert!(
            page.starts_with(&format!("# {rule}\n\n")),
            "{rule}: the title is not the id"
        );
        let (bad, good) = examples(&rule);
        let findings = findings_of(&rule, &bad);
        assert!(!findings.is_empty(), "{rule}: the bad example passes");
        assert!(
            findings
                .iter()
                .all(|finding| !text(&finding["help"]).is_empty()),
            "{rule}: no help"
        );
        let (sandbox, flags) = set_up(&rule, &good);
        assert_eq!(
            findings_of(&rule, &good),
            [] as [Json; 0],
            "{rule}: the good example fails"
        );
        assert_eq!(
            sandbox.report(&flags).places(),
            NOTHING,
            "{rule}: the good example breaks another rule"
        );
    }
}

#[test]
fn explain_prints_the_page() {
    assert_eq!(
        Sandbox::new().lint("explain live-drift").stdout,
        shipped("rules/live-drift.md")
    );
}

/// Programs store fingerprints, so these values must not change between releases.
#[test]
fn each_rule_keeps_its_fingerprint() {
    let mut found = String::new();
    for rule in rule_ids() {
        for finding in findings_of(&rule, &examples(&rule).0) {
            found += &format!("{} {rule}\n", text(&finding["fingerprint"]));
        }
    }
    let pinned = shipped("tests/fixtures/fingerprints.txt");
    let new = Vec::from_iter(found.lines().filter(|line| !pinned.contains(line)));
    assert!(
        found == pinned,
        "these are not in fingerprints.txt, or out of order: {new:?}"
    );
}
