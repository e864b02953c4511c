//! Snapshots of the text that people see. After rewording, run `INSTA_UPDATE=always cargo test` and
//! read the diff of the `snapshots/` folders of `tests/cli/`.

use insta::assert_snapshot;

use crate::harness::sandbox::{Outcome, Run, Sandbox, annotated, gateway, pilot, shipped};
use crate::project::rule_pages::{examples, rule_ids, set_up};

fn screen(outcome: Outcome) -> String {
    format!(
        "{}{}[exit {}]",
        outcome.stdout, outcome.stderr, outcome.status
    )
}

/// Each command line, followed by what it prints.
fn transcript(sandbox: &Sandbox, commands: &[&str]) -> String {
    let run = |command: &&str| {
        format!(
            "$ iop-lint {command}\n{}\n\n",
            screen(sandbox.lint(command))
        )
    };
    commands.iter().map(run).collect()
}

#[test]
fn each_rule() {
    for rule in rule_ids() {
        let (sandbox, flags) = set_up(&rule, &examples(&rule).0);
        // A snapshot's age grows by the day.
        let age = regex_lite::Regex::new(r"\d+ days old").unwrap();
        let shown = age
            .replace_all(&screen(sandbox.lint(&flags)), "N days old")
            .into_owned();
        assert_snapshot!(rule, shown);
    }
}

fn edited_in_git_and_the_console() -> Sandbox {
    let repository = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    repository.write("../live.yaml", shipped("examples/live.yaml"));
    repository.write("iop.yaml", gateway(3));
    repository
}

#[test]
fn formats() {
    let commands =
        ["short", "github", "markdown", "junit"].map(|format| format!("--format {format}"));
    let commands = commands.each_ref().map(String::as_str);
    assert_snapshot!(transcript(&edited_in_git_and_the_console(), &commands));
}

#[test]
fn colours() {
    let commands = [
        "--color always --base HEAD",
        "--color always plan --base HEAD",
    ];
    assert_snapshot!(transcript(&edited_in_git_and_the_console(), &commands).replace('\x1b', "␛"));
}

#[test]
fn plans() {
    let repository = edited_in_git_and_the_console();
    let commands = [
        "plan --base HEAD --live ../live.yaml",
        "plan --base HEAD --format markdown",
    ];
    let ignored = transcript(&repository, &commands);
    repository.write("iop.yaml", annotated(&gateway(3)));
    assert_snapshot!(ignored + &transcript(&repository, &commands));
}

#[test]
fn an_edit_that_depends_on_the_exact_version() {
    let variable = |value| pilot(&format!("env: [{{name: A, value: {value}}}]"));
    let repository = Sandbox::committed(&[("iop.yaml", &variable("a"))]);
    repository.write("iop.yaml", variable("b"));
    assert_snapshot!(transcript(
        &repository,
        &["--base HEAD", "plan --base HEAD"]
    ));
}

#[test]
fn adopt() {
    let commands = ["adopt", "adopt --live ../live.yaml --enforce --diff"];
    assert_snapshot!(transcript(&edited_in_git_and_the_console(), &commands));
}

#[test]
fn refusals() {
    let repository = edited_in_git_and_the_console();
    repository.write("../typo.yaml", "policy: istio\nexcludes: []");
    let commands = [
        "--base missing",
        "--config ../typo.yaml",
        "--live iop.yaml",
        "- --staged",
        "explain ignored",
    ];
    assert_snapshot!(transcript(&repository, &commands));
}

#[test]
fn help() {
    assert_snapshot!(screen(
        Sandbox::new().program("-h").env("COLUMNS", "110").run()
    ));
}
