//! `--pre-commit`, on its own and under the real pre-commit.

use serde_json::{Value as Json, json};

use crate::harness::sandbox::{
    NOTHING, Outcome, PROGRAM, Run, Sandbox, assert_holds, gateway, pilot, shipped, text,
};

fn stage(repository: &Sandbox, content: &str) {
    repository.write("iop.yaml", content);
    repository.git("add -A");
}

#[test]
fn it_is_silent_when_all_is_well() {
    let repository = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    repository.write("README.md", "kind: IstioOperator\n: [");
    stage(&repository, &gateway("2 # enough"));
    let outcome = repository
        .lint("--pre-commit iop.yaml README.md")
        .expect_status(0);
    assert_eq!((outcome.stdout, outcome.stderr), Default::default());
}

#[test]
fn an_untouched_file_is_audited_for_errors_only() {
    let repository = Sandbox::committed(&[
        ("a/iop.yaml", &gateway(2)),
        ("b/iop.yaml", &pilot("replicas: 2")),
    ]);
    let outcome = repository
        .report("--pre-commit a/iop.yaml b/iop.yaml")
        .expect_status(1);
    assert_eq!(outcome.places(), ["b/iop.yaml:8 unknown-field"]);
}

#[test]
fn a_range_is_read_from_git_whatever_the_disk_holds() {
    let repository = Sandbox::committed(&[]);
    repository.git("checkout -qb topic");
    let [from, to] = [2, 3].map(|replicas| {
        repository.write("iop.yaml", gateway(replicas));
        repository.commit()
    });
    repository.git("checkout -q main");
    let mut hook = repository.program("--pre-commit iop.yaml");
    assert_eq!(
        hook.env("PRE_COMMIT_FROM_REF", from)
            .env("PRE_COMMIT_TO_REF", to)
            .report()
            .rules(),
        ["ignored-edit"]
    );
}

#[test]
fn work_that_has_not_shipped_can_be_reworked() {
    let repository = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    repository.git("update-ref refs/remotes/origin/HEAD HEAD");
    stage(&repository, &gateway("3 # iop-lint: accept scaled by hand"));
    repository.commit();
    let reworks = [gateway(2), gateway("4 # iop-lint: accept scaled by hand")];
    let rules_of = |content: &String| {
        stage(&repository, content);
        repository.report("--pre-commit iop.yaml").rules()
    };
    assert_eq!(reworks.each_ref().map(rules_of), [NOTHING; 2]);
    repository.git("update-ref refs/remotes/origin/HEAD HEAD");
    assert_eq!(reworks.each_ref().map(rules_of), [["ignored-edit"]; 2]);
}

#[test]
fn a_file_may_be_called_like_a_command_or_a_flag() {
    let repository = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    repository.write("adopt", "");
    repository.write("--fix", "");
    stage(&repository, &gateway(3));
    assert_eq!(
        repository
            .report("--pre-commit adopt --fix iop.yaml")
            .rules(),
        ["ignored-edit"]
    );
}

/// The shipped `iop-lint-system` hook, with the binary under test in place of the one on the PATH.
fn with_pre_commit() -> Sandbox {
    let mut hook = shipped_hooks()[1].take();
    hook["entry"] = text(&hook["entry"])
        .replacen("iop-lint", &format!("'{PROGRAM}'"), 1)
        .into();
    let config = json!({"repos": [{"repo": "local", "hooks": [hook]}]}).to_string();
    let repository = Sandbox::with(&[(".pre-commit-config.yaml", &config)]);
    repository.git("init -q -b main");
    run(&repository, "pre-commit", "install").expect_status(0);
    repository
}

fn shipped_hooks() -> Json {
    serde_yaml::from_str(&shipped(".pre-commit-hooks.yaml")).unwrap()
}

#[test]
fn the_two_hooks_differ_only_in_where_the_program_comes_from() {
    let mut hooks = shipped_hooks();
    (hooks[0]["id"], hooks[0]["language"]) = ("iop-lint-system".into(), "system".into());
    assert_eq!(hooks[0], hooks[1]);
}

fn run(repository: &Sandbox, program: &str, arguments: &str) -> Outcome {
    repository.command(program).words(arguments).run()
}

#[test]
#[ignore = "needs pre-commit"]
fn the_real_pre_commit_stops_an_ignored_edit_by_every_route() {
    let repository = with_pre_commit();
    stage(&repository, &gateway(2));
    let first = run(&repository, "git", "commit -m first").expect_status(0);
    assert_holds(&first.stderr, &["warning[unenforced-field]"]);
    run(&repository, "pre-commit", "run --all-files").expect_status(0);

    let is_stopped = |program, arguments| {
        let outcome = run(&repository, program, arguments).expect_status(1);
        assert_holds(
            &(outcome.stdout + &outcome.stderr),
            &["error[ignored-edit]", "iop.yaml:14:25"],
        );
    };
    repository.write("iop.yaml", gateway(3));
    is_stopped("git", "commit -a -m edit");
    is_stopped("git", "commit -m edit iop.yaml");
    is_stopped("pre-commit", "run --all-files");
    repository.git("add -A");
    is_stopped("git", "commit -m edit");
    is_stopped("git", "commit --amend --no-edit");
    repository.git("commit -q --no-verify -m edit");
    is_stopped("pre-commit", "run --from-ref HEAD^ --to-ref HEAD");

    stage(&repository, &gateway("4 # iop-lint: accept scaled by hand"));
    run(&repository, "git", "commit -m accepted").expect_status(0);
}

#[cfg(unix)]
#[test]
fn a_pass_says_so_if_a_manifest_could_not_be_read() {
    let repository = Sandbox::committed(&[("iop.yaml", &gateway(2)), ("app/other.yaml", "a: 1")]);
    // A sparse checkout of a partial clone has a file neither on the disk nor among its objects.
    let blob = repository.git("rev-parse HEAD:app/other.yaml");
    repository.git("update-index --skip-worktree app/other.yaml");
    for path in [
        "app/other.yaml".into(),
        format!(".git/objects/{}/{}", &blob[..2], &blob[2..]),
    ] {
        std::fs::remove_file(repository.path(&path)).unwrap();
    }
    stage(&repository, &gateway("2 # as before"));
    let outcome = repository.lint("--pre-commit iop.yaml").expect_status(0);
    assert_holds(&outcome.stdout, &["Not checked: 1 unreadable manifest"]);
}
