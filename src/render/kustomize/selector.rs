//! A patch's `target`: which objects it is for (`api/types/selector.go`, and `Select` in
//! `api/resmap/reswrangler.go`).

use regex_lite::Regex;

use super::resource::Resource;
use crate::kube::LabelSelector;
use crate::yaml::Node;

/// Picks objects by kind, name, labels and annotations.
pub struct Selector {
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    labels: LabelSelector,
    annotations: LabelSelector,
}

/// A regular expression over the whole text; `None` takes anything.
struct Pattern(Option<Regex>);

impl Pattern {
    fn new(target: &Node, key: &str) -> Result<Self, String> {
        let compile = |text| {
            Regex::new(&format!("^(?:{text})$"))
                .map_err(|_| format!("`{key}` is not a valid regular expression"))
        };
        target.text_at(key).map(compile).transpose().map(Self)
    }

    fn matches(&self, text: &str) -> bool {
        self.0.as_ref().is_none_or(|pattern| pattern.is_match(text))
    }
}

impl Selector {
    pub fn new(target: &Node) -> Result<Self, String> {
        let requirements = |key| {
            LabelSelector::parse(&target.text_at(key).unwrap_or_default())
                .ok_or(format!("`{key}` is not a valid selector"))
        };
        Ok(Self {
            group: Pattern::new(target, "group")?,
            version: Pattern::new(target, "version")?,
            kind: Pattern::new(target, "kind")?,
            name: Pattern::new(target, "name")?,
            namespace: Pattern::new(target, "namespace")?,
            labels: requirements("labelSelector")?,
            annotations: requirements("annotationSelector")?,
        })
    }

    /// A name or namespace may be the object's first or its current one, but none between.
    pub fn matches(&self, resource: &Resource) -> bool {
        let object = &resource.object;
        let api = object.str_at("apiVersion").unwrap_or_default();
        let (group, version) = api.split_once('/').unwrap_or(("", api));
        let current = Resource::place(object);
        let places = [resource.former.first().unwrap_or(&current), &current];

        self.group.matches(group)
            && self.version.matches(version)
            && self.kind.matches(object.str_at("kind").unwrap_or_default())
            && places
                .iter()
                .any(|(namespace, _)| self.namespace.matches(namespace))
            && places.iter().any(|(_, name)| self.name.matches(name))
            && self.labels.matches(object.at("metadata.labels"))
            && self.annotations.matches(object.at("metadata.annotations"))
    }
}
