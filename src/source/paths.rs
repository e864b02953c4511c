//! Paths inside a tree, and what file names mean.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

pub const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
pub const CHART_NAME: &str = "Chart.yaml";

/// `rsplit_once` for an ASCII separator. This runs many times for each file, and is several times as fast.
fn split_last(path: &str, separator: u8) -> Option<(&str, &str)> {
    let at = path.bytes().rposition(|byte| byte == separator)?;
    path.get(..at).zip(path.get(at + 1..))
}

pub fn file_name(path: &str) -> &str {
    split_last(path, b'/').map_or(path, |(_, name)| name)
}

/// The top of the tree is the empty path.
pub fn parent(path: &str) -> &str {
    split_last(path, b'/').map_or("", |(folder, _)| folder)
}

/// The folders above `path`, nearest first, ending with the top of the tree.
pub fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| (!path.is_empty()).then(|| parent(path))).skip(1)
}

pub fn child(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { [folder, name].join("/") }
}

/// Resolves `.` and `..`; `None` if the result leaves the tree.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    // On Windows a backslash or a drive letter would slip past the check for `..`.
    if relative.starts_with('/') || (cfg!(windows) && relative.contains(['\\', ':'])) {
        return None;
    }
    let mut path = String::with_capacity(folder.len() + relative.len() + 1);
    path.push_str(folder);
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(parent(&path).len()),
            name if path.is_empty() => path.push_str(name),
            name => path.extend(["/", name]),
        }
    }
    Some(path)
}

/// The part of `path` below `folder`; empty for the folder itself.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

/// Whether `places` has the path itself, or a folder above it.
pub fn is_covered(path: &str, places: &BTreeSet<String>) -> bool {
    places.contains(path) || ancestors(path).any(|folder| places.contains(folder))
}

/// The way from one absolute path to another, with `/`; empty if they are the same.
pub fn relative(from: &Path, to: &Path) -> String {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| "..".into());
    let down = to.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

/// An absolute path without links in its folders. The file itself may be a link, or missing.
pub fn absolute(base: &Path, path: &Path) -> PathBuf {
    let full = base.join(path);
    let real = match (full.is_dir(), full.parent(), full.components().next_back()) {
        (false, Some(folder), Some(Component::Normal(name))) => {
            folder.canonicalize().map(|real| real.join(name))
        }
        _ => full.canonicalize(),
    };
    real.unwrap_or(full)
}

pub fn is_kustomization(path: &str) -> bool {
    KUSTOMIZATION_NAMES.contains(&file_name(path))
}

/// Whether this is a kustomization or a chart's own file.
pub fn defines_root(path: &str) -> bool {
    let name = file_name(path);
    name == CHART_NAME || KUSTOMIZATION_NAMES.contains(&name)
}

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    split_last(path, b'.')
        .is_some_and(|(_, last)| extensions.iter().any(|one| last.eq_ignore_ascii_case(one)))
}

pub fn has_template_suffix(path: &str) -> bool {
    has_extension(path, &["j2", "tpl", "gotmpl"])
}

/// Whether a walk reads a file of this name.
pub fn is_manifest(path: &str) -> bool {
    let name = match split_last(path, b'.') {
        Some((stem, _)) if has_template_suffix(path) => stem,
        _ => path,
    };
    has_extension(name, &["yaml", "yml", "json"]) || is_kustomization(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_stays_inside_the_tree() {
        assert_eq!(join("a/b", "../c/./d.yaml").as_deref(), Some("a/c/d.yaml"));
        assert_eq!(join("a", "..").as_deref(), Some(""));
        assert_eq!(join("a", "../../b"), None);
        assert_eq!(join("a", "/etc/passwd"), None);
    }

    #[test]
    fn a_folder_holds_only_whole_names() {
        assert!(is_within("a/b", "a") && is_within("a", "a") && is_within("a", ""));
        assert!(!is_within("ab/c", "a"));
        assert_eq!(ancestors("a/b/c").collect::<Vec<_>>(), ["a/b", "a", ""]);
    }

    #[test]
    fn manifests_are_known_by_name() {
        assert!(["a.YML", "a.json", "x/Kustomization", "a.yaml.j2"].into_iter().all(is_manifest));
        assert!(!["a.md", "_helpers.tpl", "a.yaml/b", "yaml"].into_iter().any(is_manifest));
    }
}
