//! `.sourceignore`, whose files never reach a build (`sourceignore/sourceignore.go` in fluxcd/pkg).
//!
//! It is not matched as git would: all patterns form one list, outer files first, and the last one that
//! matches the path or a folder above it decides. So `*` and then `!istio/` keeps `istio/iop.yaml`.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::files::{Cache, SOURCE_IGNORE_NAME, TreePath};
use crate::render::{Inputs, Use, Workspace};

/// `last` holds the patterns of the GitRepository's `spec.ignore`.
pub fn drop_ignored(
    workspace: &Workspace,
    last: &str,
    paths: &mut Vec<&TreePath>,
    inputs: &mut Inputs,
) {
    let folders: BTreeSet<&str> = paths.iter().flat_map(|path| path.ancestors()).collect();
    let mut patterns = Vec::new();
    for folder in folders.into_iter().map(TreePath::new) {
        let file = folder.child(SOURCE_IGNORE_NAME);
        inputs.add(&file, Use::Sought);
        if let Ok(source) = workspace.files.source(&file) {
            let lines = source.text().lines().filter_map(compile);
            patterns.extend(lines.map(|pattern| (folder.clone(), pattern)));
        }
    }
    patterns.extend(
        last.lines()
            .filter_map(compile)
            .map(|pattern| (TreePath::default(), pattern)),
    );
    paths.retain(|path| {
        let verdicts = patterns.iter().rev().filter_map(|(folder, pattern)| {
            Some(pattern.matched_path_or_any_parents(path.below(folder)?, false))
        });
        !verdicts
            .into_iter()
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    });
}

/// Every build of a plain folder has the same few lines, and compiling one takes far longer than matching it.
fn compile(line: &str) -> Option<Arc<Gitignore>> {
    static COMPILED: LazyLock<Cache<Option<Arc<Gitignore>>, String>> =
        LazyLock::new(Cache::default);
    COMPILED.get_or_make(&line.to_owned(), || {
        let mut builder = GitignoreBuilder::new("");
        builder.add_line(None, line).ok()?;
        builder.build().ok().map(Arc::new)
    })
}
