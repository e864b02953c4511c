//! `--since`, and what git's history adds to a snapshot.

use std::time::{Duration, SystemTime};

use serde_json::Value as Json;

use crate::harness::generated::{random_history, seeds, write};
use crate::harness::sandbox::{NOTHING, Run, Sandbox, annotated, assert_holds, gateway, text};

fn days_ago(days: u64) -> String {
    humantime::format_rfc3339_seconds(SystemTime::now() - Duration::from_secs(days * 86_400))
        .to_string()
}

/// A repository whose first commit, tagged `start`, is 100 days old.
fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git("init -q -b main");
    commit(&sandbox, 100, files);
    sandbox.git("tag start");
    sandbox
}

fn commit(sandbox: &Sandbox, age: u64, files: &[(&str, &str)]) -> String {
    for (path, content) in files {
        sandbox.write(path, content);
    }
    sandbox.git("add -A");
    let mut git = sandbox.command("git");
    git.env("GIT_COMMITTER_DATE", days_ago(age))
        .words("commit -q --allow-empty -m change")
        .run()
        .expect_status(0);
    sandbox.git("rev-parse HEAD")
}

fn scale(sandbox: &Sandbox, age: u64, count: impl std::fmt::Display) -> String {
    commit(sandbox, age, &[("iop.yaml", &gateway(count))])
}

fn rows(sandbox: &Sandbox, arguments: &str) -> Vec<Json> {
    sandbox.report(arguments).json()["history"]
        .as_array()
        .unwrap()
        .clone()
}

fn fates(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let describe =
        |row: &Json| format!("{}>{} {}", row["before"], row["after"], text(&row["fate"]));
    rows(sandbox, arguments).iter().map(describe).collect()
}

/// Writes `../live.yaml`, in which the gateway has this many pods.
fn snapshot(sandbox: &Sandbox, age: u64, count: u32, manager: &str) {
    let stamp = format!(
        "{{iop-lint/snapshot-format: '1', iop-lint/snapshot-time: '{}'}}",
        days_ago(age)
    );
    let fields =
        format!("[{{manager: {manager}, fieldsV1: {{'f:spec': {{'f:replicas': {{}}}}}}}}]");
    let names = "name: istio-egressgateway, namespace: istio-system";
    let metadata = format!("{{{names}, annotations: {stamp}, managedFields: {fields}}}");
    sandbox.write(
        "../live.yaml",
        format!("kind: Deployment\nmetadata: {metadata}\nspec: {{replicas: {count}}}"),
    );
}

fn about_replicas(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let findings = sandbox
        .report(&format!("{arguments} --live ../live.yaml"))
        .findings();
    let own = findings
        .iter()
        .filter(|finding| finding["field"] == "replicas");
    own.map(|finding| format!("{} {}", text(&finding["severity"]), text(&finding["rule"])))
        .collect()
}

#[test]
fn a_pending_edit_is_a_finding_at_todays_line_with_its_command() {
    let sandbox = repository(&[("iop.yaml", &gateway(2))]);
    scale(&sandbox, 60, 8);
    let last = scale(&sandbox, 40, 3);
    sandbox.git("mv iop.yaml mesh.yaml");
    commit(
        &sandbox,
        30,
        &[("mesh.yaml", &format!("# moved down\n{}", gateway(3)))],
    );
    assert_eq!(
        fates(&sandbox, "--since start"),
        ["2>8 superseded", "8>3 pending"]
    );
    assert_eq!(fates(&sandbox, "--since 50days"), ["8>3 pending"]);
    assert_eq!(
        fates(&sandbox, &format!("--since {}", &days_ago(70)[..10])).len(),
        2
    );
    assert_eq!(
        fates(&sandbox, "--since start --head HEAD~2"),
        ["2>8 pending"]
    );
    let finding = sandbox
        .report("--since start")
        .expect_status(1)
        .only_finding();
    assert_eq!(
        (text(&finding["path"]), &finding["line"]),
        ("mesh.yaml".into(), &15.into())
    );
    assert_holds(&text(&finding["message"]), &[&last[..7]]);
    assert_holds(&text(&finding["help"]), &["--replicas=3"]);
}

#[test]
fn each_value_of_a_field_has_its_own_fate() {
    let with = |pool: &str, zone: &str| {
        crate::harness::sandbox::pilot(&format!("nodeSelector: {{pool: {pool}, zone: {zone}}}"))
    };
    let sandbox = repository(&[("iop.yaml", &with("a", "a"))]);
    commit(&sandbox, 9, &[("iop.yaml", &with("b", "b"))]);
    commit(&sandbox, 8, &[("iop.yaml", &with("c", "b"))]);
    let findings = sandbox.report("--since start").findings();
    let wanted: Vec<String> = findings
        .iter()
        .map(|one| text(&one["message"]).rsplit_once("get ").unwrap().1.into())
        .collect();
    assert_eq!(wanted, ["nodeSelector.pool: c", "nodeSelector.zone: b"]);
}

#[test]
fn an_edit_in_a_broken_commit_belongs_to_the_commit_that_mends_it() {
    let sandbox = repository(&[
        ("iop.yaml", &gateway(2)),
        (
            "other.yaml",
            &crate::harness::sandbox::pilot("nodeSelector: {a: b}"),
        ),
    ]);
    let broken = scale(&sandbox, 9, "5\n  oops: [");
    commit(
        &sandbox,
        8,
        &[(
            "other.yaml",
            &crate::harness::sandbox::pilot("nodeSelector: {a: c}"),
        )],
    );
    let mended = scale(&sandbox, 7, 5);
    let rows = rows(&sandbox, "--since start");
    assert_eq!(rows.len(), 2);
    assert_eq!(
        (text(&rows[1]["commit"]), &rows[1]["before"]),
        (mended, &2.into())
    );
    assert_holds(
        &sandbox.lint("--since start").stdout,
        &["Not checked: 1 commit in which", &broken[..7]],
    );
}

#[test]
fn an_operator_that_cannot_be_judged_today_keeps_its_edits_pending() {
    let sandbox = repository(&[("iop.yaml", &gateway(2))]);
    scale(&sandbox, 9, 3);
    scale(&sandbox, 8, "{{ .Values.pods }}");
    assert_eq!(fates(&sandbox, "--since start"), ["2>3 pending"]);
    assert_holds(
        &sandbox.lint("--since start").expect_status(1).stdout,
        &["1 root that cannot be judged today"],
    );
    sandbox.git("rm -q iop.yaml");
    commit(&sandbox, 7, &[]);
    assert_eq!(fates(&sandbox, "--since start"), ["2>3 applied"]);
}

#[test]
fn a_file_that_moves_under_two_overlays_is_followed_into_both() {
    let sandbox = repository(&[("iop.yaml", &gateway(2))]);
    scale(&sandbox, 9, 3);
    sandbox.git("rm -q iop.yaml");
    let overlay = "resources: [../base]\n";
    let base = [
        ("base/iop.yaml", &*gateway(3)),
        ("base/kustomization.yaml", "resources: [iop.yaml]"),
    ];
    commit(
        &sandbox,
        8,
        &[
            base[0],
            base[1],
            ("dev/kustomization.yaml", overlay),
            ("prod/kustomization.yaml", overlay),
        ],
    );
    let enforcing = format!(
        "{overlay}commonAnnotations: {{{}: 'true'}}",
        crate::harness::sandbox::ANNOTATION
    );
    commit(&sandbox, 7, &[("dev/kustomization.yaml", &enforcing)]);
    let by_root = |arguments| -> Vec<String> {
        rows(&sandbox, arguments)
            .iter()
            .map(|row| format!("{} {}", text(&row["root"]), text(&row["fate"])))
            .collect()
    };
    assert_eq!(by_root("--since start"), ["dev applied", "prod pending"]);
    assert_eq!(by_root("--since start prod"), ["prod pending"]);
}

#[test]
fn files_that_are_edited_as_they_move_are_followed_commit_after_commit() {
    // Both have one name, so only git can tell which became which.
    let operator =
        |cluster: &str, count: u32| gateway(count) + &format!("# {cluster}\n").repeat(40);
    let sandbox = repository(&[
        ("0/east.yaml", &operator("east", 2)),
        ("0/west.yaml", &operator("west", 12)),
    ]);
    for step in 1..=2 {
        sandbox.git(&format!("rm -qr {}", step - 1));
        let (east, west) = (operator("east", 2 + step), operator("west", 12 + step));
        let files = [
            (format!("{step}/z{step}.yaml"), east),
            (format!("{step}/a{step}.yaml"), west),
        ];
        commit(
            &sandbox,
            9,
            &files.each_ref().map(|(path, text)| (&**path, &**text)),
        );
    }
    let mut found = fates(&sandbox, "--since start");
    found.sort();
    assert_eq!(
        found,
        [
            "12>13 superseded",
            "13>14 pending",
            "2>3 superseded",
            "3>4 pending"
        ]
    );
}

#[test]
fn a_snapshot_speaks_only_for_what_came_before_it() {
    let sandbox = repository(&[("iop.yaml", &gateway(2))]);
    scale(&sandbox, 3, "5 # iop-lint: accept scaled by hand");
    let fate = |age, count| {
        snapshot(&sandbox, age, count, "kubectl");
        fates(&sandbox, "--since start --live ../live.yaml")
            .pop()
            .unwrap()
    };
    assert_eq!(
        [fate(1, 5), fate(1, 2), fate(4, 2), fate(4, 5)],
        ["2>5 applied", "2>5 pending", "2>5 accepted", "2>5 applied"]
    );
    scale(&sandbox, 2, 2);
    assert_eq!([fate(1, 2), fate(4, 2)], ["5>2 applied", "5>2 pending"]);
}

#[test]
fn a_snapshot_older_than_the_last_edit_excuses_no_revert() {
    let sandbox = repository(&[("iop.yaml", &gateway(2))]);
    scale(&sandbox, 3, "5 # iop-lint: accept scaled by hand");
    sandbox.write("iop.yaml", gateway(2));
    for (age, expected) in [(4, &["warning ignored-edit"][..]), (2, &[])] {
        snapshot(&sandbox, age, 2, "istio-operator");
        for mode in ["", "--base HEAD", "--pre-commit iop.yaml"] {
            assert_eq!(about_replicas(&sandbox, mode), expected, "{mode}");
        }
    }
}

#[test]
fn a_value_that_git_once_had_is_no_console_edit_unless_the_clone_lacks_that() {
    let sandbox = repository(&[("iop.yaml", &gateway(2))]);
    scale(&sandbox, 60, 4);
    sandbox.write("iop.yaml", annotated(&gateway(4)));
    let cases = [
        (9, "istio-operator", "error console-overwrite"),
        (2, "console", "error console-overwrite"),
        (2, "istio-operator", "warning pending-rollout"),
    ];
    for (count, manager, expected) in cases {
        snapshot(&sandbox, 0, count, manager);
        assert_eq!(about_replicas(&sandbox, "--base HEAD"), [expected]);
    }
    sandbox.write(".git/shallow", sandbox.git("rev-parse HEAD") + "\n");
    assert_eq!(
        about_replicas(&sandbox, "--base HEAD"),
        ["error console-overwrite"]
    );
}

#[test]
fn what_cannot_be_walked_is_refused_with_a_remedy_that_works() {
    Sandbox::with(&[("iop.yaml", &gateway(2))])
        .lint("--since 1week")
        .expect_refusal(&["not in a git repository", "clone"]);
    let origin = repository(&[("iop.yaml", &gateway(2))]);
    scale(&origin, 9, 3);
    scale(&origin, 8, 4);
    origin
        .lint("--since nonsense")
        .expect_refusal(&["expected a revision, a date or an age", "6months"]);
    origin
        .lint("plan --since 1week")
        .expect_refusal(&["cannot be used with a subcommand"]);
    origin.git("config uploadpack.allowFilter true");
    for (option, remedy) in [
        ("--depth=1", "fetch --unshallow"),
        ("--filter=blob:none", "fetch --refetch --no-filter"),
    ] {
        let clone = Sandbox::new();
        clone.git(&format!(
            "clone -q {option} file://{} .",
            origin.path("").display()
        ));
        clone
            .lint("--since 1month")
            .expect_refusal(&[&format!("git {remedy}")]);
        clone.git(remedy);
        assert_eq!(
            fates(&clone, "--since 1month"),
            ["2>3 superseded", "3>4 pending"]
        );
    }
}

#[test]
fn authors_and_subjects_stay_text() {
    let sandbox = repository(&[("iop.yaml", &gateway(2))]);
    sandbox.write("iop.yaml", gateway(3));
    let subject = "::error::\u{1b}[2J | <b>@all</b>";
    let mut git = sandbox.command("git");
    git.env("GIT_AUTHOR_NAME", "a|\u{202e}b")
        .args(["commit", "-qam", subject])
        .run()
        .expect_status(0);
    assert_eq!(rows(&sandbox, "--since start")[0]["subject"], subject);
    for format in [
        "human", "short", "github", "sarif", "gitlab", "junit", "markdown",
    ] {
        let out = sandbox
            .lint(&format!("--since start --format {format}"))
            .expect_status(1)
            .stdout;
        assert!(
            !out.contains(['\u{1b}', '\u{202e}']) && !out.contains("\n::error::"),
            "{out}"
        );
    }
    assert_holds(
        &sandbox.lint("--since start --format markdown").stdout,
        &[r"| a\|", r"\| \<b\>\@&#8288;all"],
    );
}

/// The fates, against a model that plays the commits forwards.
#[test]
fn fates_follow_their_definition_on_random_histories() {
    for seed in seeds(12) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let sandbox = repository(&[("iop.yaml", &gateway(2))]);
        let (mut count, mut is_on, mut is_enabled, mut expected) =
            (2, false, true, Vec::<(u32, u32, &str)>::new());
        let mut comment = String::new();
        for step in 3..15 {
            let (before, was_enabled) = (count, is_enabled);
            match rng.u8(..8) {
                0 => is_on = !is_on,
                1 => is_enabled = !is_enabled,
                2 => (count, comment) = (step, format!(" # iop-lint: accept by hand {step}")),
                _ => count = step,
            }
            let is_edit = count != before && is_enabled && was_enabled;
            for (_, _, fate) in &mut expected {
                if is_edit {
                    *fate = "superseded";
                } else if (is_on || !is_enabled) && *fate != "superseded" {
                    *fate = "applied";
                }
            }
            if is_edit && !is_on {
                expected.push((
                    before,
                    count,
                    if comment.ends_with(&format!(" {step}")) {
                        "accepted"
                    } else {
                        "pending"
                    },
                ));
            }
            let operator = gateway(format!("{count}{comment}"))
                .replace("enabled: true", &format!("enabled: {is_enabled}"));
            commit(
                &sandbox,
                1,
                &[(
                    "iop.yaml",
                    &if is_on {
                        annotated(&operator)
                    } else {
                        operator
                    },
                )],
            );
        }
        let expected: Vec<String> = expected
            .iter()
            .map(|(before, after, fate)| format!("{before}>{after} {fate}"))
            .collect();
        assert_eq!(fates(&sandbox, "--since start"), expected, "seed {seed}");
    }
}

#[test]
fn since_agrees_with_judging_each_commit_alone() {
    let mut compared = 0;
    for seed in seeds(20) {
        let (sandbox, mut commits) = (Sandbox::new(), Vec::new());
        sandbox.git("init -q");
        for tree in random_history(seed, 10) {
            sandbox.git("rm -rqf --ignore-unmatch .");
            write(&sandbox, "", &tree);
            commits.push(sandbox.commit());
        }
        let arguments = format!("--since {}", commits[0]);
        let rows = rows(&sandbox, &arguments);
        let unfiltered = sandbox
            .program(&arguments)
            .env("IOP_LINT_NO_PREFILTER", "1")
            .report()
            .json();
        assert_eq!(
            Json::from(rows.clone()),
            unfiltered["history"],
            "seed {seed}"
        );
        let edits = |all: Vec<&Json>| {
            let words = ["workload", "field", "before", "after"];
            let mut edits: Vec<String> = all
                .iter()
                .map(|one| words.map(|word| one[word].to_string()).join(" "))
                .collect();
            // A row is repeated for each root that its IstioOperator later becomes.
            edits.sort();
            edits.dedup();
            edits
        };
        for pair in commits.windows(2) {
            let alone = sandbox
                .report(&format!("--base {} --head {}", pair[0], pair[1]))
                .findings();
            // Where a side cannot be judged, `--since` compares with the commit before that, and `--base` cannot.
            if alone.iter().all(|one| one["rule"] != "unchecked") {
                let expected = edits(
                    alone
                        .iter()
                        .filter(|one| one["rule"] == "ignored-edit")
                        .collect(),
                );
                assert_eq!(
                    edits(rows.iter().filter(|row| row["commit"] == pair[1]).collect()),
                    expected,
                    "seed {seed}"
                );
                compared += expected.len();
            }
        }
    }
    assert!(compared > 0, "no history had an ignored edit");
}

#[test]
fn a_history_without_ignored_edits_passes() {
    let sandbox = repository(&[("iop.yaml", &annotated(&gateway(2)))]);
    commit(&sandbox, 1, &[("iop.yaml", &annotated(&gateway(3)))]);
    assert_eq!(fates(&sandbox, "--since 10years"), NOTHING);
    assert_eq!(
        sandbox.lint("--since start").expect_status(0).stdout,
        "No ignored edits in 1 commit.\n"
    );
}

#[test]
fn a_commit_whose_old_file_is_missing_is_counted_and_the_walk_goes_on() {
    let sandbox = repository(&[("iop.yaml", &gateway(2)), ("table.json", "{\"rows\": 1}")]);
    let blob = sandbox.git("rev-parse HEAD:table.json");
    sandbox.write("iop.yaml", gateway(3));
    sandbox.commit();
    sandbox.write("table.json", "{\"rows\": 2}");
    sandbox.commit();
    let (folder, name) = blob.trim().split_at(2);
    std::fs::remove_file(sandbox.path(&format!(".git/objects/{folder}/{name}"))).unwrap();
    assert_eq!(fates(&sandbox, "--since HEAD~2"), ["2>3 pending"]);
    assert_holds(
        &sandbox.lint("--since HEAD~2").stdout,
        &["1 commit in which"],
    );
}

#[test]
fn each_commit_has_the_layers_of_its_own_config() {
    let config = |count| {
        format!(
            "layers: [{{files: [iop.yaml], set: ['components.egressGateways[0].k8s.replicaCount={count}']}}]"
        )
    };
    let sandbox = repository(&[("iop.yaml", &gateway(1)), (".iop-lint.yaml", &config(2))]);
    sandbox.write(".iop-lint.yaml", config(3));
    sandbox.commit();
    assert_eq!(fates(&sandbox, "--since HEAD~1"), ["2>3 pending"]);
}

#[test]
fn the_history_of_helm_releases_is_left_alone() {
    let release = |values: &str| {
        format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: edge}}\nspec:\n  \
             chart: {{spec: {{chart: gateway, version: 1.26.8, sourceRef: {{kind: HelmRepository, name: istio}}}}}}\n  \
             {values}\n"
        )
    };
    let sandbox = repository(&[
        ("iop.yaml", &gateway(2)),
        ("edge.yaml", &release("values: {replicaCount: 2}")),
    ]);
    commit(&sandbox, 9, &[("edge.yaml", &release("valuez: {}"))]);
    assert_eq!(sandbox.report("edge.yaml").rules(), ["unchecked"]);
    scale(&sandbox, 8, 3);

    assert_eq!(fates(&sandbox, "--since start"), ["2>3 pending"]);
    let report = sandbox.report("--since start").json();
    assert_eq!(report["summary"]["unjudged_commits"], 0);

    // A commit that breaks a release is not counted either, whether or not a shortcut passes over it.
    commit(&sandbox, 7, &[("edge.yaml", &release("values: a: b"))]);
    commit(&sandbox, 6, &[("edge.yaml", &release("values: {}"))]);
    let chart = "helmCharts: [{name: istiod, version: 1.26.8, repo: 'https://istio-release.storage.googleapis.com/charts'}]";
    let overlay = |base: &str| format!("resources: [{base}]");
    commit(
        &sandbox,
        5,
        &[
            ("base/kustomization.yaml", chart),
            ("prod/kustomization.yaml", &overlay("../base")),
        ],
    );
    commit(
        &sandbox,
        4,
        &[("prod/kustomization.yaml", &overlay("../gone"))],
    );
    for is_off in ["0", "1"] {
        let mut program = sandbox.program("--since start");
        let report = program.env("IOP_LINT_NO_PREFILTER", is_off).report().json();
        assert_eq!(report["summary"]["unjudged_commits"], 0, "{is_off}");
    }
}

#[test]
fn a_commit_that_adds_or_edits_an_encrypted_manifest_is_counted() {
    for ciphertext in ["\0GITCRYPT\0@", &format!("U2FsdGVk{}@\n", "A".repeat(60))] {
        let sandbox = repository(&[("README.md", "")]);
        for text in ["a", "b"] {
            commit(
                &sandbox,
                2,
                &[("mesh.yaml", &ciphertext.replace('@', text))],
            );
            commit(&sandbox, 2, &[("README.md", text)]);
        }
        let report = sandbox.report("--since start").json();
        assert_eq!(report["summary"]["unjudged_commits"], 2, "{ciphertext:?}");
    }
}

#[test]
fn a_manifest_that_holds_only_a_comment_hides_nothing() {
    let sandbox = repository(&[("README.md", "")]);
    for text in ["# gone\n", "---\n", "# gone for good\n"] {
        commit(&sandbox, 2, &[("old.yaml", text)]);
    }
    let report = sandbox.report("--since start").json();
    assert_eq!(report["summary"]["commits"], 3);
    assert_eq!(report["summary"]["unjudged_commits"], 0);
}

#[test]
fn an_age_ends_the_walk_at_the_first_commit_that_is_older() {
    let origin = repository(&[("iop.yaml", &gateway(2))]);
    // The second was made on a machine whose clock was behind.
    for (age, count) in [(9, 3), (40, 4), (8, 5), (7, 6)] {
        scale(&origin, age, count);
    }
    let clone = Sandbox::new();
    let url = format!("file://{}", origin.path("").display());
    clone.git(&format!("clone -q --depth=3 {url} ."));
    for sandbox in [&origin, &clone] {
        assert_eq!(
            fates(sandbox, "--since 1month"),
            ["4>5 superseded", "5>6 pending"]
        );
    }
}

#[test]
fn a_commit_is_judged_on_its_own_files_and_not_on_later_ones() {
    let deployer = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization
metadata: {name: shop}\nspec: {path: shop}\n";
    let page = "apiVersion: v1\nkind: Service\nmetadata: {name: page}\n";
    // The mesh leaves the folder in one commit, and the next breaks or mends what is left there.
    for (then, later, unjudged) in [("page", "typo", 0), ("typo", "page", 1)] {
        let sandbox = repository(&[
            ("flux.yaml", deployer),
            ("mesh/iop.yaml", &gateway(2)),
            ("mesh/kustomization.yaml", "resources: [iop.yaml]"),
            ("shop/kustomization.yaml", "resources: [../mesh]"),
            ("shop/page.yaml", page),
        ]);
        for name in [then, later] {
            let listed = format!("resources: [{name}.yaml]");
            commit(&sandbox, 2, &[("shop/kustomization.yaml", &listed)]);
        }
        let report = sandbox.report("--since start").json();
        assert_eq!(report["summary"]["unjudged_commits"], unjudged, "{then}");
    }
}

#[test]
fn a_folder_that_only_a_patch_led_flux_to_is_followed() {
    let deployer = |name: &str, path: &str| {
        format!(
            "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization
metadata: {{name: {name}}}\nspec: {{path: {path}}}\n"
        )
    };
    let operations = "[{op: replace, path: /spec/path, value: mesh}]";
    let patches = [
        format!("patch: '{operations}'"),
        format!("patch: {:?}", deployer("shop", "mesh")),
        "path: patch.yaml".into(),
    ];
    for patch in patches {
        let patches = format!("patches: [{{target: {{name: shop}}, {patch}}}]");
        // Each of these takes the mesh from the object that deployed it.
        for (file, text) in [
            ("cluster/shop.yaml", deployer("store", "shop")),
            (
                "cluster/kustomization.yaml",
                "resources: [shop.yaml]".into(),
            ),
            (
                "cluster/kustomization.yaml",
                format!("resources: []\n{patches}"),
            ),
        ] {
            let sandbox = repository(&[
                ("top.yaml", &deployer("top", "cluster")),
                (
                    "cluster/kustomization.yaml",
                    &format!("resources: [shop.yaml]\n{patches}"),
                ),
                ("cluster/patch.yaml", operations),
                ("cluster/shop.yaml", &deployer("shop", "shop")),
                ("shop/kustomization.yaml", "resources: []"),
                ("mesh/kustomization.yaml", "resources: [iop.yaml]"),
                ("mesh/iop.yaml", &gateway(2)),
            ]);
            commit(&sandbox, 3, &[("mesh/iop.yaml", &gateway(3))]);
            commit(&sandbox, 2, &[(file, &text)]);
            let [row] = &rows(&sandbox, "--since start")[..] else {
                panic!("not one row for {patch} and {text}");
            };
            assert_eq!(row["root"], "cluster/shop.yaml", "{patch} and {text}");
        }
    }
}
