//! `--lsp`.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::clusters::fleet::{fleet, running};
use crate::harness::editor_client::Client;
use crate::harness::generated::{random_history, seeds, write};
use crate::harness::sandbox::{
    ANNOTATION, PROGRAM, Run, Sandbox, annotated, assert_holds, gateway, pilot, shipped, text,
};

#[test]
fn columns_are_counted_as_the_client_asks() {
    let with = |pool| pilot(&format!("nodeSelector: {{a: 网😀, pool: {pool}}}"));
    let sandbox = Sandbox::committed(&[("网 格/iop.yaml", &with("old"))]);
    for (encoding, column) in [
        ("utf-8", 41),
        ("utf-16", 37),
        ("utf-32", 36),
        ("latin-1", 37),
    ] {
        let mut client = Client::start(&sandbox, encoding);
        client.type_in("网 格/iop.yaml", &with("new"));
        let range = client.of_rule("ignored-edit")[0].1["range"].clone();
        assert_eq!(
            range,
            json!({"start": {"line": 7, "character": column}, "end": {"line": 7, "character": column + 3}}),
            "{encoding}"
        );
    }
}

#[test]
fn unsaved_config_and_snapshots_count_in_every_file() {
    let sandbox = fleet();
    let mut client = Client::start(&sandbox, "utf-16");
    assert!(client.all().is_empty());
    client.type_in("live/east.yaml", &running(9, "console"));
    let [(path, drift)] = &client.all()[..] else {
        panic!("one diagnostic")
    };
    assert_eq!(path, "base/iop.yaml");
    assert_holds(
        &text(&drift["message"]),
        &["9 in the cluster", "cluster: east", "--context at-east"],
    );
    client.type_in(
        ".iop-lint.yaml",
        &(sandbox.read(".iop-lint.yaml") + "rules: {live-drift: off}"),
    );
    assert!(client.all().is_empty());
}

#[test]
fn a_commit_moves_the_baseline_though_the_client_says_nothing() {
    let sandbox = Sandbox::committed(&[("iop.yaml", &gateway(2))]);
    sandbox.write("iop.yaml", gateway(3));
    let mut client = Client::start(&sandbox, "utf-16");
    assert_eq!(client.of_rule("ignored-edit").len(), 1);
    sandbox.commit();
    while !client.of_rule("ignored-edit").is_empty() {
        client.receive();
    }
    client.type_in("iop.yaml", &gateway(2));
    assert_holds(
        &text(&client.of_rule("ignored-edit")[0].1["message"]),
        &["replicas: 2"],
    );
}

#[test]
fn hover_shows_each_clusters_outcome() {
    let sandbox = fleet();
    let mut client = Client::start(&sandbox, "utf-16");
    client.type_in(
        "clusters/dev/kustomization.yaml",
        &format!("resources: [../../base]\ncommonAnnotations: {{{ANNOTATION}: 'true'}}"),
    );
    client.type_in("base/iop.yaml", &gateway(3));
    let table = text(&client.ask_at("hover", "base/iop.yaml", "replicaC")["contents"]["value"]);
    let rows = ["dev", "west"]
        .map(|name| format!("| {name} | deployment/istio-egressgateway | replicas | 2 | 3 | 2 | "));
    assert_holds(
        &table,
        &[
            &format!("{}applied |", rows[0]),
            &format!("{}ignored |", rows[1]),
        ],
    );
    assert!(!table.contains("resources"));
    assert_eq!(client.ask_at("hover", "base/iop.yaml", "apiV"), Json::Null);
}

#[test]
fn completion_follows_the_version_while_the_text_does_not_parse() {
    let labels = |version: &str, typed: &str| -> Vec<String> {
        let head = format!("kind: IstioOperator\nspec:\n  tag: {version}\n");
        let sandbox = Sandbox::with(&[("iop.yaml", &head)]);
        let mut client = Client::start(&sandbox, "utf-16");
        client.all();
        client.type_in("iop.yaml", &format!("{head}{typed}\n  hub: ["));
        client
            .ask_at("completion", "iop.yaml", typed)
            .as_array()
            .unwrap()
            .iter()
            .map(|item| text(&item["label"]))
            .collect()
    };
    let has_ztunnel =
        |version| labels(version, "  components:\n    zt").contains(&"ztunnel".into());
    assert_eq!(
        [has_ztunnel("1.15.7"), has_ztunnel("1.22.0")],
        [false, true]
    );
    assert_eq!(
        labels("1.18.7", "  meshConfig: {outboundTrafficPolicy: {mode: R"),
        ["ALLOW_ANY", "REGISTRY_ONLY"]
    );
}

#[test]
fn actions_fix_and_accept_once_for_all_clusters() {
    let sandbox = fleet();
    let mut client = Client::start(&sandbox, "utf-16");
    client.type_in(
        "base/iop.yaml",
        &gateway(3).replace("resources:", "resorces:"),
    );
    let mut inserted = |needle| -> Vec<String> {
        let (actions, uri) = (
            client.ask_at("codeAction", "base/iop.yaml", needle),
            client.uri("base/iop.yaml"),
        );
        actions
            .as_array()
            .unwrap()
            .iter()
            .map(|action| text(&action["edit"]["changes"][&uri][0]["newText"]))
            .collect()
    };
    let comment = "          # iop-lint: accept write the reason here\n";
    let ignore = |rule| format!("          # iop-lint: ignore[{rule}]\n");
    assert_eq!(inserted("replicaCount"), [comment, &ignore("ignored-edit")]);
    assert_eq!(
        inserted("resorces"),
        ["resources", comment, &ignore("unknown-field")]
    );
}

#[test]
fn nothing_that_a_client_sends_ends_the_server() {
    let sandbox = Sandbox::with(&[
        ("iop.yaml", &annotated(&gateway(2))),
        (".iop-lint.yaml", "polcy: istio"),
    ]);
    let mut client = Client::start(&sandbox, "utf-16");
    client.write_raw(b"nonsense\r\nContent-Length: 3\r\n\r\n{\xff{Content-Length: x\r\n\r\n");
    client.notify("textDocument/didOpen", json!({"textDocument": 7}));
    assert_eq!(
        client.request("textDocument/rename", Json::Null)["error"]["code"],
        -32601
    );
    assert_holds(&client.messages.concat(), &[".iop-lint.yaml", "polcy"]);
    sandbox.write(".iop-lint.yaml", "");
    client.notify("textDocument/didSave", json!({}));
    client.type_in("../outside.yaml", &gateway("{"));
    client.type_in("other.yaml", "a: [");
    let whole = pilot("env: [{name: 网, value: \"😀\"}]");
    for (length, _) in whole.char_indices() {
        client.type_in("iop.yaml", &whole[..length]);
        for method in ["hover", "completion"] {
            let at = json!({"textDocument": {"uri": client.uri("iop.yaml")}, "position": {"line": length % 9, "character": length % 40}});
            assert!(
                client
                    .request(&format!("textDocument/{method}"), at)
                    .get("error")
                    .is_none()
            );
        }
    }
    client.type_in("iop.yaml", &gateway(2));
    assert_eq!(
        client
            .all()
            .into_iter()
            .map(|(path, _)| path)
            .collect::<BTreeSet<_>>(),
        ["iop.yaml".into()].into()
    );
    client.request("shutdown", Json::Null);
    client.notify("exit", Json::Null);
    assert!(client.server.wait().unwrap().success());
}

#[test]
fn typed_text_gives_what_the_command_line_gives_once_it_is_saved() {
    let mut compared = 0;
    for seed in seeds(20) {
        let (trees, [typed, saved]) = (random_history(seed, 7), [Sandbox::new(), Sandbox::new()]);
        for sandbox in [&typed, &saved] {
            write(sandbox, "", &trees[0]);
            sandbox.git("init -q");
            sandbox.commit();
        }
        let (mut client, mut rng) = (
            Client::start(&typed, "utf-32"),
            fastrand::Rng::with_seed(seed),
        );
        for tree in &trees[1..] {
            let broken = rng.choice(tree.keys()).filter(|_| rng.u8(..3) == 0);
            for (path, content) in tree
                .iter()
                .filter(|(_, content)| !content.starts_with("->"))
            {
                let content = if Some(path) == broken {
                    &content[..rng.usize(..=content.len())]
                } else {
                    content
                };
                if client
                    .texts
                    .get(path)
                    .or(trees[0].get(path))
                    .is_none_or(|known| known != content)
                {
                    client.type_in(path, content);
                    saved.write(path, content);
                }
            }
            let report = saved.lint("--no-helm --format json");
            let in_editor = |(path, one): (String, Json)| {
                format!(
                    "{path}:{} {}",
                    one["range"]["start"]["line"].as_u64().unwrap() + 1,
                    text(&one["message"]).lines().next().unwrap()
                )
            };
            let on_command_line = |one: &Json| {
                format!(
                    "{}:{} {}",
                    text(&one["path"]),
                    one["line"],
                    text(&one["message"])
                )
            };
            let expected: BTreeSet<String> =
                report.findings().iter().map(on_command_line).collect();
            assert_eq!(
                client
                    .all()
                    .into_iter()
                    .map(in_editor)
                    .collect::<BTreeSet<_>>(),
                expected,
                "seed {seed}"
            );
            compared += expected.len();
        }
    }
    assert!(compared > 0);
}

#[test]
#[ignore = "needs nvim"]
fn neovim_marks_an_edit_and_accepts_it_with_the_manuals_set_up() {
    let manual = shipped("docs/editor.md");
    let set_up = manual
        .split("```lua\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap()
        .replace("'iop-lint'", &format!("'{PROGRAM}'"));
    let steps = "
vim.cmd.edit('iop.yaml')
local function ignored()
  return vim.tbl_filter(function(one) return one.code == 'ignored-edit' end, vim.diagnostic.get(0))
end
vim.cmd('%s/old/new/')
assert(vim.wait(30000, function() return #ignored() == 1 end), 'no diagnostic')
local at = ignored()[1]
assert(vim.api.nvim_buf_get_text(0, at.lnum, at.col, at.end_lnum, at.end_col, {})[1] == 'new', 'wrong columns')
vim.api.nvim_win_set_cursor(0, { at.lnum + 1, at.col })
vim.lsp.buf.code_action({ apply = true })
assert(vim.wait(30000, function() return #ignored() == 0 end), 'not accepted')
";
    let sandbox =
        Sandbox::committed(&[("iop.yaml", &pilot("nodeSelector: {a: 网关😀, pool: old}"))]);
    sandbox.write("../drive.lua", set_up + steps);
    sandbox
        .command("nvim")
        .words("--headless --clean -n -l ../drive.lua")
        .run()
        .expect_status(0);
}

#[test]
fn a_keystroke_does_not_read_the_history_again() {
    let sandbox = Sandbox::committed(&[
        ("iop.yaml", &annotated(&gateway(5))),
        ("live.yaml", &shipped("examples/live.yaml")),
        (".iop-lint.yaml", "live: live.yaml"),
    ]);
    sandbox.write("iop.yaml", annotated(&gateway(2)));
    sandbox.commit();
    let mut client = Client::start(&sandbox, "utf-16");
    let mut walks = Vec::new();
    for comment in ["a", "ab", "abc"] {
        client.type_in(
            "iop.yaml",
            &format!("{}# {comment}", annotated(&gateway(2))),
        );
        assert_eq!(client.of_rule("pending-rollout").len(), 1);
        walks.push(
            sandbox
                .read("../git-trace")
                .matches("--first-parent")
                .count(),
        );
    }
    assert_eq!(walks, [1, 1, 1]);
}

#[test]
fn each_repository_in_a_folder_has_its_own_baseline() {
    let sandbox = Sandbox::with(&[("one/iop.yaml", &gateway(2)), ("two/iop.yaml", &gateway(2))]);
    for name in ["one", "two"] {
        for command in ["init -q", "add -A", "commit -qm first"] {
            sandbox.git(&format!("-C {name} {command}"));
        }
    }
    let mut client = Client::start(&sandbox, "utf-16");
    client.type_in("two/iop.yaml", &gateway(3));
    assert_eq!(client.of_rule("ignored-edit")[0].0, "two/iop.yaml");
}

#[test]
fn a_folder_that_is_added_later_is_served() {
    let sandbox = Sandbox::committed(&[("one/notes.yaml", "a: b"), ("two/iop.yaml", &gateway(2))]);
    let mut client = Client::start(&sandbox, "utf-16");
    let [top, one, two] = ["", "one", "two"].map(|path| json!({"uri": client.uri(path)}));
    client.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({"event": {"removed": [top], "added": [one, two]}}),
    );
    client.type_in("two/iop.yaml", &gateway(3));
    assert_eq!(client.of_rule("ignored-edit").len(), 1);
}

#[test]
fn a_fix_comes_first_and_a_placeholder_is_no_reason() {
    let sandbox = Sandbox::committed(&[("iop.yaml", &pilot("priorityClassName: high"))]);
    let mut client = Client::start(&sandbox, "utf-16");
    client.type_in(
        "iop.yaml",
        "kind: IstioOperator\nspec:\n  components:\n    pilot:\n      k8s: {replicaCoun: 3}\n",
    );
    let actions = client.ask_at("codeAction", "iop.yaml", "replicaCoun");
    let titles = Vec::from_iter(
        actions
            .as_array()
            .unwrap()
            .iter()
            .map(|action| text(&action["title"])),
    );
    assert!(
        titles[0].starts_with("Fix") && titles.contains(&"Ignore unknown-field here".into()),
        "{titles:?}"
    );
    client.type_in(
        "iop.yaml",
        &format!(
            "# iop-lint: accept write the reason here\n{}",
            pilot("priorityClassName: high")
        ),
    );
    assert_eq!(client.of_rule("invalid-comment").len(), 1);
}

#[test]
fn what_other_programs_move_and_add_is_seen_without_a_save() {
    let clean = pilot("priorityClassName: high");
    let sandbox = Sandbox::committed(&[
        ("mesh/iop.yaml", &clean),
        ("mesh/kustomization.yaml", "resources: [iop.yaml]"),
    ]);
    let mut client = Client::start(&sandbox, "utf-16");
    client.type_in("mesh/iop.yaml", &clean);
    assert!(client.all().is_empty());
    sandbox.git("mv mesh/iop.yaml mesh/moved.yaml");
    client.type_in("mesh/moved.yaml", &clean);
    client.all();
    sandbox.write("mesh/kustomization.yaml", "resources: [moved.yaml]");
    client.type_in("mesh/kustomization.yaml", "resources: [moved.yaml]");
    assert_eq!(client.all(), []);
    sandbox.write("added.yaml", pilot("replicaCoun: 3"));
    client.type_in("added.yaml", &pilot("replicaCoun: 3"));
    assert_eq!(client.of_rule("unknown-field")[0].0, "added.yaml");
}

#[test]
fn completion_gives_a_colon_profiles_and_the_values_of_a_chart() {
    let release = "apiVersion: sailoperator.io/v1\nkind: Istio\nmetadata: {name: default}\nspec:\n  version: v1.26.8\n  values:\n    pilot:\n      autoscaleMin: 2\n";
    let sandbox = Sandbox::committed(&[("iop.yaml", &gateway(2)), ("sail/istio.yaml", release)]);
    let mut client = Client::start(&sandbox, "utf-16");
    for (path, typed, needle, wanted) in [
        (
            "iop.yaml",
            "kind: IstioOperator\nspec:\n  pro\n",
            "  pro",
            "profile: ",
        ),
        (
            "iop.yaml",
            "kind: IstioOperator\nspec:\n  profile: \n",
            "profile: ",
            "minimal",
        ),
        (
            "iop.yaml",
            "kind: IstioOperator\nspec:\n  meshConfig:\n    accessLogEncoding: \n",
            "Encoding: ",
            "JSON",
        ),
        (
            "sail/istio.yaml",
            &format!("{release}      trace\n"),
            "trace",
            "traceSampling: ",
        ),
    ] {
        client.type_in(path, typed);
        let items = client.ask_at("completion", path, needle);
        assert!(
            items
                .as_array()
                .unwrap()
                .iter()
                .any(|item| item["insertText"] == wanted),
            "{wanted}: {items}"
        );
    }
}

#[test]
fn the_hover_says_when_an_edit_takes_effect() {
    let sandbox = Sandbox::committed(&[("iop.yaml", &pilot("priorityClassName: low"))]);
    let mut client = Client::start(&sandbox, "utf-16");
    client.type_in("iop.yaml", &pilot("priorityClassName: high"));
    assert_holds(
        &text(&client.ask_at("hover", "iop.yaml", "priority")["contents"]["value"]),
        &["with a rollout of deployment/istiod"],
    );
}
