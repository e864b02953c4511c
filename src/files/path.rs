//! Paths inside a tree, and what file names mean.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::Path;
use std::{fmt, iter};

use ecow::EcoString;

pub const KUSTOMIZATION_NAMES: [&str; 3] =
    ["kustomization.yaml", "kustomization.yml", "Kustomization"];
pub const CHART_NAME: &str = "Chart.yaml";
pub const SOURCE_IGNORE_NAME: &str = ".sourceignore";
pub const CONFIG_NAME: &str = ".iop-lint.yaml";

/// A path from the top of a tree, with `/` and without `.` or `..`. The top itself is the default.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TreePath(EcoString);

impl TreePath {
    /// For a path that is in that form already, as git's are. [`Self::join`] takes any other.
    pub fn new(path: &str) -> Self {
        Self(path.into())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_top(&self) -> bool {
        self.0.is_empty()
    }

    pub fn file_name(&self) -> &str {
        split_last(&self.0, b'/').map_or(&self.0, |(_, name)| name)
    }

    pub fn parent(&self) -> Self {
        Self::new(self.folder())
    }

    /// [`Self::parent`], borrowed.
    pub fn folder(&self) -> &str {
        parent_of(&self.0)
    }

    /// The folders above it, nearest first, ending with the top. They are borrowed, to look up in a set.
    pub fn ancestors(&self) -> impl Iterator<Item = &str> {
        iter::successors(Some(self.as_str()), |path| {
            (!path.is_empty()).then(|| parent_of(path))
        })
        .skip(1)
    }

    pub fn child(&self, name: &str) -> Self {
        if self.is_top() {
            Self::new(name)
        } else {
            Self::of_parts([self.as_str(), "/", name])
        }
    }

    fn of_parts<const N: usize>(parts: [&str; N]) -> Self {
        let mut path = EcoString::with_capacity(parts.iter().map(|part| part.len()).sum());
        for part in parts {
            path.push_str(part);
        }
        Self(path)
    }

    /// Resolves `.` and `..`; `None` if the result leaves the tree.
    pub fn join(&self, relative: &str) -> Option<Self> {
        // On Windows a backslash or a drive letter would slip past the check for `..`.
        if relative.starts_with('/') || (cfg!(windows) && relative.contains(['\\', ':'])) {
            return None;
        }
        let mut path = String::with_capacity(self.0.len() + relative.len() + 1);
        path.push_str(&self.0);
        for part in relative.split('/') {
            match part {
                "" | "." => {}
                ".." if path.is_empty() => return None,
                ".." => path.truncate(parent_of(&path).len()),
                name if path.is_empty() => path.push_str(name),
                name => path.extend(["/", name]),
            }
        }
        Some(Self(path.into()))
    }

    /// The part below `folder`; empty for the folder itself.
    pub fn below(&self, folder: &Self) -> Option<&str> {
        let rest = self.0.strip_prefix(folder.as_str())?;
        if folder.is_top() || rest.is_empty() {
            Some(rest)
        } else {
            rest.strip_prefix('/')
        }
    }

    pub fn is_within(&self, folder: &Self) -> bool {
        self.below(folder).is_some()
    }

    /// Whether `places` has this path, or a folder above it.
    pub fn is_covered_by(&self, places: &BTreeSet<Self>) -> bool {
        places.contains(self) || self.ancestors().any(|folder| places.contains(folder))
    }

    /// The range that holds all paths below this folder, in a sorted collection.
    pub fn descendants(&self) -> (Bound<Self>, Bound<Self>) {
        // `0` is the character after `/`.
        let end = if self.is_top() {
            Bound::Unbounded
        } else {
            Bound::Excluded(Self::of_parts([self.as_str(), "0"]))
        };
        (self.descendants_start(), end)
    }

    pub(super) fn descendants_start(&self) -> Bound<Self> {
        if self.is_top() {
            Bound::Excluded(self.clone())
        } else {
            Bound::Included(Self::of_parts([self.as_str(), "/"]))
        }
    }

    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        has_extension(&self.0, extensions)
    }

    pub fn has_template_suffix(&self) -> bool {
        self.has_extension(&["j2", "tpl", "tmpl", "tftpl", "gotmpl"])
    }

    /// A template, script or program of a kind that manifests are often made with.
    pub fn is_generator(&self) -> bool {
        self.has_template_suffix()
            || self.has_extension(&["sh", "tf", "jsonnet", "libsonnet", "cue"])
    }

    pub fn is_prose(&self) -> bool {
        self.has_extension(&["md", "rst", "adoc", "txt", "html"])
    }

    pub fn is_archive(&self) -> bool {
        self.has_extension(&["tgz"])
    }

    /// Whether its real name is not UTF-8, so that it cannot be opened by this one.
    pub fn is_garbled(&self) -> bool {
        self.0.contains(char::REPLACEMENT_CHARACTER)
    }

    pub fn is_kustomization(&self) -> bool {
        KUSTOMIZATION_NAMES.iter().any(|name| self.is_named(name))
    }

    pub fn is_chart_file(&self) -> bool {
        self.is_named(CHART_NAME)
    }

    /// Every file is asked several times, and nearly always the first test settles it.
    fn is_named(&self, name: &str) -> bool {
        self.0.ends_with(name) && self.file_name() == name
    }

    /// YAML or JSON, or a template of those.
    pub fn is_manifest(&self) -> bool {
        // Every file is asked several times, and this is what nearly all are called.
        if self.0.ends_with(".yaml") {
            return true;
        }
        let name = match split_last(self.file_name(), b'.') {
            Some((stem, _)) if self.has_template_suffix() => stem,
            _ => self.file_name(),
        };
        has_extension(name, &["yaml", "yml", "json"]) || KUSTOMIZATION_NAMES.contains(&name)
    }
}

impl Borrow<str> for TreePath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for TreePath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0)
    }
}

/// `rsplit_once` for an ASCII separator. It runs many times for each file, and is several times as fast.
fn split_last(path: &str, separator: u8) -> Option<(&str, &str)> {
    let at = path.bytes().rposition(|byte| byte == separator)?;
    path.get(..at).zip(path.get(at + 1..))
}

fn parent_of(path: &str) -> &str {
    split_last(path, b'/').map_or("", |(folder, _)| folder)
}

fn has_extension(path: &str, extensions: &[&str]) -> bool {
    split_last(path, b'.')
        .is_some_and(|(_, last)| extensions.iter().any(|one| last.eq_ignore_ascii_case(one)))
}

/// The way from one absolute path to another, with `/`; empty if they are the same.
pub fn relative_path(from: &Path, to: &Path) -> String {
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = from.components().skip(shared).map(|_| "..".into());
    let down = to
        .components()
        .skip(shared)
        .map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joining_stays_inside_the_tree() {
        let join = |folder, path| {
            TreePath::new(folder)
                .join(path)
                .map(|joined| joined.to_string())
        };
        assert_eq!(join("a/b", "../c/./d.yaml").as_deref(), Some("a/c/d.yaml"));
        assert_eq!(join("a", "..").as_deref(), Some(""));
        assert_eq!(join("a", "../../b"), None);
        assert_eq!(join("a", "/etc/passwd"), None);
    }

    #[test]
    fn a_folder_holds_only_whole_names() {
        let paths = BTreeSet::from(["a", "a-b/c", "a/b", "a/b/c", "a0", "ab/c"].map(TreePath::new));
        let below: Vec<_> = paths
            .range(TreePath::new("a").descendants())
            .map(TreePath::as_str)
            .collect();
        assert_eq!(below, ["a/b", "a/b/c"]);
        assert_eq!(
            paths
                .iter()
                .filter(|path| path.is_within(&TreePath::new("a")))
                .count(),
            3
        );
        assert_eq!(
            TreePath::new("a/b/c").ancestors().collect::<Vec<_>>(),
            ["a/b", "a", ""]
        );
    }

    #[test]
    fn manifests_are_known_by_name() {
        let is_manifest = |path| TreePath::new(path).is_manifest();
        assert!(
            ["a.YML", "a.json", "x/Kustomization", "a.yaml.j2"]
                .into_iter()
                .all(is_manifest)
        );
        assert!(
            !["a.md", "_helpers.tpl", "a.yaml/b", "yaml"]
                .into_iter()
                .any(is_manifest)
        );
    }
}
