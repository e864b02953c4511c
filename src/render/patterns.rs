//! The files and folders that a glob, or a path with placeholders in it, can mean.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};

use super::workspace::Workspace;
use crate::files::{Located, TreePath};

/// How Argo CD and Helm, a Flux ResourceSet, and Flux's variables mark an expression.
const DELIMITERS: [(&str, &str); 3] = [("{{", "}}"), ("<<", ">>"), ("${", "}")];

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '['])
}

/// `text` with a `*` for each expression.
pub fn as_glob(text: &str) -> String {
    let mut glob = text.to_owned();
    for (open, close) in DELIMITERS {
        while let Some((before, rest)) = glob.split_once(open)
            && let Some((_, after)) = rest.split_once(close)
        {
            glob = format!(
                "{}*{}",
                before.trim_end_matches('*'),
                after.trim_start_matches('*')
            );
        }
    }
    glob
}

/// Unless it `crosses_folders`, only `**` matches a slash.
fn matcher(pattern: &str, crosses_folders: bool) -> Option<GlobMatcher> {
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    let glob = GlobBuilder::new(pattern)
        .literal_separator(!crosses_folders)
        .build();
    Some(glob.ok()?.compile_matcher())
}

/// The part of `pattern` before its first wildcard.
fn fixed_start(pattern: &str) -> Option<TreePath> {
    let parts = pattern.trim_start_matches('/').split('/');
    let fixed: Vec<&str> = parts
        .take_while(|part| !is_glob(part) && !part.contains('{'))
        .collect();
    TreePath::default().join(&fixed.join("/"))
}

fn files_near(workspace: &Workspace, pattern: &str) -> Vec<TreePath> {
    match fixed_start(pattern) {
        Some(path) if matches!(workspace.files.locate(&path), Ok(Located::File(_))) => vec![path],
        Some(folder) => workspace.files.list(&folder),
        None => Vec::new(),
    }
}

pub fn matching_files(
    workspace: &Workspace,
    pattern: &str,
    crosses_folders: bool,
) -> Vec<TreePath> {
    let (glob, mut files) = (
        matcher(pattern, crosses_folders),
        files_near(workspace, pattern),
    );
    files.retain(|path| {
        glob.as_ref()
            .is_some_and(|glob| glob.is_match(path.as_str()))
    });
    files
}

/// As Go's `path.Match` finds them, for which `**` is the same as `*`.
pub fn matching_folders(workspace: &Workspace, pattern: &str) -> BTreeSet<TreePath> {
    let Some(glob) = matcher(&pattern.replace("**", "*"), false) else {
        return BTreeSet::new();
    };
    let files = files_near(workspace, pattern);
    let mut folders: BTreeSet<&str> = files.iter().flat_map(TreePath::ancestors).collect();
    folders.retain(|folder| !folder.is_empty() && glob.is_match(folder));
    folders.into_iter().map(TreePath::new).collect()
}

/// The kustomizations and plain installs in every folder that `path` can mean, if an expression may hold slashes.
pub fn possible_roots(workspace: &Workspace, path: &str) -> Vec<TreePath> {
    let (files, pattern) = (&workspace.files, as_glob(path));
    let Some((start, glob)) = fixed_start(&pattern).zip(matcher(&pattern, true)) else {
        return Vec::new();
    };
    let found = files.find(&start, |file| {
        (file.path.is_kustomization() || files.names_install_kind(&file.path))
            && glob.is_match(file.path.folder())
    });
    found.into_iter().cloned().collect()
}
