//! The Action's download of a release, against a mock that serves one.

use sha2::{Digest, Sha256};

use crate::harness::action_job::Job;
use crate::harness::http_mock::serve;
use crate::harness::sandbox::{Outcome, Run};

const NAME: &str = "iop-lint-x86_64-unknown-linux-gnu";

/// Runs the step where only v1.2.3 is published, with this script as its program. Also returns what was installed.
fn download(action_ref: &str, program: &str, is_tampered: bool) -> (Outcome, Option<String>) {
    let mut job = Job::of_the_edit("push");
    let sandbox = &job.sandbox;
    sandbox.write(&format!("{NAME}/iop-lint"), program);
    sandbox
        .command("chmod")
        .words(&format!("+x {NAME}/iop-lint"))
        .run();
    sandbox
        .command("tar")
        .words(&format!("-czf archive {NAME}"))
        .run()
        .expect_status(0);
    let mut archive = std::fs::read(sandbox.path("archive")).unwrap();
    let sums = format!(
        "{:064x}  other.whl\n{:x}  {NAME}.tar.gz\n",
        1,
        Sha256::digest(&archive)
    );
    if is_tampered {
        archive.push(0);
    }
    let url = serve(move |request| {
        match request
            .line
            .strip_prefix("GET /tools/iop-lint/releases/download/v1.2.3/")
        {
            Some("SHA256SUMS") => (200, sums.clone().into()),
            Some(file) if file == format!("{NAME}.tar.gz") => (200, archive.clone()),
            _ => (404, Vec::new()),
        }
    });
    let folder = sandbox.path("../installed").display().to_string();
    let variables = [
        ("GITHUB_SERVER_URL", &*url),
        ("ACTION_REPOSITORY", "tools/iop-lint"),
        ("ACTION_REF", action_ref),
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", "X64"),
        ("IOP_LINT_FOLDER", &folder),
    ];
    job.variables
        .extend(variables.map(|(name, value)| (name, value.into())));
    let outcome = job.step("release", &[], serde_json::json!({}));
    let installed = std::fs::read_to_string(format!("{folder}/bin/iop-lint")).ok();
    assert_eq!(job.outputs()["found"] == "true", installed.is_some());
    (outcome, installed)
}

#[test]
#[ignore = "needs curl"]
fn a_published_release_is_installed() {
    let (outcome, installed) = download("v1.2.3", "#!/bin/sh\n", false);
    assert_eq!(
        (outcome.status, installed.as_deref()),
        (0, Some("#!/bin/sh\n"))
    );
}

#[test]
#[ignore = "needs curl"]
fn a_wrong_checksum_fails() {
    let (outcome, installed) = download("v1.2.3", "#!/bin/sh\n", true);
    assert_eq!((outcome.status, installed), (2, None));
    assert!(outcome.stdout.starts_with("::error") && outcome.stdout.contains("checksum"));
}

#[test]
#[ignore = "needs curl"]
fn without_a_release_that_runs_here_the_action_goes_on_to_build() {
    for (action_ref, program) in [
        ("v1.2.4", ""),
        ("main", ""),
        ("", ""),
        ("v1.2.3", "#!/bin/sh\nexit 127"),
    ] {
        let (outcome, installed) = download(action_ref, program, false);
        assert_eq!((outcome.status, installed), (0, None), "{action_ref}");
    }
}
