//! Runs `tests/fixtures/cases`, whose README has the format. A change must give the same findings in every mode.

use std::collections::BTreeMap;

use crate::sandbox::{Outcome, Run, Sandbox, shipped, text};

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
        let (mut case, mut path) = (Self { title: title.into(), ..Self::default() }, String::new());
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
            case.expected.extend(marks.split_whitespace().map(|mark| format!("{path}:{number} {mark}")));
        }
        case.expected.sort();
        case
    }

    fn audit(&self) -> Vec<(&'static str, Outcome)> {
        let sandbox = Sandbox::new();
        self.new.iter().for_each(|(path, content)| sandbox.write(path, content));
        let without_git = sandbox.report("");
        sandbox.git("init -q");
        sandbox.commit();
        vec![("without git", without_git), ("committed", sandbox.report(""))]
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
        self.new.iter().for_each(|(path, content)| sandbox.write(path, content));
        sandbox.git("add -A");
        let changed =
            self.new.iter().filter(|(path, new)| self.old.get(*path) != Some(new)).map(|(path, _)| path);
        let mut outcomes = vec![
            ("copy", sandbox.report(". --base-dir ../old")),
            ("working tree", sandbox.report("--base HEAD")),
            ("staged", sandbox.report("--staged")),
            ("hook", sandbox.program("--pre-commit").args(changed).report()),
        ];
        sandbox.commit();
        sandbox.git("checkout -q HEAD^");
        // The disk holds the old side, so the new one can only come from git.
        outcomes.push(("revisions", sandbox.report("--base HEAD --head HEAD@{1}")));
        outcomes
    }

    fn failure(&self) -> Option<String> {
        let outcomes = if self.old == self.new { self.audit() } else { self.change() };
        outcomes.into_iter().find_map(|(mode, outcome)| {
            let roots = outcome.findings().into_iter().map(|finding| match &finding["root"] {
                root if root.is_null() => String::new(),
                root => format!("@{}", text(root)),
            });
            let mut found: Vec<String> =
                outcome.places().into_iter().zip(roots).map(|(a, b)| a + &b).collect();
            found.sort();
            (found != self.expected).then(|| {
                format!("{} ({mode})\n  expected {:?}\n  found    {found:?}\n", self.title, self.expected)
            })
        })
    }
}

fn run(name: &str) {
    let file = format!("\n{}", shipped(&format!("tests/fixtures/cases/{name}.txt")));
    let cases: Vec<Case> = file.split("\n=== ").skip(1).map(Case::parse).collect();
    let failures: String = cases.iter().filter_map(Case::failure).collect();
    assert!(!cases.is_empty() && failures.is_empty(), "\n{failures}");
}

#[test]
fn edits() {
    run("edits");
}

#[test]
fn annotations_and_comments() {
    run("annotations");
}

#[test]
fn console() {
    run("console");
}

#[test]
fn layouts() {
    run("layouts");
}

#[test]
fn settings_without_effect() {
    run("no-effect");
}
