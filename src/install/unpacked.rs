//! The files of an unpacked Istio release. Its profiles and samples look like installs, but nobody deploys them as they are.

use crate::files::TreePath;

/// `exists` tells whether the tree has a path.
pub fn is_part_of_release(file: &TreePath, exists: impl Fn(&TreePath) -> bool) -> bool {
    let is_release = |top: &TreePath| {
        let has = |path: &str| exists(&top.child(path));
        has("manifests/profiles/default.yaml")
            && (has("manifest.yaml") || top.file_name().starts_with("istio-1."))
    };
    let parts = file.ancestors().map(TreePath::new);
    parts
        .filter(|folder| matches!(folder.file_name(), "manifests" | "samples"))
        .any(|folder| is_release(&folder.parent()))
}
