//! The keys of a kustomization, and what kustomize refuses of them (`api/types/kustomization.go`).

use crate::files::TreePath;
use crate::render::{FieldTable, Unchecked, UncheckedKind, start_of};
use crate::yaml::{Node, Origin};

/// Why kustomize would refuse the kustomization in `file`.
pub fn defect(settings: &Node, file: &TreePath) -> Option<Unchecked> {
    let fails = |origin: &Origin, cause: String| {
        Some(Unchecked::new(
            UncheckedKind::Fails,
            origin.focus().unwrap_or_else(|| start_of(file)),
            cause,
        ))
    };
    if !settings.is_map() {
        return fails(
            &settings.origin,
            "the kustomization is empty, or not a mapping".into(),
        );
    }
    for (key, value) in settings.entries() {
        if FieldTable::of("kustomization").field(key).is_none() {
            return fails(
                &value.origin.at_label(),
                format!("kustomize does not know the key `{key}`"),
            );
        }
    }
    for (key, value) in settings.entries() {
        let is_paths = matches!(&**key, "resources" | "bases" | "components");
        if (is_paths || key.starts_with("patches")) && !value.is_list() && !value.is_null() {
            return fails(&value.origin, format!("`{key}` takes a list"));
        }
    }
    if let Some(bare) = settings
        .items_at("patches")
        .iter()
        .find(|entry| !entry.is_map())
    {
        return fails(
            &bare.origin,
            "an item of `patches` takes `path:` or `patch:`".into(),
        );
    }
    for (key, value) in settings.entries_at("commonAnnotations") {
        if value.as_str().is_none() && !value.is_null() {
            return fails(
                &value.origin,
                format!("the value of `{key}` in `commonAnnotations` must be quoted"),
            );
        }
    }
    None
}

/// Whether an item that may be a path is the YAML itself.
pub fn is_inline(entry: &Node) -> bool {
    entry
        .as_str()
        .is_some_and(|text| text.contains('\n') || text.contains(": ") || text.starts_with('{'))
}
