//! The examples in the manual give the output that it shows, and its links lead somewhere.

use std::path::Path;

use regex_lite::Regex;
use walkdir::WalkDir;

use crate::harness::sandbox::{PROGRAM, PROJECT, Run, Sandbox, shipped};

/// From the top of the project.
fn files_in(folder: &str) -> Vec<String> {
    let entries = WalkDir::new(Path::new(PROJECT).join(folder))
        .into_iter()
        .map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files
        .map(|entry| {
            entry
                .path()
                .strip_prefix(PROJECT)
                .unwrap()
                .display()
                .to_string()
        })
        .collect()
}

/// Runs the commands of each `console` block, one after another, in a copy of `examples/`. Returns how many there were.
fn run_examples(page: &str) -> usize {
    let sandbox = Sandbox::new();
    for path in files_in("examples") {
        sandbox.write(&path, "");
        std::fs::copy(Path::new(PROJECT).join(&path), sandbox.path(&path)).unwrap();
    }
    // A snapshot's age depends on how fast the test runs.
    let age = Regex::new(r"\d+ seconds? old +|SNAPSHOT +").unwrap();
    let (text, mut folder, mut count) = (shipped(page), sandbox.path(""), 0);
    let mut updated = text.clone();
    for rest in text.split("```console").skip(1) {
        for example in rest.split_once("\n```").unwrap().0.split("\n$ ").skip(1) {
            let (typed, shown) = example.split_once('\n').unwrap_or((example, ""));
            let command = typed.replace("cargo run -q --", "iop-lint");
            let script = format!("PATH=${{0%/*}}:$PATH; {{ {command}; }} 2>&1; pwd >&2");
            let outcome = sandbox
                .command("sh")
                .args(["-c", &script, PROGRAM])
                .current_dir(&folder)
                .run();
            let [printed, shown] =
                [&*outcome.stdout, shown].map(|text| age.replace_all(text.trim_end(), ""));
            if printed != shown && std::env::var_os("UPDATE_DOCS").is_some() {
                updated = updated.replacen(
                    example,
                    &format!("{typed}\n{}", outcome.stdout.trim_end()),
                    1,
                );
                std::fs::write(Path::new(PROJECT).join(page), &updated).unwrap();
            } else {
                assert_eq!(
                    printed, shown,
                    "{page}: {command}\nUPDATE_DOCS=1 records the new output"
                );
            }
            (folder, count) = (outcome.stderr.trim_end().into(), count + 1);
        }
    }
    count
}

#[test]
fn each_page_shows_real_output() {
    let pages = [
        ("README.md", 1),
        ("docs/getting-started.md", 12),
        ("docs/history.md", 2),
        ("docs/console-edits.md", 3),
        ("docs/versions.md", 1),
        ("docs/helm.md", 2),
        ("docs/migration.md", 1),
        ("docs/plan.md", 1),
        ("docs/upstream.md", 1),
    ];
    for (page, commands) in pages {
        assert_eq!(run_examples(page), commands, "{page}");
    }
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let anchor_of = |heading: &str| {
        let words = heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-");
        words.replace(
            |letter: char| !letter.is_alphanumeric() && letter != '-',
            "",
        )
    };
    let pages = [files_in("README.md"), files_in("docs"), files_in("rules")].concat();
    for page in pages.iter().filter(|page| page.ends_with(".md")) {
        for found in link.captures_iter(&shipped(page)) {
            let own = Path::new(PROJECT).join(page);
            let target = if found[1].is_empty() {
                own
            } else {
                own.with_file_name(&found[1])
            };
            assert!(target.exists(), "{page}: {}", &found[0]);
            if let Some(anchor) = found.get(2) {
                let text = std::fs::read_to_string(target).unwrap();
                let mut headings = text.lines().filter(|line| line.starts_with('#'));
                assert!(
                    headings.any(|line| anchor_of(line) == anchor.as_str()),
                    "{page}: {}",
                    &found[0]
                );
            }
        }
    }
}

#[test]
fn the_command_line_page_has_every_flag() {
    let (page, sandbox) = (shipped("docs/command-line.md"), Sandbox::new());
    let help = sandbox.lint("-h").stdout + &sandbox.lint("adopt -h").stdout;
    let flags = help
        .split_whitespace()
        .filter(|word| word.starts_with("--") && !word.ends_with(','));
    for flag in flags {
        assert!(page.contains(flag), "the page lacks {flag}");
    }
}

#[test]
fn the_config_on_that_page_is_valid() {
    let page = shipped("docs/command-line.md");
    let config = page
        .split_once("```yaml\n# .iop-lint.yaml")
        .unwrap()
        .1
        .split_once("```")
        .unwrap()
        .0;
    let named = [
        ("clusters/staging/kustomization.yaml", "resources: []"),
        ("charts/mesh/Chart.yaml", ""),
        ("istio/base.yaml", ""),
        ("istio/prod.yaml", ""),
        ("istio/istiod.yaml", ""),
    ];
    let sandbox = Sandbox::with(&named);
    sandbox.write(".iop-lint.yaml", config);
    sandbox.lint("").expect_status(0);
}
