//! Files as people save them, and files past a limit.

use crate::harness::sandbox::{NOTHING, Sandbox, assert_holds, gateway, shipped, text};

const MAX_FILE_BYTES: usize = 32 << 20;

/// Each keeps the lines where they are.
fn savings(clean: &str) -> [(&'static str, Vec<u8>); 7] {
    let utf16 = |order: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{clean}")
            .encode_utf16()
            .flat_map(order)
            .collect()
    };
    [
        ("CRLF", clean.replace('\n', "\r\n").into()),
        ("a BOM", format!("\u{feff}{clean}").into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        (
            "a GBK comment",
            [clean.as_bytes(), b"# \xcd\xf8\xb9\xd8\n"].concat(),
        ),
        ("no last line end", clean.trim_end().into()),
        ("empty documents", format!("{clean}---#end\n--- \n").into()),
    ]
}

#[test]
fn every_kind_of_file_is_read_however_it_was_saved() {
    let files = [
        (
            ".iop-lint.yaml",
            "live: live.yaml\nrules: {live-drift: error}\n",
        ),
        ("live.yaml", &shipped("examples/live.yaml")),
        ("mesh/kustomization.yaml", "resources:\n  - iop.yaml\n"),
        ("mesh/iop.yaml", &gateway(2)),
    ];
    let clean = Sandbox::with(&files).report("");
    assert_eq!(
        clean.places(),
        ["mesh/iop.yaml:14 live-drift", "mesh/iop.yaml:16 live-drift"]
    );
    for (path, content) in files {
        for (way, bytes) in savings(content) {
            let sandbox = Sandbox::with(&files);
            sandbox.write(path, bytes);
            assert_eq!(sandbox.report("").stdout, clean.stdout, "{path} with {way}");
        }
    }
}

#[test]
fn saving_another_way_is_no_edit() {
    let as_json =
        serde_json::to_vec(&serde_yaml::from_str::<serde_json::Value>(&gateway(2)).unwrap())
            .unwrap();
    let repository = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    for (way, bytes) in savings(&gateway(2)).into_iter().chain([("JSON", as_json)]) {
        repository.write("iop.yaml", bytes);
        assert_eq!(repository.report("--base HEAD").rules(), NOTHING, "{way}");
    }
}

#[test]
fn a_file_past_a_limit_is_refused_by_name() {
    let aliases: String = (1..9)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(10)))
        .collect();
    let bodies = [
        (format!("spec: {}", "[".repeat(100_000)), "256"),
        (format!("a0: &a0 x\n{aliases}"), "1000000"),
        ("# padding\n".repeat(MAX_FILE_BYTES / 10 + 1), "32 MiB"),
    ];
    for (body, limit) in bodies {
        let finding = Sandbox::with(&[("iop.yaml", &format!("kind: IstioOperator\n{body}"))])
            .report("")
            .only_finding();
        assert_eq!(finding["rule"], "invalid-yaml");
        assert_holds(&text(&finding["message"]), &[limit]);
    }
}

#[test]
fn a_huge_file_about_something_else_is_ignored() {
    let sandbox = Sandbox::with(&[("data.json", &" ".repeat(MAX_FILE_BYTES + 1))]);
    assert_eq!(sandbox.report("").expect_status(0).rules(), NOTHING);
}

#[test]
fn a_finding_far_along_one_line_shows_only_its_surroundings() {
    let line = format!(
        "{{a: {}, kind: IstioOperator, spec: {{profiles: demo}}}}",
        "网".repeat(100_000)
    );
    let outcome = Sandbox::with(&[("iop.yaml", &line)])
        .lint("")
        .expect_status(1);
    assert_holds(&outcome.stdout, &["iop.yaml:1:100035", "profiles: demo"]);
    assert!(outcome.stdout.len() < 3_000);
}

#[test]
#[cfg(unix)]
fn the_walk_follows_links_to_files_only() {
    let sandbox = Sandbox::with(&[("mesh/iop.txt", &gateway(2))]);
    for (target, link) in [
        ("mesh/iop.txt", "iop.yaml"),
        ("missing", "dangling.yaml"),
        (".", "loop"),
    ] {
        std::os::unix::fs::symlink(target, sandbox.path(link)).unwrap();
    }
    assert!(
        sandbox
            .command("mkfifo")
            .arg("pipe.yaml")
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(sandbox.report("").rules(), ["unenforced-field"; 2]);
}

#[test]
fn a_root_with_more_workloads_than_the_limit_is_refused_by_name() {
    // Each has istiod and the default gateway, so the one on line 5,002 is the first too many.
    let operators: String = (0..2_600)
        .map(|n| format!("---\n{{kind: IstioOperator, metadata: {{name: m{n}}}}}\n"))
        .collect();
    let sandbox = Sandbox::with(&[("iop.yaml", &operators)]);
    let report = sandbox.report("");
    assert_eq!(report.places(), ["iop.yaml:5002 invalid-yaml"]);
    assert_holds(
        &text(&report.only_finding()["message"]),
        &["limit of 5000 workloads"],
    );

    sandbox.write("kustomization.yaml", "resources: [iop.yaml]");
    assert_eq!(sandbox.report("").places(), ["iop.yaml:5002 unchecked"]);
}

#[test]
fn an_operator_with_more_values_than_the_limit_is_refused_by_name() {
    let [row, rows] = ["0, ", "*row, "].map(|item| item.repeat(700));
    let operator = format!(
        "kind: IstioOperator\nspec: {{unvalidatedValues: {{a: &row [{row}], b: [{rows}]}}}}"
    );
    let finding = Sandbox::with(&[("iop.yaml", &operator)])
        .report("")
        .only_finding();
    assert_holds(&text(&finding["message"]), &["limit of 150000 values"]);
}

#[test]
fn a_character_that_was_pasted_or_typed_by_mistake_is_named() {
    let mistakes = [
        ("apiVersion", "```yaml\napiVersion", "Markdown fence"),
        ("profile: ", "profile:\u{a0}", "no-break space"),
        ("tag: ", "tag：", "full-width colon"),
        (
            "limits: {cpu: 2000m, memory: 1Gi}",
            "limits:\u{a0}1",
            "a plain colon and a plain space",
        ),
        (
            "  tag: ",
            "  \u{200b}tag: ",
            r"`\u{200b}tag` is not a field",
        ),
    ];
    for (right, wrong, cause) in mistakes {
        let sandbox = Sandbox::with(&[("iop.yaml", &gateway(2).replacen(right, wrong, 1))]);
        assert_holds(&sandbox.lint("").expect_status(1).stdout, &[cause]);
    }
    let sandbox = Sandbox::with(&[(
        ".iop-lint.yaml",
        "policy: istio\nfail-on:\u{a0}error\nexclude: []\n",
    )]);
    sandbox
        .lint("")
        .expect_refusal(&[".iop-lint.yaml", "no-break space"]);
}

#[test]
fn workloads_count_towards_the_limit_on_values() {
    // 4,000 workloads, and about 120,000 values: each is within its own limit.
    let row = "0, ".repeat(55);
    let operators =
        format!("---\n{{kind: IstioOperator, spec: {{unvalidatedValues: {{a: [{row}]}}}}}}\n")
            .repeat(2_000);
    let finding = Sandbox::with(&[("iop.yaml", &operators)])
        .report("")
        .only_finding();
    assert_holds(&text(&finding["message"]), &["limit of 150000 values"]);
}
