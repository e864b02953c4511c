//! Runs each case in `tests/fixtures/cases` as a test of its own. That folder's README has the
//! format. A change must give the same findings in every mode.

// Clippy exempts only `#[test]` functions from these, and this file has its own harness.
#![allow(clippy::unwrap_used, clippy::panic)]

#[expect(dead_code, reason = "the other test program uses the rest")]
#[path = "cli/harness/sandbox.rs"]
mod sandbox;

use std::collections::BTreeMap;
use std::fs;

use libtest_mimic::{Arguments, Failed, Trial};

use sandbox::{Outcome, PROJECT, Run, Sandbox, text};

#[derive(Default)]
struct Case {
    title: String,
    old: BTreeMap<String, String>,
    new: BTreeMap<String, String>,
    /// Each as `path:line rule`, with `@root` if there is one.
    expected: Vec<String>,
}

impl Case {
    fn parse(text: &str) -> Self {
        let (title, body) = text.split_once('\n').unwrap();
        let (mut case, mut path) = (
            Self {
                title: title.into(),
                ..Self::default()
            },
            String::new(),
        );
        for line in body.lines().filter(|line| !line.is_empty()) {
            if let Some(name) = line.strip_prefix("--- ") {
                path = name.into();
                continue;
            }
            let (line, marks) = line.split_once(" #~ ").unwrap_or((line, ""));
            let (gutter, content) = line.trim_end().split_at(2);
            let sides = match gutter {
                "  " => vec![&mut case.old, &mut case.new],
                "- " => vec![&mut case.old],
                "+ " => vec![&mut case.new],
                _ => panic!("{title}: no gutter in `{line}`"),
            };
            for side in sides {
                *side.entry(path.clone()).or_default() += &format!("{content}\n");
            }
            let number = case.new.get(&path).map_or(0, |file| file.lines().count());
            case.expected.extend(
                marks
                    .split_whitespace()
                    .map(|mark| format!("{path}:{number} {mark}")),
            );
        }
        case.expected.sort();
        case
    }

    fn audit(&self) -> Vec<(&'static str, Outcome)> {
        let sandbox = Sandbox::new();
        self.new
            .iter()
            .for_each(|(path, content)| sandbox.write(path, content));
        let without_git = sandbox.report("--no-helm");
        sandbox.git("init -q");
        sandbox.commit();
        vec![
            ("without git", without_git),
            ("committed", sandbox.report("--no-helm")),
        ]
    }

    fn change(&self) -> Vec<(&'static str, Outcome)> {
        let sandbox = Sandbox::new();
        for (path, content) in &self.old {
            sandbox.write(path, content);
            sandbox.write(&format!("../old/{path}"), content);
        }
        sandbox.git("init -q");
        sandbox.commit();
        sandbox.git("rm -qr --ignore-unmatch .");
        self.new
            .iter()
            .for_each(|(path, content)| sandbox.write(path, content));
        sandbox.git("add -A");
        let changed = self
            .new
            .iter()
            .filter(|(path, new)| self.old.get(*path) != Some(new))
            .map(|(path, _)| path);
        let mut outcomes = vec![
            ("copy", sandbox.report("--no-helm . --base-dir ../old")),
            ("working tree", sandbox.report("--no-helm --base HEAD")),
            ("staged", sandbox.report("--no-helm --staged")),
            (
                "hook",
                sandbox
                    .program("--no-helm --pre-commit")
                    .args(changed)
                    .report(),
            ),
        ];
        sandbox.commit();
        sandbox.git("checkout -q HEAD^");
        // The disk holds the old side, so the new one can only come from git.
        outcomes.push((
            "revisions",
            sandbox.report("--no-helm --base HEAD --head HEAD@{1}"),
        ));
        outcomes
    }

    fn check(&self) -> Result<(), Failed> {
        let outcomes = if self.old == self.new {
            self.audit()
        } else {
            self.change()
        };
        for (mode, outcome) in outcomes {
            let mut found = outcome.places();
            for (place, finding) in found.iter_mut().zip(outcome.findings()) {
                if !finding["root"].is_null() {
                    *place += &format!("@{}", text(&finding["root"]));
                }
            }
            found.sort();
            if found != self.expected {
                let (expected, report) = (&self.expected, &outcome.stdout);
                return Err(
                    format!("{mode}: expected {expected:?}, found {found:?}\n{report}").into(),
                );
            }
        }
        Ok(())
    }
}

fn main() {
    let mut trials = Vec::new();
    for entry in fs::read_dir(format!("{PROJECT}/tests/fixtures/cases")).unwrap() {
        let path = entry.unwrap().path();
        if path.ends_with("README.md") {
            continue;
        }
        let content = format!("\n{}", fs::read_to_string(&path).unwrap());
        assert!(
            content.contains("\n=== "),
            "{} holds no case",
            path.display()
        );
        for case in content.split("\n=== ").skip(1).map(Case::parse) {
            let name = format!("{}: {}", path.file_stem().unwrap().display(), case.title);
            trials.push(Trial::test(name, move || case.check()));
        }
    }
    trials.sort_by(|a, b| a.name().cmp(b.name()));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
