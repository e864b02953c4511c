//! The code keeps to the rules in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};

use regex_lite::Regex;
use walkdir::WalkDir;

use crate::harness::sandbox::{PROJECT, shipped};

/// By path below `src/`, without the tests.
fn sources() -> BTreeMap<String, String> {
    let mut sources = BTreeMap::new();
    for entry in WalkDir::new(format!("{PROJECT}/src"))
        .into_iter()
        .map(Result::unwrap)
    {
        let path = entry
            .path()
            .strip_prefix(format!("{PROJECT}/src"))
            .unwrap()
            .to_str()
            .unwrap()
            .replace('\\', "/");
        if let Some(module) = path.strip_suffix(".rs")
            && !module.ends_with("tests")
            && module != "main"
            && !module.starts_with("testing/")
        {
            let text = shipped(&format!("src/{path}"));
            sources.insert(
                module.to_owned(),
                text.split("mod tests {").next().unwrap().to_owned(),
            );
        }
    }
    assert!(sources.len() > 100);
    sources
}

fn captures<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found.get(1).unwrap().as_str())
        .collect()
}

#[test]
fn each_module_knows_only_those_above_it() {
    let page = shipped("docs/architecture.md");
    let order = captures(r"(?m)^\| `([a-z]+)` \|", &page);
    let rank = |module: &str| order.iter().position(|listed| *listed == module).unwrap();
    for (path, text) in sources() {
        for used in captures(r"crate::(\w+)", &text) {
            assert!(
                rank(used) <= rank(path.split('/').next().unwrap()),
                "{path} uses {used}"
            );
        }
    }
}

/// By file, the files that define what it names. A name that a `mod.rs` only passes on counts for the file behind it.
fn imports(sources: &BTreeMap<String, String>) -> BTreeMap<String, BTreeSet<String>> {
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (file, text) in sources {
        let code = Regex::new(r"(?m)^\s*//.*$|^pub use [^;]*;")
            .unwrap()
            .replace_all(text, "");
        let mut paths: Vec<String> = captures(r"\buse ([^;]*);", &code)
            .into_iter()
            .flat_map(spelt_out)
            .collect();
        paths.extend(
            captures(r"[^\w:]([a-z_]+(?:::\w+)+)[^\w:]", &code)
                .into_iter()
                .map(String::from),
        );
        let used = paths
            .iter()
            .filter_map(|path| defining_file(sources, file, path));
        imports.insert(file.clone(), used.filter(|used| used != file).collect());
    }
    imports
}

/// `a::{b, c}` as `a::b` and `a::c`.
fn spelt_out(import: &str) -> Vec<String> {
    let (start, names) = import.split_once('{').unwrap_or(("", import));
    let names = names
        .trim_end_matches('}')
        .split(',')
        .filter_map(|name| name.split_whitespace().next());
    names.map(|name| format!("{start}{name}")).collect()
}

fn defining_file(sources: &BTreeMap<String, String>, from: &str, path: &str) -> Option<String> {
    let file_of = |module: &[&str]| {
        [module.join("/"), module.join("/") + "/mod"]
            .into_iter()
            .find(|file| sources.contains_key(file))
    };
    let mut module: Vec<&str> = from.trim_end_matches("/mod").split('/').collect();
    for (index, name) in path.split("::").enumerate() {
        match name {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            _ if file_of(&[&module[..], &[name]].concat()).is_some() => module.push(name),
            _ if index == 0 => return None,
            _ => {
                let file = file_of(&module)?;
                let mut passed_on = captures(r"(?m)^(?:pub )?use ([^;]*);", &sources[&file])
                    .into_iter()
                    .flat_map(spelt_out);
                return match passed_on.find(|inner| inner.ends_with(&format!("::{name}"))) {
                    Some(inner) => defining_file(sources, &file, &inner),
                    None => Some(file),
                };
            }
        }
    }
    file_of(&module)
}

/// The files that lie on a circle, of whatever length.
fn circles(imports: &BTreeMap<String, BTreeSet<String>>) -> Vec<&str> {
    let leads_back = |start: &&String| {
        let (mut pending, mut seen) = (Vec::from_iter(&imports[*start]), BTreeSet::new());
        while let Some(file) = pending.pop() {
            if seen.insert(file) {
                pending.extend(&imports[file]);
            }
        }
        seen.contains(start)
    };
    imports
        .keys()
        .filter(leads_back)
        .map(String::as_str)
        .collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    assert_eq!(circles(&imports(&sources())), [""; 0]);
}

#[test]
fn a_circle_is_found_through_any_way_of_naming_a_file() {
    let files = [
        ("a/mod", "mod one;\npub use one::One;"),
        ("a/one", "use super::{Unknown, two};"),
        ("a/two", "fn f() { super::three::g() }"),
        ("a/three", "use crate::a::One;"),
        ("b", "use crate::a::One;"),
    ];
    let sources = files.map(|(file, text)| (file.into(), text.into())).into();
    assert_eq!(circles(&imports(&sources)), ["a/one", "a/three", "a/two"]);
}

#[test]
fn the_charts_do_not_know_the_operator() {
    let mut imports = imports(&sources());
    imports.retain(|file, _| file.starts_with("istio/charts/"));
    assert!(imports.len() > 3);
    for (file, used) in imports {
        assert!(
            !used
                .iter()
                .any(|one| one.starts_with("istio/operator") || one.starts_with("install")),
            "{file}"
        );
    }
}

#[test]
fn what_finds_and_renders_roots_knows_no_istio() {
    for (path, text) in sources() {
        if ["prefilter/", "render/", "discover/"]
            .iter()
            .any(|folder| path.starts_with(folder))
        {
            assert_eq!(
                captures(r"(?i)(istio[a-z.]|is_operator|operator_kind)", &text),
                [""; 0],
                "{path}"
            );
        }
    }
}

#[test]
fn only_the_host_does_io() {
    let calls = r"(fs::|File::open|process::Command|std::env|SystemTime::now|stdin\(\)|\.canonicalize\(\)|\.is_file\(\))";
    for (path, text) in sources() {
        if !path.starts_with("host/") && !path.starts_with("cli/") {
            assert_eq!(captures(calls, &text), [""; 0], "{path}");
        }
    }
}
