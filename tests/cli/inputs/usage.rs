//! Exit statuses, streams and the small commands.

use crate::harness::sandbox::{Run, Sandbox, annotated, assert_holds, gateway};

#[test]
fn a_warning_fails_an_audit_but_not_a_change() {
    let sandbox = Sandbox::with(&[("new/iop.yaml", &gateway(2)), ("old/other.yaml", "")]);
    let statuses = [
        "",
        "--fail-on error",
        "--base-dir old",
        "--base-dir old --fail-on warning",
    ]
    .map(|flags| sandbox.lint(&format!("new {flags}")).status);
    assert_eq!(statuses, [1, 0, 0, 1]);
}

#[test]
fn the_summary_counts_zero_and_names_what_was_not_checked() {
    assert_eq!(
        Sandbox::new().lint("").expect_status(0).stdout,
        "No findings in 0 IstioOperators.\n"
    );
    let outcome = Sandbox::with(&[("iop.yaml", &annotated(&gateway(2)))])
        .lint("")
        .expect_status(0);
    assert_holds(
        &outcome.stdout,
        &[
            "use --staged",
            "use --live FILE; 1 annotated IstioOperator would overwrite",
        ],
    );
}

#[test]
fn standard_input_can_be_audited_or_compared() {
    let sandbox = Sandbox::with(&[("old.yaml", &gateway(2))]);
    let outcome = sandbox
        .program("- --base-dir old.yaml --format json")
        .run_with(&gateway(3));
    assert_eq!(outcome.places(), ["<stdin>:14 ignored-edit"]);
    assert_eq!(
        sandbox
            .program("- --format json")
            .run_with(&gateway(3))
            .rules(),
        ["unenforced-field"; 2]
    );
}

#[test]
fn a_file_named_outright_is_read_whatever_its_name() {
    let sandbox = Sandbox::with(&[("mesh.txt", &gateway(2))]);
    assert_eq!(
        [".", "mesh.txt"].map(|path| sandbox.report(path).rules().len()),
        [0, 2]
    );
}

#[test]
fn what_cannot_be_done_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.lint("missing").expect_refusal(&["missing"]);
    sandbox
        .lint("--base-dir missing")
        .expect_refusal(&["missing"]);
    sandbox
        .lint("--staged --base main")
        .expect_refusal(&["--staged", "--base"]);
    sandbox.lint("--head main").expect_refusal(&["--base"]);
    sandbox
        .lint("--mesh-version latest")
        .expect_refusal(&["latest"]);
    sandbox
        .lint("--staged plan")
        .expect_refusal(&["go after the subcommand"]);
    sandbox
        .lint("explain ignore-edit")
        .expect_refusal(&["did you mean `ignored-edit`"]);
}

#[test]
fn colour_follows_the_flag_and_then_the_environment() {
    let sandbox = Sandbox::with(&[("iop.yaml", &gateway(2))]);
    let is_coloured = |flags, variables: &[&str]| {
        sandbox
            .program(flags)
            .envs(variables.iter().map(|name| (name, "1")))
            .run()
            .stdout
            .contains('\x1b')
    };
    assert!(!is_coloured("", &[]));
    assert!(is_coloured("", &["CLICOLOR_FORCE"]));
    assert!(!is_coloured("", &["CLICOLOR_FORCE", "NO_COLOR"]));
    assert!(is_coloured("--color always", &["NO_COLOR"]));
    assert!(!is_coloured("--color always --format json", &[]));
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Sandbox::new()
            .lint(&format!("completions {shell}"))
            .expect_status(0)
            .stdout;
        assert_holds(&script, &["adopt", "mesh-version"]);
    }
}

#[test]
fn the_output_is_the_same_for_any_number_of_threads() {
    let sandbox = Sandbox::new();
    (0..60).for_each(|index| {
        sandbox.write(
            &format!("{}/{index}/iop.yaml", index % 7),
            gateway(index + 2),
        )
    });
    for command in ["--format json", "plan"] {
        let [one, many] = ["1", "8"].map(|threads| {
            sandbox
                .program(command)
                .env("RAYON_NUM_THREADS", threads)
                .run()
        });
        assert_holds(&one.stdout, &["3/59/iop.yaml"]);
        assert_eq!(one.stdout, many.stdout);
    }
}

#[test]
fn a_reader_that_stops_early_is_no_failure() {
    let sandbox = Sandbox::with(&[("iop.yaml", &gateway(2))]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = sandbox
        .program("--fail-on never")
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}
