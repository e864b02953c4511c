//! The code keeps to the rules in `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};

use regex_lite::Regex;
use walkdir::WalkDir;

use crate::sandbox::{PROJECT, shipped};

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
            && !["main", "testing"].contains(&module)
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

#[test]
fn the_files_of_a_folder_import_each_other_in_no_circle() {
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (path, text) in sources() {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let used = captures(r"use super::\{?([a-z_]+)", &text)
            .into_iter()
            .map(|name| format!("{folder}/{name}"));
        imports.insert(path.clone(), used.collect());
    }
    // Files that import nothing which is left are taken away, until only circles remain.
    while let Some((leaf, _)) = imports
        .iter()
        .find(|(_, used)| !used.iter().any(|one| imports.contains_key(one)))
    {
        imports.remove(&leaf.clone());
    }
    assert_eq!(imports.keys().collect::<Vec<_>>(), [""; 0]);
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
