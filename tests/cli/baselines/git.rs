//! What each mode takes from git.

use crate::harness::sandbox::{NOTHING, Run, Sandbox, assert_holds, gateway};

const EDIT: [&str; 1] = ["mesh/iop.yaml:14 ignored-edit"];

fn repository() -> Sandbox {
    Sandbox::committed(&[("mesh/iop.yaml", &gateway(2))])
}

#[test]
fn staged_reads_the_index_and_not_the_disk() {
    let repository = repository();
    repository.write("mesh/iop.yaml", gateway(3));
    assert_eq!(
        repository.report("--staged").expect_status(0).places(),
        NOTHING
    );
    repository.git("add -A");
    repository.write("mesh/iop.yaml", gateway(2));
    assert_eq!(
        repository.report("--staged").expect_status(1).places(),
        EDIT
    );
}

#[test]
fn an_audit_judges_uncommitted_edits_too() {
    let repository = repository();
    assert_eq!(repository.report("").rules(), ["unenforced-field"; 2]);
    repository.write("mesh/iop.yaml", gateway(3));
    assert_eq!(
        repository.report("").rules(),
        ["ignored-edit", "unenforced-field"]
    );
}

#[test]
fn an_audit_copes_with_a_folder_that_head_has_as_a_file() {
    let repository = Sandbox::committed(&[("mesh", "text")]);
    repository.git("rm -q mesh");
    repository.write("mesh/iop.yaml", gateway(2));
    assert_eq!(repository.report("").rules(), ["unenforced-field"; 2]);
}

#[test]
fn an_audit_needs_no_git_program_and_says_that_edits_went_unchecked() {
    let outcome = repository()
        .program("")
        .env("PATH", "")
        .run()
        .expect_status(1);
    assert_holds(
        &outcome.stdout,
        &[
            "1 warning in 1 IstioOperator.",
            "Not checked: edits, with no baseline",
        ],
    );
}

#[test]
fn the_base_is_the_merge_base() {
    let repository = repository();
    repository.git("branch topic");
    repository.write("mesh/iop.yaml", gateway(5));
    repository.commit();
    repository.git("checkout -q topic");
    assert_eq!(repository.report("--base main").places(), NOTHING);
    repository.write("mesh/iop.yaml", gateway(3));
    assert_eq!(repository.report("--base main").only_finding()["before"], 2);
}

#[test]
fn a_renamed_file_is_followed() {
    let repository = repository();
    repository.git("mv mesh/iop.yaml mesh/asm.yaml");
    repository.write("mesh/asm.yaml", gateway(3));
    repository.git("add -A");
    assert_eq!(
        repository.report("--staged").places(),
        ["mesh/asm.yaml:14 ignored-edit"]
    );
}

#[test]
fn before_the_first_commit_every_operator_is_new() {
    let repository = Sandbox::with(&[("iop.yaml", &gateway(2))]);
    repository.git("init -q");
    repository.git("add -A");
    assert_eq!(
        repository.report("--staged").expect_status(0).rules(),
        ["unenforced-field"; 2]
    );
}

#[test]
fn while_merging_either_parents_value_is_no_edit() {
    let repository = repository();
    repository.git("checkout -qb topic");
    repository.write("mesh/iop.yaml", gateway(3));
    repository.commit();
    repository.git("checkout -q main");
    repository.git("merge -q --no-ff --no-commit topic");
    assert_eq!(repository.report("--staged").places(), NOTHING);
    repository.write("mesh/iop.yaml", gateway(4));
    repository.git("add -A");
    assert_eq!(repository.report("--staged").places(), EDIT);
}

#[test]
fn paths_start_at_the_working_directory_but_at_the_top_for_code_hosts() {
    let repository = repository();
    repository.write("mesh/iop.yaml", gateway(3));
    let inside = |arguments| {
        repository
            .program(arguments)
            .current_dir(repository.path("mesh"))
            .run()
    };
    assert_eq!(
        inside("--base HEAD --format json").places(),
        ["iop.yaml:14 ignored-edit"]
    );
    assert_holds(
        &inside("--base HEAD --format github").stdout,
        &["file=mesh/iop.yaml,"],
    );
}

#[test]
fn a_linked_worktree_has_its_own_index() {
    let repository = repository();
    repository.git("worktree add -q ../linked");
    repository.write("../linked/mesh/iop.yaml", gateway(3));
    repository.git("-C ../linked add -A");
    assert_eq!(
        repository
            .program("--staged")
            .current_dir(repository.path("../linked"))
            .report()
            .places(),
        EDIT
    );
    assert_eq!(repository.report("--staged").places(), NOTHING);
}

#[test]
fn a_baseline_that_cannot_be_had_is_refused() {
    repository()
        .lint("--base missing")
        .expect_refusal(&["`missing`", "fetch-depth: 0"]);
    Sandbox::with(&[("iop.yaml", &gateway(2))])
        .lint("--staged")
        .expect_refusal(&["not in a git repository"]);
    let unrelated = repository();
    unrelated.git("checkout -q --orphan other");
    unrelated.git("commit -qm other");
    unrelated
        .lint("--base main")
        .expect_refusal(&["no merge base"]);
}

#[test]
fn a_partial_clone_that_lacks_the_old_side_is_refused() {
    let repository = repository();
    repository.write("mesh/iop.yaml", gateway(3));
    repository.commit();
    repository.git("config uploadpack.allowFilter true");
    repository.git(&format!(
        "clone -q --filter=blob:none file://{} ../clone",
        repository.path("").display()
    ));
    let outcome = repository
        .program("--base HEAD^")
        .current_dir(repository.path("../clone"))
        .run();
    outcome.expect_refusal(&["cannot read it", "never fetches"]);
}
