//! What a kustomization can lead to, told from its words alone.
//!
//! In a large repository most only list ordinary manifests, and parsing them all takes as long as judging the rest.

use super::index::{IndexedFiles, Prefilter};
use crate::files::{ReadError, ScannedFile, TreePath};
use crate::yaml::Node;

/// The keys whose values are files or mean nothing to us. Any other takes the parser.
const PLAIN_KEYS: [&str; 10] = [
    "images",
    "name",
    "namePrefix",
    "namespace",
    "newName",
    "newTag",
    "patches",
    "patchesStrategicMerge",
    "path",
    "resources",
];

/// The features with which kustomize copies from one resource into another.
pub const COPYING_KEYS: [&str; 3] = ["replacements", "transformers", "vars"];

/// Every string in a part of a kustomization, taken as a path.
pub(super) fn paths_in(kustomization: &TreePath, part: &Node) -> Vec<TreePath> {
    let folder = kustomization.parent();
    let strings = part.descendants().filter_map(Node::as_str);
    // A generator's file is written `key=path`.
    strings
        .filter_map(|written| folder.join(written.rsplit('=').next()?))
        .collect()
}

/// False only if each word in it, taken as a path, is missing or a file that holds neither an
/// install nor a Flux or Argo CD object.
pub fn may_lead_anywhere(files: &IndexedFiles, kustomization: &TreePath) -> bool {
    if files.prefilter == Prefilter::Off || files.may_concern_install(kustomization) {
        return true;
    }
    let Ok(bytes) = files.read(kustomization) else {
        return true;
    };
    let Ok(text) = str::from_utf8(&bytes) else {
        return true;
    };
    let folder = kustomization.parent();
    for line in text.lines() {
        let Some(word) = value_on(line) else {
            return true;
        };
        if !word.is_empty()
            && folder
                .join(word)
                .is_some_and(|path| may_matter(files, &path))
        {
            return true;
        }
    }
    false
}

fn may_matter(files: &IndexedFiles, path: &TreePath) -> bool {
    match files.scanned(path) {
        Some(ScannedFile {
            is_link: false,
            summary: Ok(hints),
            ..
        }) => hints.install.may_concern || hints.deployer,
        _ => files.locate(path) != Err(ReadError::Missing),
    }
}

/// The one plain word after a line's dash or key, or nothing. `None` for any other line, such as a
/// quoted path or the second line of one, which only a parser can read.
fn value_on(line: &str) -> Option<&str> {
    let code = line.trim_ascii();
    if code.is_empty() || code == "---" || (code.starts_with('#') && !code.contains('\r')) {
        return Some("");
    }
    let item = code.strip_prefix("- ");
    let word = match item.unwrap_or(code).split_once(':') {
        // A Flux object in a file of this name is found as any other is.
        Some(("apiVersion" | "kind", _)) => "",
        Some((key, value)) if PLAIN_KEYS.contains(&key) => value.trim_ascii_start(),
        Some(_) => return None,
        None => item?,
    };
    word.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte))
        .then_some(word)
}

#[cfg(test)]
mod tests {
    use super::value_on;

    #[test]
    fn only_the_plainest_lines_are_read() {
        let plain = ["resources:", "  - ../a.yaml\r", "- path: p.yaml", "# note"];
        assert_eq!(
            plain.map(value_on),
            ["", "../a.yaml", "p.yaml", ""].map(Some)
        );
        let others = [
            "- 'a'",
            "- a b",
            "  more",
            "helmCharts:",
            "- *a",
            "path: >",
            "# a\r- b",
            "- a # b",
        ];
        assert_eq!(others.map(value_on), [None; 8]);
    }
}
