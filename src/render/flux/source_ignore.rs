//! `.sourceignore`, whose files never reach a build (`sourceignore/sourceignore.go` in fluxcd/pkg).

use std::collections::BTreeSet;

use ignore::gitignore::GitignoreBuilder;

use crate::files::TreePath;
use crate::render::{Inputs, Use, Workspace};

pub fn drop_ignored(workspace: &Workspace, paths: &mut Vec<&TreePath>, inputs: &mut Inputs) {
    let folders: BTreeSet<TreePath> = paths
        .iter()
        .flat_map(|path| path.ancestors())
        .map(TreePath::new)
        .collect();
    for folder in folders {
        let file = folder.child(".sourceignore");
        inputs.add(&file, Use::Sought);
        let Ok(source) = workspace.files.source(&file) else {
            continue;
        };
        let mut builder = GitignoreBuilder::new("");
        for line in source.text().lines() {
            // Like git, carry on past a pattern that does not parse.
            let _ = builder.add_line(None, line);
        }
        let Ok(rules) = builder.build() else { continue };
        paths.retain(|path| {
            path.below(&folder)
                .is_none_or(|rest| !rules.matched_path_or_any_parents(rest, false).is_ignore())
        });
    }
}
