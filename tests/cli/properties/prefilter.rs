//! A shortcut never changes the answer.

use rayon::prelude::*;

use crate::harness::generated::{Change, seeds};
use crate::harness::sandbox::{Run, Sandbox, gateway};

/// Returns whether anything was found.
fn assert_same(repository: &Sandbox, arguments: &str, case: &str) -> bool {
    let with = repository.report(arguments);
    let without = repository
        .program(arguments)
        .env("IOP_LINT_NO_PREFILTER", "1")
        .report();
    let [with, without] =
        [with, without].map(|outcome| (outcome.status, outcome.stdout, outcome.stderr));
    assert_eq!(with, without, "{case}: {arguments}");
    with.1.contains("\"rule\"")
}

#[test]
fn on_and_off_agree_on_random_edits_in_every_mode() {
    let with_findings = seeds(100).into_par_iter().filter(|&seed| {
        let change = Change::random(seed);
        let (repository, case) = (change.staged(), format!("seed {seed}"));
        assert_same(&repository, "", &case);
        assert_same(&repository, "plan --staged", &case);
        change
            .modes(&repository)
            .iter()
            .filter(|mode| assert_same(&repository, mode, &case))
            .count()
            > 0
    });
    assert!(
        with_findings.count() >= seeds(100).count() / 4,
        "too few edits give a finding to compare"
    );
}

#[test]
fn a_kind_that_is_spelt_with_escapes_is_found() {
    let escaped = |count| gateway(count).replace("IstioOperator", r#""Istio\x4fperator""#);
    let repository = Sandbox::committed(&[("iop.yaml", &escaped(2))]);
    repository.write("iop.yaml", escaped(3));
    assert!(assert_same(&repository, "--base HEAD", "escapes"));
}

#[test]
fn an_audit_sees_an_uncommitted_edit_that_leaves_no_trace_in_the_inputs() {
    let patch =
        "[{op: replace, path: /spec/components/egressGateways/0/k8s/replicaCount, value: 5}]";
    let flux = format!(
        "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: mesh}}
spec: {{path: mesh, prune: true, patches: [{{target: {{kind: IstioOperator}}, patch: '{patch}'}}]}}"
    );
    let repository = Sandbox::committed(&[("mesh/iop.yaml", &gateway(2)), ("flux.yaml", &flux)]);
    repository.write("flux.yaml", "# gone");
    assert!(
        repository
            .report("")
            .rules()
            .contains(&"mesh-removed".into())
    );
}

#[test]
fn an_audit_sees_an_unstaged_edit_of_the_same_size_with_any_index() {
    for setup in ["--index-version 2", "--index-version 4", "--split-index"] {
        let repository = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
        repository.git(&format!("update-index {setup}"));
        let file = || {
            std::fs::File::options()
                .write(true)
                .open(repository.path("iop.yaml"))
                .unwrap()
        };
        let time = file().metadata().unwrap().modified().unwrap();
        assert_eq!(
            repository.report("").rules(),
            ["unenforced-field"; 2],
            "{setup}"
        );
        repository.write("iop.yaml", gateway(3));
        file().set_modified(time).unwrap();
        assert_same(&repository, "", setup);
        repository.write("iop.yaml", gateway(4));
        assert_eq!(
            repository.report("").rules(),
            ["ignored-edit", "unenforced-field"],
            "{setup}"
        );
    }
}

/// git takes a file that is as new as the index for one that may have been edited.
fn backdate_and_stage(repository: &Sandbox, path: &str) {
    let file = std::fs::File::options()
        .write(true)
        .open(repository.path(path))
        .unwrap();
    file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 30))
        .unwrap();
    repository.git("add -A");
}

#[test]
fn staged_content_is_judged_whatever_the_disk_has_since() {
    let repository = Sandbox::committed(&[("mesh/iop.yaml", &gateway(2))]);
    repository.write("mesh/iop.yaml", gateway(3));
    backdate_and_stage(&repository, "mesh/iop.yaml");
    let staged_count = || repository.report("--staged").only_finding()["after"].clone();
    assert_eq!(staged_count(), 3);

    repository.write("mesh/iop.yaml", gateway(4));
    repository.write("mesh/kustomization.yaml", "resources: [untracked.yaml]");
    assert_eq!(staged_count(), 3);
    std::fs::remove_dir_all(repository.path("mesh")).unwrap();
    assert_eq!(staged_count(), 3);
}

#[test]
fn staged_content_is_judged_as_a_filter_stores_it() {
    let repository = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    repository.write(".gitattributes", "iop.yaml filter=count");
    repository
        .command("git")
        .args(["config", "filter.count.clean", "sed 's/Count: 3/Count: 7/'"])
        .run();
    repository.write("iop.yaml", gateway(3));
    backdate_and_stage(&repository, "iop.yaml");
    let mut program = repository.program("--staged");
    assert_eq!(
        program
            .env("GIT_LITERAL_PATHSPECS", "1")
            .report()
            .only_finding()["after"],
        7
    );
}
