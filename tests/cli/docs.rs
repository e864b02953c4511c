//! The examples in the manual give the output that it shows.

use crate::sandbox::{PROJECT, Run, Sandbox, shipped};

/// Runs each `console` block in a copy of `examples/`. Returns how many commands there were.
fn run_examples(page: &str) -> usize {
    let sandbox = Sandbox::new();
    for entry in walkdir::WalkDir::new(format!("{PROJECT}/examples"))
        .into_iter()
        .map(Result::unwrap)
    {
        let path = entry
            .path()
            .strip_prefix(PROJECT)
            .unwrap()
            .to_str()
            .unwrap();
        entry
            .file_type()
            .is_file()
            .then(|| sandbox.write(path, shipped(path)));
    }
    let text = shipped(page);
    let blocks = text
        .split("```console\n$ ")
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0);
    let run = |block: &str| {
        let (command, shown) = block.split_once('\n').unwrap();
        let arguments = command
            .strip_prefix("cargo run -q --")
            .or(command.strip_prefix("iop-lint"))
            .unwrap();
        let outcome = sandbox.program(arguments).run();
        assert_eq!(outcome.stdout + &outcome.stderr, shown, "{page}: {command}");
    };
    blocks.map(run).count()
}

#[test]
fn the_readme_shows_real_output() {
    assert_eq!(run_examples("README.md"), 1);
}

#[test]
fn the_page_on_console_edits_shows_real_output() {
    assert_eq!(run_examples("docs/console-edits.md"), 3);
}

#[test]
fn the_page_on_versions_shows_real_output() {
    assert_eq!(run_examples("docs/versions.md"), 1);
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
    ];
    let sandbox = Sandbox::with(&named);
    sandbox.write(".iop-lint.yaml", config);
    sandbox.lint("").expect_status(0);
}
