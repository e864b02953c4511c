//! The Action's main step.

use serde_json::Value as Json;

use crate::harness::action_job::{Job, remote};
use crate::harness::sandbox::{PROGRAM, Run, Sandbox, assert_holds, gateway, shipped};

const ZEROS: &str = "0000000000000000000000000000000000000000";
const EDIT: &str =
    "::error file=iop.yaml,line=14,endLine=14,col=25,endColumn=26,title=ignored-edit::";

#[test]
fn every_event_with_a_base_finds_the_edit_from_a_shallow_checkout() {
    for event in ["pull_request", "push", "merge_group"] {
        let job = Job::of_the_edit(event);
        assert_holds(&job.run(&[]).expect_status(1).stdout, &[EDIT]);
        assert_holds(
            &job.summary(),
            &[
                "1 error in 1 IstioOperator",
                "kubectl -n",
                "#L14) | 2 | 3 | - | ignored |",
            ],
        );
        assert_eq!(job.sandbox.read("../output"), "exit-code=1\n");
    }
}

#[test]
fn a_test_merge_is_judged_against_its_first_parent_not_the_events_older_base() {
    let (remote, old, _) = remote();
    remote.git(&format!("checkout -qb proposal {old}"));
    remote.write("README.md", "unrelated");
    let proposed = remote.commit();
    remote.git("checkout -q topic");
    remote.git("merge -q --no-ff -m merge proposal");
    Job::new(remote, "pull_request", &old, &proposed)
        .run(&[])
        .expect_status(0);
}

#[test]
fn a_force_push_counts_the_commits_that_it_drops() {
    let (remote, old, new) = remote();
    remote.git("checkout -q main");
    let outcome = Job::new(remote, "push", &new, &old)
        .run(&[])
        .expect_status(1);
    assert_holds(&outcome.stdout, &[EDIT, "replicas: 2"]);
}

#[test]
fn a_new_branch_is_judged_against_the_default_one_and_that_against_nothing() {
    let (branch, _, new) = remote();
    assert_holds(
        &Job::new(branch, "push", ZEROS, &new)
            .run(&[])
            .expect_status(1)
            .stdout,
        &[EDIT],
    );
    let (first, old, _) = remote();
    first.git("checkout -q main");
    assert_holds(
        &Job::new(first, "push", ZEROS, &old)
            .run(&[])
            .expect_status(0)
            .stdout,
        &["unenforced-field"],
    );
}

#[test]
fn a_base_that_cannot_be_fetched_fails_and_says_how_to_get_it() {
    let job = Job::of_the_edit("pull_request");
    job.sandbox.git("-C ../job remote set-url origin ../gone");
    assert_holds(
        &job.run(&[]).expect_status(2).stdout,
        &["::error title=iop-lint::", "fetch-depth: 0"],
    );
    assert_holds(&job.summary(), &["Could not check", "fetch-depth: 0"]);
}

#[test]
fn a_whole_clone_needs_no_remote() {
    let job = Job::of_the_edit("push");
    job.sandbox.git("-C ../job fetch -q --unshallow origin");
    job.sandbox.git("-C ../job remote set-url origin ../gone");
    job.run(&[]).expect_status(1);
    job.run(&[("base", "main")]).expect_status(1);
}

#[test]
fn without_a_base_it_says_that_edits_went_unchecked() {
    let (remote, old, new) = remote();
    remote.git("checkout -q main");
    for job in [
        Job::new(remote, "pull_request_target", &old, &new),
        Job::of_the_edit("schedule"),
    ] {
        let outcome = job.run(&[("fail-on", "error")]).expect_status(0);
        assert_holds(
            &outcome.stdout,
            &["::warning title=iop-lint::Edits were not checked"],
        );
    }
}

#[test]
fn the_base_input_may_name_what_the_checkout_lacks() {
    for base in ["main", "origin/main", "HEAD~4"] {
        assert_holds(
            &Job::of_the_edit("schedule")
                .run(&[("base", base)])
                .expect_status(1)
                .stdout,
            &[EDIT],
        );
    }
}

#[test]
fn the_snapshot_reaches_the_plan_and_sarif_is_written_despite_a_finding() {
    let job = Job::of_the_edit("push");
    job.sandbox
        .write("../job/a snapshot.yaml", shipped("examples/live.yaml"));
    job.sandbox.write("../job/plan/other.yaml", "");
    let inputs = [
        ("live", "a snapshot.yaml\n"),
        ("sarif", "out/iop.sarif"),
        ("path", "plan\n  iop.yaml\n"),
    ];
    job.run(&inputs).expect_status(1);
    assert_holds(&job.summary(), &["#L14) | 2 | 3 | 5 | ignored |"]);
    let sarif: Json = serde_json::from_str(&job.sandbox.read("../job/out/iop.sarif")).unwrap();
    assert_eq!(sarif["runs"][0]["results"][0]["ruleId"], "ignored-edit");
}

#[test]
fn the_other_inputs_reach_the_program() {
    let job = Job::of_the_edit("push");
    job.sandbox.write("../job/lenient.yaml", "fail-on: never");
    for input in [
        ("policy", "istio"),
        ("mesh-version", "1.8.4"),
        ("fail-on", "never"),
        ("config", "lenient.yaml"),
    ] {
        job.run(&[input, ("helm", "true")]).expect_status(0);
    }
}

#[test]
fn an_input_is_neither_code_nor_a_flag_nor_a_workflow_command() {
    let job = Job::of_the_edit("push");
    for name in [
        "path",
        "base",
        "live",
        "config",
        "policy",
        "mesh-version",
        "fail-on",
        "helm",
        "comment",
    ] {
        for value in [
            "$(touch injected); `touch injected`\n::notice::x ##[x]",
            "--upload-pack=touch injected",
        ] {
            let outcome = job.run(&[(name, value)]).expect_status(2);
            assert!(
                outcome.stdout.starts_with("::error title=iop-lint::"),
                "{name}: {outcome:#?}"
            );
            assert_eq!(outcome.stdout.lines().count(), 1, "{name}");
            assert!(
                !(outcome.stdout + &outcome.stderr).contains("##["),
                "{name}"
            );
        }
    }
    assert!(!job.sandbox.path("../job/injected").exists());
}

#[test]
fn the_cache_key_follows_the_source_even_when_the_action_is_a_folder_of_the_repository() {
    let repository = Sandbox::committed(&[
        ("tools/lint/action/build.sh", &shipped("action/build.sh")),
        ("tools/lint/action/common.sh", &shipped("action/common.sh")),
    ]);
    let key_with = |code: &str| {
        for path in ["Cargo.toml", "Cargo.lock", "src/main.rs", "rules/a.md"] {
            repository.write(
                &format!("tools/lint/{path}"),
                if path.ends_with(".rs") { code } else { "" },
            );
        }
        repository.write("../output", "");
        let mut bash = repository.command("bash");
        bash.envs([
            ("RUNNER_OS", "Linux"),
            ("RUNNER_ARCH", "X64"),
            ("RUNNER_TEMP", "/temp"),
        ]);
        bash.env("GITHUB_OUTPUT", repository.path("../output"));
        bash.words("tools/lint/action/build.sh identify")
            .run()
            .expect_status(0);
        repository.read("../output")
    };
    let first = key_with("one");
    assert_holds(
        &first,
        &["key=iop-lint-Linux-X64-", "\nfolder=/temp/iop-lint-"],
    );
    assert_eq!(key_with("one"), first);
    assert_ne!(key_with("two"), first);
}

#[test]
fn a_blobless_checkout_fetches_the_old_side() {
    let job = Job::of_the_edit("push");
    job.sandbox.git("config uploadpack.allowFilter true");
    std::fs::remove_dir_all(job.sandbox.path("../job")).unwrap();
    job.sandbox.git(&format!(
        "clone -q --filter=blob:none file://{} ../job",
        job.sandbox.path("").display()
    ));
    assert_holds(&job.run(&[]).expect_status(1).stdout, &["ignored-edit"]);
}

#[test]
fn commands_run_only_with_the_exec_input() {
    let job = Job::of_the_edit("push");
    job.sandbox.write(
        "../job/.iop-lint.yaml",
        "commands: [{name: prod, inputs: [iop.yaml], run: [cat, iop.yaml]}]",
    );
    assert_holds(&job.run(&[]).expect_status(0).stdout, &["unchecked"]);
    assert_holds(
        &job.run(&[("exec", "true")]).expect_status(1).stdout,
        &["ignored-edit", "root: prod"],
    );
}

#[test]
fn the_program_runs_once_for_all_reports() {
    let mut job = Job::of_the_edit("push");
    let counter = format!("#!/bin/sh\necho run >>../runs\nexec '{PROGRAM}' \"$@\"\n");
    job.sandbox.write("../counter", counter);
    job.sandbox.command("chmod").words("+x ../counter").run();
    job.variables.insert("IOP_LINT", "../counter".into());
    job.run(&[("sarif", "a.sarif"), ("comment", "true")])
        .expect_status(1);
    assert_eq!(job.sandbox.read("../runs"), "run\n");
}

#[test]
fn findings_and_the_plan_link_to_their_lines() {
    let job = Job::of_the_edit("push");
    job.run(&[]).expect_status(1);
    let line = format!(
        "https://example.com/platform/mesh/blob/{}/iop.yaml#L14",
        job.sandbox.git("rev-parse HEAD")
    );
    assert_holds(
        &job.summary(),
        &[
            &format!("[iop.yaml:14:25]({line})"),
            &format!("| [replicas]({line}) |"),
        ],
    );
}

#[test]
#[ignore = "needs helm"]
fn a_chart_is_rendered_unless_the_no_helm_input_is_set() {
    let job = Job::of_the_edit("push");
    job.sandbox.write(
        "../job/chart/Chart.yaml",
        "{apiVersion: v2, name: mesh, version: 1.0.0}",
    );
    job.sandbox.write(
        "../job/chart/templates/iop.yaml",
        gateway("{{ 2 }}\n          replicas: 2"),
    );
    let audit = |no_helm| job.run(&[("path", "chart"), ("no-helm", no_helm)]).stdout;
    assert_holds(&audit("false"), &["unknown-field"]);
    assert_holds(&audit("true"), &["unchecked"]);
}
