//! The parameters of an ApplicationSet, and the globs that Argo CD finds files with.

use std::collections::BTreeSet;

use globset::{GlobBuilder, GlobMatcher};

use crate::files::{Located, TreePath};
use crate::render::Workspace;
use crate::yaml::Node;

/// Replaces each plain `{{name}}` or `{{ .name }}` that `parameters` has. Anything else is left as it is.
pub fn fill(node: &mut Node, parameters: &Node) {
    for child in node.children_mut() {
        fill(child, parameters);
    }
    let Some(text) = node.as_str().filter(|text| text.contains("{{")) else {
        return;
    };
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, open)) = rest.split_once("{{")
        && let Some((expression, after)) = open.split_once("}}")
    {
        filled += before;
        match parameter(parameters, expression.trim().trim_start_matches('.')) {
            Some(value) => filled += &value,
            None => filled.extend(["{{", expression, "}}"]),
        }
        rest = after;
    }
    *node = Node::from(filled + rest).with_origin(node.origin.derived());
}

/// A dotted name is one key, or a way through nested ones.
fn parameter(parameters: &Node, name: &str) -> Option<String> {
    let value = parameters.get(name).or_else(|| parameters.at(name))?;
    if value.is_collection() {
        None
    } else {
        Some(value.spelling()?.into())
    }
}

pub fn is_glob(path: &str) -> bool {
    path.contains(['*', '?', '['])
}

pub fn glob(pattern: &str) -> Option<GlobMatcher> {
    Some(
        GlobBuilder::new(pattern.trim_start_matches("./"))
            .literal_separator(true)
            .build()
            .ok()?
            .compile_matcher(),
    )
}

/// All the files below the part of `pattern` that has no wildcard, in order.
pub fn files_near(workspace: &Workspace, pattern: &str) -> Vec<TreePath> {
    let fixed: Vec<&str> = pattern
        .split('/')
        .take_while(|part| !is_glob(part) && !part.contains('{'))
        .collect();
    match TreePath::default().join(&fixed.join("/")) {
        Some(path) if matches!(workspace.files.locate(&path), Ok(Located::File(_))) => vec![path],
        Some(folder) => workspace.files.list(&folder),
        None => Vec::new(),
    }
}

pub fn matching_files(workspace: &Workspace, pattern: &str) -> Vec<TreePath> {
    let Some(glob) = glob(pattern) else {
        return Vec::new();
    };
    files_near(workspace, pattern)
        .into_iter()
        .filter(|path| glob.is_match(path.as_str()))
        .collect()
}

pub fn matching_folders(workspace: &Workspace, pattern: &str) -> BTreeSet<TreePath> {
    let (Some(glob), files) = (glob(pattern), files_near(workspace, pattern)) else {
        return BTreeSet::new();
    };
    let folders: BTreeSet<&str> = files.iter().flat_map(TreePath::ancestors).collect();
    folders
        .into_iter()
        .filter(|folder| !folder.is_empty() && glob.is_match(folder))
        .map(TreePath::new)
        .collect()
}
