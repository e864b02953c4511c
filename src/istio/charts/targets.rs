//! The objects and list items that a chart can render, for a patch to aim at.
//!
//! The tables have what a chart renders under any condition, so these err towards "it is there".

use super::values::ChartRelease;
use crate::kube::template::may_be_placeholder;
use crate::yaml::Node;

impl ChartRelease {
    /// The names of its objects of this kind. A `*` stands for text that a value gives.
    pub fn names_of(&self, kind: &str) -> Vec<String> {
        let revision = self.revision().and_then(Node::text).unwrap_or_default();
        let mut names = Vec::new();
        for row in self
            .table()
            .targets
            .iter()
            .filter(|row| row.section == "object" && row.path == kind)
        {
            let pattern = match row.value.strip_prefix('*') {
                Some(suffix) if self.role.is_gateway() => format!("{}{suffix}", self.name),
                _ => row.value.into(),
            };
            if !revision.is_empty() {
                names.push(
                    pattern
                        .replace("-@", &format!("-{revision}"))
                        .replace('@', "*"),
                );
            }
            // Some templates leave the revision `default` out of a name.
            if revision.is_empty() || revision == "default" {
                names.push(pattern.replace("-@", "").replace('@', "*"));
            }
        }
        names
    }

    pub fn may_render(&self, kind: &str, name: &str) -> bool {
        let is_match = |pattern: &String| {
            may_be_placeholder(pattern) || fits(&pattern.replace("-*", "*"), name)
        };
        // The tables leave the CRDs out, and newer charts render any object that `extraObjects` lists.
        kind == "CustomResourceDefinition"
            || self.names_of(kind).iter().any(is_match)
            || self.truthy(".extraObjects").is_some()
    }

    /// What its own items of a list have under this key. `None` if the tables do not cover the list or the key.
    pub fn items_of(&self, kind: &str, path: &str, key: &str) -> Option<Vec<&'static str>> {
        let list = format!("{kind}:{path}");
        let rows = self.table().targets.iter().filter(|row| row.path == list);
        let items: Vec<&str> = rows
            .filter_map(|row| row.value.strip_prefix(key)?.strip_prefix(':'))
            .collect();
        (!items.is_empty()).then_some(items)
    }
}

/// Whether the text is what the pattern gives, with any text for each `*`.
pub fn fits(pattern: &str, text: &str) -> bool {
    match (pattern.split_once('*'), pattern.rsplit_once('*')) {
        (Some((start, _)), Some((_, end))) => text.starts_with(start) && text.ends_with(end),
        _ => pattern == text,
    }
}
