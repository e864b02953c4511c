use serde_json::{Value as Json, json};

use super::parse::ParseError;
use super::*;

fn read(bytes: impl Into<Vec<u8>>) -> Result<Vec<Node>, ParseError> {
    parse(&Source::new("a.yaml", bytes.into()), Dialect::Kubectl)
}

fn one(text: &str) -> Node {
    read(text).unwrap().remove(0)
}

fn json_of(bytes: impl Into<Vec<u8>>) -> Json {
    read(bytes).unwrap().iter().map(Node::to_json).collect()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn scalars_are_yaml_1_1() {
    let text = "[yes, Off, oN, 'yes', 0777, 089, 0x1F, 1e3, 1_000, 1.10, 1:30, ~, -.5, !!str 1, 1e999, +-1]";
    let expected = json!([
        true, false, "oN", "yes", 511, 89, 31, 1000, 1000, 1.1, "1:30", null, -0.5, "1", "1e999",
        "+-1"
    ]);
    assert_eq!(one(text).to_json(), expected);
}

#[test]
fn dialects_differ_on_booleans_and_merge_keys() {
    let source = Source::new("a.yaml", "b: &b {p: 1}\nc: {p: 9, <<: *b, q: on}\n".into());
    let c = |dialect| {
        parse(&source, dialect).unwrap()[0]
            .get("c")
            .unwrap()
            .to_json()
    };
    assert_eq!(c(Dialect::Kubectl), json!({"p": 1, "q": true}));
    assert_eq!(c(Dialect::Kustomize), json!({"p": 9, "q": "on"}));
}

#[test]
fn files_are_read_however_they_were_saved() {
    let saved: [Vec<u8>; 8] = [
        "a: b\r\n---\r\nc: [1]\r\n".into(),
        "a: b\r---\rc: [1]\r".into(),
        "\u{feff}a: b\n---# two\n\u{feff}c: [1]".into(),
        utf16("\u{feff}a: b\r\n---\r\nc: [1]\r\n"),
        b"# \xb3\xf6\xbf\xda\na: b\n---\n---\nc: [1]\n---\n".to_vec(),
        "a: \"b\"# tight\n---\nc: [\n\t1\n]\n".into(),
        "{\"a\": \"b\"}\n{\n\t\"c\": [1]\n}\n".into(),
        "a: b\t\n...\n---\nc:\t\n- 1\n".into(),
    ];
    for bytes in saved {
        assert_eq!(Source::new("a.yaml", bytes.clone()).bytes(), bytes);
        assert_eq!(json_of(bytes), json!([{"a": "b"}, {"c": [1]}]));
    }
}

#[test]
fn refusals_name_the_cause_and_the_line() {
    let bomb: String = (1..9)
        .map(|n| {
            format!(
                "a{n}: &a{n} [{}]\n",
                vec![format!("*a{}", n - 1); 9].join(",")
            )
        })
        .collect();
    let cases: [(Vec<u8>, &str, usize); 7] = [
        (format!("a0: &a0 x\n{bomb}").into(), "alias expansion", 8),
        ("a: 1\nb: &b [*b]".into(), "refers to the node", 2),
        ("[".repeat(100_000).into(), "256 levels", 1),
        ("- ".repeat(100_000).into(), "256 levels", 1),
        (b"a: 1\nb: \xb3\xf6\n".to_vec(), "not UTF-8", 2),
        (
            [utf16("\u{feff}a: 1\nb: "), vec![0, 0xd8]].concat(),
            "not UTF-8",
            2,
        ),
        ("a: 1\n--- b: 2".into(), "only a comment", 2),
    ];
    for (bytes, cause, line) in cases {
        let error = read(bytes).unwrap_err();
        assert!(error.cause.contains(cause), "{error}");
        assert_eq!(error.span.start().line, line, "{error}");
    }
    assert!(read("[".repeat(MAX_DEPTH) + &"]".repeat(MAX_DEPTH)).is_ok());
}

#[test]
fn columns_count_characters() {
    let node = one("\u{feff}{名称: 网关, count: 3}");
    let span = node.get("count").unwrap().origin.focus().unwrap();
    assert_eq!((span.start().column, span.end().column), (17, 18));
}

#[test]
fn the_last_duplicate_wins_and_the_first_is_remembered() {
    let node = one("b: &b {p: 1}\nc: {<<: *b, p: 2}\nd: 1\nd: 2\n");
    assert_eq!(node.get("d").unwrap().to_json(), json!(2));
    assert_eq!(
        node.removed_entries()[0]
            .origin
            .focus()
            .unwrap()
            .start()
            .line,
        3
    );
    assert!(node.get("c").unwrap().removed_entries().is_empty());
}

#[test]
fn an_inline_patch_maps_to_its_host_file() {
    for (text, line, column) in [
        ("p: |\r\n\r\n    - op: add\r\n\r\n      value: 5\r\n", 5, 14),
        ("p: '[{op: add, value: 5}]'", 1, 23),
        ("p: \"- op: add\\n  value: 5\"", 1, 4),
    ] {
        let host = one(text).get("p").unwrap().clone();
        let patch = parse_embedded(
            host.as_str().unwrap(),
            &host.origin.span.clone().unwrap(),
            Dialect::Kubectl,
        );
        let start = patch.unwrap()[0].items()[0]
            .get("value")
            .unwrap()
            .origin
            .focus()
            .unwrap()
            .start();
        assert_eq!((start.line, start.column), (line, column), "{text}");
    }
}

#[test]
fn key_paths_name_list_items() {
    let node = one("a: [{name: x, b: 1}, {name: z}, {name: z}]").with_keys();
    let items = node.items_at("a");
    assert_eq!(items[0].get("b").unwrap().origin.key.to_string(), "a[x].b");
    assert_eq!(items[2].origin.key.to_string(), "a[2]");
}

#[test]
fn only_unquoted_braces_make_a_template() {
    let is_template = |text| scan_tokens(text).template_marker.is_some();
    assert!(is_template("a: x-{{ .Values.a }}"));
    assert!(is_template("a: it's\n{% if b %}"));
    assert!(is_template("- a: |\n    text\n  b: {{ c }}"));
    assert!(!is_template(
        "a: '{{ x }}'\nb: \"\\\" {{\" # {{\nc: &c |\n  {{ y }}\n\n  {% z %}\n"
    ));
}

fn spliced(text: &str, edit: impl Fn(&Node) -> Option<Splice>) -> String {
    String::from_utf8(edit(&one(text)).unwrap().apply()).unwrap()
}

#[test]
fn replacing_keeps_quotes_and_comments() {
    let replace = |text, new: Json| {
        spliced(text, |node| {
            Splice::replace(node.entry("a")?, &(&new).into())
        })
    };
    assert_eq!(
        replace("a: \"1\"  # why\n", json!("4")),
        "a: \"4\"  # why\n"
    );
    assert_eq!(replace("a: 1\n", json!("4")), "a: '4'\n");
    assert_eq!(
        replace("a:  # later\nb: 1\n", json!({"c": 1})),
        "a:  # later\n  c: 1\nb: 1\n"
    );
    assert_eq!(
        replace("a: # why\n  - 1\n  - 2\nb: 1\n", json!([])),
        "a: [] # why\nb: 1\n"
    );
}

#[test]
fn appending_follows_the_layout() {
    let value = Node::from(&json!({"d": "e"}));
    let add = |text, key| spliced(text, |node| Splice::append(node.get("a")?, key, &value));
    assert_eq!(
        add("a:\r\n    b: 1 # x\r\nz: 1", Some("c")),
        "a:\r\n    b: 1 # x\r\n    c:\r\n        d: e\r\nz: 1"
    );
    assert_eq!(
        add("a:\n  b: |\n    x\nz: 1", Some("c")),
        "a:\n  b: |\n    x\n  c:\n    d: e\nz: 1"
    );
    assert_eq!(add("a:\n- 1", None), "a:\n- 1\n- d: e");
    assert_eq!(add("a: { b: 1 }", Some("c")), "a: { b: 1, c: {d: e} }");
    assert_eq!(add("a: []", None), "a: [{d: e}]");
    assert_eq!(add("a: [\n  1 # x\n]", None), "a: [\n  1, # x\n  {d: e}\n]");
    assert_eq!(
        add("{\"a\": {\n  \"b\": 1\n}}", Some("c")),
        "{\"a\": {\n  \"b\": 1,\n  \"c\": {\"d\":\"e\"}\n}}"
    );
}

#[test]
fn removing_keeps_comments_and_neighbours() {
    let remove = |text, index| {
        spliced(text, |node| {
            Splice::remove(node.get("a")?, node.get("a")?.children().nth(index)?)
        })
    };
    assert_eq!(
        remove("a:\n  b:\n    c: 1 # why\n    d: 2\n  e: 1\n", 0),
        "a:\n    # why\n  e: 1\n"
    );
    assert_eq!(remove("a:\r\n- x: 1\r\n  z: 2\r\n- 3", 0), "a:\r\n- 3");
    assert_eq!(remove("a:\n  b: 1\n  c:", 1), "a:\n  b: 1");
    assert_eq!(remove("a: {b: 1, c: 2}", 0), "a: {c: 2}");
    assert_eq!(remove("a: {b: 1, c: 2} # why", 1), "a: {b: 1} # why");
    assert_eq!(remove("a: [\n  1,\n  2\n]", 1), "a: [\n  1\n]");
}

#[test]
fn a_splice_keeps_the_encoding() {
    let edit = |bytes: Vec<u8>| {
        let node = read(bytes).unwrap().remove(0);
        let new = Node::from(&json!(2));
        Splice::replace(node.get("a").unwrap(), &new)
            .unwrap()
            .apply()
    };
    assert_eq!(
        edit(utf16("\u{feff}a: 1 # 中\r\n")),
        utf16("\u{feff}a: 2 # 中\r\n")
    );
    assert_eq!(
        edit(b"# \xb3\xf6\na: 1 # \xbf\n".to_vec()),
        b"# \xb3\xf6\na: 2 # \xbf\n"
    );
    assert_eq!(
        edit(b"\xef\xbb\xbf# \xe4\xb8\xf0\x9f\na: 1".to_vec()),
        b"\xef\xbb\xbf# \xe4\xb8\xf0\x9f\na: 2"
    );
}

#[test]
fn two_dialects_are_said_to_agree_only_where_they_do() {
    let agree = |text: &str| {
        let source = Source::new("a.yaml", text.into());
        let by_kustomize = parse(&source, Dialect::Kustomize).unwrap();
        let are_alike = reads_alike(text, &by_kustomize);
        assert!(!are_alike || by_kustomize == read(text).unwrap(), "{text}");
        are_alike
    };
    assert!(agree("a: [true, 1, one] # on\n---\nb: {note: on and on}"));
    for text in [
        "a: yes",
        "a: 1\n---\nb: [{c: Off}]",
        "y: 1",
        "a: &a {b: 1}\nc: {b: 2, <<: *a}",
    ] {
        assert!(!agree(text), "{text}");
    }
}
