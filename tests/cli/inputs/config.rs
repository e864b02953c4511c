//! `.iop-lint.yaml`, and the flags that beat it.

use crate::harness::sandbox::{NOTHING, Run, Sandbox, gateway, pilot};

const CONFIG: &str = ".iop-lint.yaml";

fn clusters(config: &str) -> Sandbox {
    let operator = pilot("nodeSelector: {pool: mesh}");
    Sandbox::committed(&[
        (CONFIG, config),
        ("east/iop.yaml", &operator),
        ("west/iop.yaml", &operator),
    ])
}

#[test]
fn a_rule_can_be_turned_off_or_given_another_level() {
    for off in ["off", "'off'"] {
        assert_eq!(
            clusters(&format!("rules: {{unenforced-field: {off}}}"))
                .report("")
                .rules(),
            NOTHING
        );
    }
    let raised = clusters("rules: {unenforced-field: error}\nfail-on: error")
        .report("east")
        .expect_status(1);
    assert_eq!(raised.only_finding()["severity"], "error");
}

#[test]
fn flags_beat_it() {
    let repository = clusters("fail-on: never\npolicy: istio");
    assert_eq!(repository.report("").rules(), NOTHING);
    assert_eq!(
        repository
            .report("--policy huawei-asm")
            .expect_status(0)
            .rules()
            .len(),
        2
    );
    repository
        .report("--policy huawei-asm --fail-on warning")
        .expect_status(1);
}

#[test]
fn it_is_found_upward_and_its_globs_start_at_it() {
    let repository = clusters("exclude: ['east/**']");
    let outcome = repository
        .program(".. ../east/iop.yaml")
        .current_dir(repository.path("west"))
        .report();
    assert_eq!(outcome.places(), ["iop.yaml:8 unenforced-field"]);
    assert_eq!(repository.report("--exclude west").places(), NOTHING);
}

#[test]
fn the_last_override_wins() {
    let config =
        "overrides:\n- {paths: ['**'], policy: istio}\n- {paths: ['west/**'], policy: huawei-asm}";
    assert_eq!(
        clusters(config).report("").places(),
        ["west/iop.yaml:8 unenforced-field"]
    );
}

#[test]
fn the_version_decides_whether_env_is_key() {
    let [old, new] = ["a", "b"].map(|value| pilot(&format!("env: [{{name: A, value: {value}}}]")));
    let sandbox = Sandbox::with(&[("old.yaml", &old), ("new.yaml", &new)]);
    let severities = |flags: &str| -> Vec<_> {
        let findings = sandbox
            .report(&format!("new.yaml --base-dir old.yaml {flags}"))
            .findings();
        findings
            .iter()
            .map(|finding| finding["severity"].clone())
            .collect()
    };
    assert_eq!(severities(""), ["warning"]);
    sandbox.write(CONFIG, "mesh-version: 1.15.7-r3");
    assert_eq!(severities(""), ["error"]);
    assert_eq!(severities("--mesh-version 1.15.7"), ["warning"]);
    assert_eq!(severities("--mesh-version 1.15.7-r2"), NOTHING);
}

#[test]
fn a_mistake_is_refused_with_the_file_and_the_cause() {
    let mistakes = [
        ("policy: istio\nexcludes: []", "line 2"),
        ("rules: {ignored-edits: off}", "did you mean `ignored-edit`"),
        ("policy: huawei", "huawei-asm"),
        ("mesh-version: latest", "latest"),
        ("max-snapshot-age: soon", "max-snapshot-age"),
        ("exclude: ['a[']", "a["),
        ("helm: true", "helm"),
        ("policy: istio\npolicy: istio", "`policy` occurs twice"),
        (
            "rules:\n  unchecked: never",
            "rules.unchecked: unknown variant `never`",
        ),
        ("policy: [", ":1"),
    ];
    for (config, cause) in mistakes {
        Sandbox::with(&[(CONFIG, config), ("iop.yaml", &gateway(2))])
            .lint("")
            .expect_refusal(&[CONFIG, cause]);
    }
    Sandbox::new()
        .lint("--config missing.yaml")
        .expect_refusal(&["missing.yaml"]);
}

#[test]
fn an_unquoted_version_and_an_empty_list_mean_what_they_say() {
    let [old, new] = ["a", "b"].map(|value| pilot(&format!("env: [{{name: A, value: {value}}}]")));
    let config = "mesh-version: 1.20\nexclude:\n  # - vendor\nrules:\nlive:\n";
    let sandbox = Sandbox::with(&[("old.yaml", &old), ("new.yaml", &new), (CONFIG, config)]);
    assert_eq!(
        sandbox
            .report("new.yaml --base-dir old.yaml")
            .only_finding()["severity"],
        "error"
    );
}
