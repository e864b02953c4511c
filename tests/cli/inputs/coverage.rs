//! Each changed file is judged, unchecked or unrelated, however git holds it.

use serde_json::json;

use crate::harness::sandbox::{Run, Sandbox, annotated, assert_holds, gateway, shipped, text};

const COMMAND: &str = "commands: [{name: prod, inputs: ['mesh/**'], run: [sh, mesh/render]}]";

fn with_command(script: &str) -> Sandbox {
    let repository = Sandbox::committed(&[
        (".iop-lint.yaml", COMMAND),
        ("mesh/render", script),
        ("mesh/template", &gateway("COUNT")),
        ("mesh/count", "# pods\n2\n"),
    ]);
    repository.write("mesh/count", "# pods\n3\n");
    repository
}

#[test]
fn a_command_runs_only_with_exec_and_its_finding_is_at_the_edited_input() {
    let repository =
        with_command("touch ran; sed \"s/COUNT/$(tail -1 mesh/count)/\" mesh/template");
    let skipped = repository.report("--base HEAD").only_finding();
    assert_eq!(skipped["rule"], "unchecked");
    assert_holds(&text(&skipped["help"]), &["--exec"]);
    repository.write(".iop-lint.yaml", format!("{COMMAND} # reworded"));
    let found = repository.report("--base HEAD --exec").only_finding();
    let shown = ["rule", "path", "line", "root", "after"].map(|field| &found[field]);
    assert_eq!(
        json!(shown),
        json!(["ignored-edit", "mesh/count", 2, "prod", 3])
    );
    assert!(!repository.path("ran").exists());
}

#[test]
fn a_command_that_fails_or_floods_is_unchecked_with_the_cause() {
    for (script, cause) in [
        (
            "echo no such environment >&2; exit 1",
            "no such environment",
        ),
        ("yes", "32 MiB"),
        ("true", "no IstioOperator"),
    ] {
        let found = with_command(script)
            .report("--base HEAD --exec")
            .only_finding();
        assert_eq!(found["rule"], "unchecked");
        assert_holds(&text(&found["message"]), &[cause]);
    }
}

#[test]
fn verbose_says_what_became_of_each_changed_file() {
    let repository = Sandbox::committed(&[
        ("mesh/iop.yaml", &gateway(2)),
        ("mesh/kustomization.yaml", "resources: [iop.yaml]"),
    ]);
    repository.write("mesh/iop.yaml", gateway(3));
    repository.write("install.py", format!("apply('''\n{}''')", gateway(2)));
    repository.write("README.md", gateway(2));
    let expected = json!([
        {"path": "README.md", "status": "unrelated", "roots": []},
        {"path": "install.py", "status": "unchecked", "roots": []},
        {"path": "mesh/iop.yaml", "status": "judged", "roots": ["mesh"]},
    ]);
    assert_eq!(
        repository.report("--base HEAD --verbose").json()["coverage"],
        expected
    );
    assert_holds(
        &repository.lint("--base HEAD --verbose").stderr,
        &["root mesh\n", "unrelated README.md: it is prose\n"],
    );
    assert!(
        repository
            .report("--base HEAD")
            .json()
            .get("coverage")
            .is_none()
    );
}

#[test]
fn a_submodule_bump_is_judged_if_it_is_checked_out_and_else_unchecked() {
    let repository = Sandbox::committed(&[("README.md", "")]);
    repository.git("init -q mesh");
    for count in [2, 3] {
        repository.write("mesh/iop.yaml", gateway(count));
        repository.git("-C mesh add -A");
        repository.git("-C mesh commit -qm count");
        if count == 2 {
            repository.commit();
        }
    }
    repository.git("add mesh");
    repository.write("README.md", "pre-commit passes this file alone");
    repository.git("add README.md");
    for mode in ["--staged", "--base HEAD", "--pre-commit README.md"] {
        assert_eq!(repository.report(mode).rules(), ["ignored-edit"], "{mode}");
    }
    std::fs::remove_dir_all(repository.path("mesh")).unwrap();
    assert_eq!(repository.report("--staged").rules(), ["unchecked"]);
}

#[test]
fn a_file_outside_the_sparse_cone_or_under_gitignore_is_read() {
    let repository = Sandbox::committed(&[("mesh/iop.yaml", &gateway(2)), ("apps/a.txt", "")]);
    repository.write("mesh/iop.yaml", gateway(3));
    repository.write(".gitignore", "iop.yaml");
    repository.commit();
    assert_eq!(repository.report("").rules(), ["unenforced-field"; 2]);
    repository.git("sparse-checkout set apps");
    assert_eq!(repository.report("--base HEAD~1").rules(), ["ignored-edit"]);
}

#[test]
fn ciphertext_and_pointers_are_not_taken_for_empty_files() {
    for content in [
        "\0GITCRYPT\0@",
        "version https://git-lfs.github.com/spec/v1\noid sha256:@\nsize 1\n",
        "U2FsdGVkX1abcdefghijklmnopqrstuvwxyzABCDEFGHIJ@\n",
    ] {
        let repository = Sandbox::committed(&[("iop.yaml", &content.replace('@', "1"))]);
        repository.write("iop.yaml", content.replace('@', "2"));
        assert_eq!(
            repository.report("--base HEAD").rules(),
            ["unchecked"],
            "{content:?}"
        );
    }
}

#[test]
#[cfg(unix)]
fn a_link_that_is_pointed_elsewhere_is_an_edit() {
    let repository = Sandbox::with(&[("a.txt", &gateway(2)), ("b.txt", &gateway(3))]);
    std::os::unix::fs::symlink("a.txt", repository.path("iop.yaml")).unwrap();
    repository.git("init -q");
    repository.commit();
    std::fs::remove_file(repository.path("iop.yaml")).unwrap();
    std::os::unix::fs::symlink("b.txt", repository.path("iop.yaml")).unwrap();
    assert_eq!(repository.report("--base HEAD").rules(), ["ignored-edit"]);
}

#[test]
fn an_empty_pipe_is_refused() {
    let repository = Sandbox::with(&[("old.yaml", &gateway(2))]);
    repository
        .program("- --base-dir old.yaml")
        .run()
        .expect_refusal(&["empty"]);
}

#[test]
fn the_hook_says_that_all_files_leaves_committed_edits_unjudged() {
    let repository = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    assert_eq!(
        repository
            .lint("--pre-commit iop.yaml")
            .expect_status(0)
            .stdout,
        "Not checked: committed edits: use --base REV.\n"
    );
}
#[test]
fn a_manifest_that_git_lacks_is_counted_and_other_missing_blobs_are_not() {
    let repository = Sandbox::committed(&[
        ("iop.yaml", &gateway(2)),
        ("flux.yaml", "a: 1"),
        ("logo.png", "old"),
    ]);
    let lost =
        ["flux.yaml", "logo.png"].map(|path| repository.git(&format!("rev-parse HEAD:{path}")));
    repository.write("iop.yaml", gateway(3));
    repository.write("logo.png", "new");
    repository.commit();
    for id in lost {
        std::fs::remove_file(repository.path(&format!(".git/objects/{}/{}", &id[..2], &id[2..])))
            .unwrap();
    }
    // A file that is checked out unchanged would be read from the disk.
    std::fs::remove_file(repository.path("flux.yaml")).unwrap();
    let outcome = repository
        .lint("--base HEAD~1 --head HEAD")
        .expect_status(1);
    assert_holds(
        &outcome.stdout,
        &["ignored-edit", "Not checked: 1 unreadable manifest,"],
    );
}
#[test]
fn a_deleted_file_of_possible_values_is_unchecked() {
    let repository = Sandbox::committed(&[
        (
            "chart/Chart.yaml",
            "{apiVersion: v2, name: mesh, version: 1.0.0}",
        ),
        ("chart/templates/iop.yaml", &gateway("{{ .Values.pods }}")),
        ("prod.yaml", "pods: 4"),
    ]);
    repository.git("rm -q prod.yaml");
    assert_eq!(
        repository.report("--staged").only_finding()["path"],
        "prod.yaml"
    );
}

/// Two copies of a gateway, which a command renders. Each run adds a line to `../runs`.
#[cfg(unix)]
fn rendered_by_a_command(old: &str, new: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[("old/mesh.in", old), ("new/mesh.in", new)]);
    let script = format!(
        "echo run >>'{}'; cat mesh.in",
        sandbox.path("../runs").display()
    );
    let command =
        serde_json::json!({"name": "prod", "inputs": ["mesh.in"], "run": ["sh", "-c", script]});
    sandbox.write(".iop-lint.yaml", format!("commands: [{command}]"));
    sandbox
}

#[cfg(unix)]
#[test]
fn a_command_runs_once_for_each_side_though_the_plan_is_written_too() {
    let sandbox = rendered_by_a_command(&gateway(2), &gateway(3));
    sandbox
        .lint("new --base-dir old --exec --output plan-human=plan")
        .expect_status(1);
    assert_eq!(sandbox.read("../runs"), "run\nrun\n");
    assert_eq!(
        sandbox.read("plan"),
        sandbox.lint("plan new --base-dir old --exec").stdout
    );
}

#[cfg(unix)]
#[test]
fn other_line_breaks_do_not_hide_the_edited_line() {
    let [old, new] = [2, 3].map(|count| format!("note: 3\n{}", gateway(count)));
    let sandbox = rendered_by_a_command(&old, &new.replace('\n', "\r\n"));
    assert_eq!(
        sandbox.report("new --base-dir old --exec").places(),
        ["new/mesh.in:15 ignored-edit"]
    );
}

#[cfg(unix)]
#[test]
fn a_command_runs_once_for_each_commit_when_history_is_read() {
    let sandbox = Sandbox::new();
    let script = format!("tee -a '{}' <mesh.in", sandbox.path("../runs").display());
    let command = json!({"name": "prod", "inputs": ["mesh.in"], "run": ["sh", "-c", script]});
    sandbox.write(".iop-lint.yaml", format!("commands: [{command}]"));
    sandbox.write("../live.yaml", shipped("examples/live.yaml"));
    sandbox.git("init -q");
    for count in [1, 2, 3] {
        sandbox.write("mesh.in", annotated(&gateway(count)));
        sandbox.commit();
    }
    sandbox.write("mesh.in", annotated(&gateway(4)));
    sandbox
        .lint("--base HEAD --exec --live ../live.yaml")
        .expect_status(1);
    assert_eq!(sandbox.read("../runs").matches("replicaCount").count(), 4);
}
