//! `--fix` and `--diff`.

use crate::harness::sandbox::{Sandbox, annotated, assert_holds, gateway, pilot};

#[test]
fn a_boolean_annotation_is_quoted_with_a_word_on_the_takeover() {
    let right = annotated(&gateway("2 # kept"));
    let sandbox = Sandbox::with(&[("iop.yaml", &right.replace("'true'", "true"))]);
    assert_holds(
        &sandbox.lint("--fix").expect_status(0).stderr,
        &["takeover"],
    );
    assert_eq!(sandbox.read("iop.yaml"), right);
}

#[test]
fn istiod_is_renamed_and_the_diff_only_shows_it() {
    let right = pilot("priorityClassName: mesh");
    let wrong = right.replace("pilot:", "istiod:");
    let sandbox = Sandbox::with(&[("iop.yaml", &wrong)]);
    assert_holds(
        &sandbox.lint("--diff").expect_status(1).stdout,
        &["-    istiod:\n+    pilot:\n"],
    );
    assert_eq!(sandbox.read("iop.yaml"), wrong);
    sandbox.lint("--fix").expect_status(0);
    assert_eq!(sandbox.read("iop.yaml"), right);
}

#[test]
fn it_neither_adds_the_annotation_nor_makes_a_duplicate_key() {
    for content in [
        gateway(2),
        pilot("priorityClassName: mesh") + "    istiod: {enabled: true}\n",
    ] {
        let sandbox = Sandbox::with(&[("iop.yaml", &content)]);
        sandbox.lint("--fix").expect_status(1);
        assert_eq!(sandbox.read("iop.yaml"), content);
    }
}

#[test]
#[cfg(unix)]
fn a_link_and_the_permissions_survive() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::with(&[(
        "real.txt",
        &annotated(&gateway(2)).replace("'true'", "true"),
    )]);
    fs::set_permissions(sandbox.path("real.txt"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.txt", sandbox.path("iop.yaml")).unwrap();
    sandbox.lint("--fix").expect_status(0);
    assert_eq!(sandbox.read("real.txt"), annotated(&gateway(2)));
    assert_eq!(
        sandbox
            .path("iop.yaml")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
}
