//! The keys of a kustomization, and what kustomize refuses of them (`api/types/kustomization.go`).

use crate::files::TreePath;
use crate::render::{Unchecked, UncheckedKind, start_of};
use crate::yaml::{Node, Origin, Text};

const KEYS: [&str; 34] = [
    "apiVersion",
    "bases",
    "buildMetadata",
    "commonAnnotations",
    "commonLabels",
    "components",
    "configMapGenerator",
    "configurations",
    "crds",
    "generatorOptions",
    "generators",
    "helmChartInflationGenerator",
    "helmCharts",
    "helmGlobals",
    "imageTags",
    "images",
    "kind",
    "labels",
    "metadata",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "openapi",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "replicas",
    "resources",
    "secretGenerator",
    "sortOptions",
    "transformers",
    "validators",
    "vars",
];

/// The keys below the top that we read. Those that hold the user's own keys end the search.
const INNER_KEYS: [&str; 37] = [
    "additionalValuesFiles",
    "allowNameChange",
    "annotationSelector",
    "behavior",
    "chartHome",
    "count",
    "create",
    "delimiter",
    "env",
    "envs",
    "fieldPath",
    "fieldPaths",
    "files",
    "group",
    "index",
    "kind",
    "labelSelector",
    "literals",
    "name",
    "namespace",
    "options",
    "pairs",
    "patch",
    "path",
    "reject",
    "releaseName",
    "repo",
    "select",
    "source",
    "sourceValue",
    "target",
    "targets",
    "valuesFile",
    "valuesInline",
    "valuesMerge",
    "version",
    "annotations",
];
const FREE_FORM: [&str; 7] = [
    "commonAnnotations",
    "commonLabels",
    "metadata",
    "pairs",
    "valuesInline",
    "annotations",
    "patch",
];

/// Kustomize reads its keys through Go's `encoding/json`, which takes them in any letter case.
pub fn respell_keys(node: &mut Node) {
    let spelling = |key: &str| {
        KEYS.iter()
            .chain(&INNER_KEYS)
            .find(|known| known.eq_ignore_ascii_case(key) && **known != key)
    };
    let respelt: Vec<(Text, &str)> = node
        .entries()
        .filter_map(|(key, _)| Some((key.clone(), *spelling(key)?)))
        .collect();
    for (written, known) in respelt {
        *node.slot(known) = node.remove(&written).unwrap_or_default();
    }
    for (key, child) in node.map_mut().into_iter().flat_map(|map| &mut map.entries) {
        if !FREE_FORM.contains(&&**key)
            && (child.is_map() || child.items().iter().any(Node::is_map))
        {
            respell_keys(child);
        }
    }
    for item in node.items_mut().into_iter().flatten() {
        respell_keys(item);
    }
}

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
        if !KEYS.contains(&&**key) {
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
