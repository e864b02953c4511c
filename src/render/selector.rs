//! A patch's `target`: which objects it is for.

use regex_lite::Regex;

use super::kustomize::Resource;
use crate::yaml::Node;

pub struct Selector {
    group: Pattern,
    version: Pattern,
    kind: Pattern,
    name: Pattern,
    namespace: Pattern,
    labels: Vec<Requirement>,
    annotations: Vec<Requirement>,
}

/// A regular expression over the whole text; `None` takes anything.
struct Pattern(Option<Regex>);

impl Pattern {
    fn new(target: &Node, key: &str) -> Result<Self, String> {
        let compile = |text| {
            Regex::new(&format!("^(?:{text})$")).map_err(|_| format!("`{key}` is no regular expression"))
        };
        target.text_at(key).map(compile).transpose().map(Self)
    }

    fn matches(&self, text: &str) -> bool {
        self.0.as_ref().is_none_or(|pattern| pattern.is_match(text))
    }
}

impl Selector {
    pub fn new(target: &Node) -> Result<Self, String> {
        let requirements =
            |key| parse(&target.text_at(key).unwrap_or_default()).ok_or(format!("`{key}` is no selector"));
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
        let hold =
            |requirements: &[Requirement], path| requirements.iter().all(|one| one.holds(object.at(path)));
        self.group.matches(group)
            && self.version.matches(version)
            && self.kind.matches(object.str_at("kind").unwrap_or_default())
            && places.iter().any(|(namespace, _)| self.namespace.matches(namespace))
            && places.iter().any(|(_, name)| self.name.matches(name))
            && hold(&self.labels, "metadata.labels")
            && hold(&self.annotations, "metadata.annotations")
    }
}

/// One clause of a Kubernetes label selector.
#[derive(Debug, PartialEq)]
pub(super) struct Requirement {
    key: String,
    /// `None` asks only that the key exists.
    values: Option<Vec<String>>,
    negated: bool,
}

impl Requirement {
    fn holds(&self, pairs: Option<&Node>) -> bool {
        let value = pairs.and_then(|pairs| pairs.get(&self.key)?.spelling());
        let found = value
            .is_some_and(|value| self.values.as_ref().is_none_or(|all| all.iter().any(|one| *one == value)));
        found != self.negated
    }
}

pub(super) fn parse(selector: &str) -> Option<Vec<Requirement>> {
    let mut in_set = false;
    let clauses = selector.split(|character| {
        in_set = character == '(' || (in_set && character != ')');
        character == ',' && !in_set
    });
    clauses.map(str::trim).filter(|clause| !clause.is_empty()).map(parse_clause).collect()
}

fn parse_clause(clause: &str) -> Option<Requirement> {
    let is_word = |character: char| character.is_ascii_alphanumeric() || "-_./".contains(character);
    let unsigned = clause.strip_prefix('!').map_or(clause, str::trim_start);
    let (key, rest) =
        unsigned.split_at(unsigned.find(|character| !is_word(character)).unwrap_or(unsigned.len()));
    let rest = rest.trim_start();
    let operators = [("!=", true), ("==", false), ("=", false), ("notin", true), ("in", false)];
    let (values, negated) = match operators
        .iter()
        .find_map(|&(sign, negated)| Some((sign, rest.strip_prefix(sign)?.trim(), negated)))
    {
        None if rest.is_empty() => (None, clause.starts_with('!')),
        Some((sign, value, negated)) if sign.ends_with('=') => (Some(vec![value.to_owned()]), negated),
        Some((_, set, negated)) => (
            Some(
                set.strip_prefix('(')?
                    .strip_suffix(')')?
                    .split(',')
                    .map(|value| value.trim().into())
                    .collect(),
            ),
            negated,
        ),
        None => return None,
    };
    (!key.is_empty()).then(|| Requirement { key: key.into(), values, negated })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn label_selectors_follow_kubernetes() {
        let labels = Node::from(&serde_json::json!({"tier": "mesh", "env": "prod"}));
        let holds = |selector| parse(selector).map(|all| all.iter().all(|one| one.holds(Some(&labels))));
        for selector in
            ["", "tier=mesh,env==prod", "env in (dev, prod),tier", "!zone", "zone!=a", "zone notin (a)"]
        {
            assert_eq!(holds(selector), Some(true), "{selector}");
        }
        for selector in ["tier=app", "env notin (dev,prod)", "!tier", "zone"] {
            assert_eq!(holds(selector), Some(false), "{selector}");
        }
        assert_eq!(["=a", "a in b", "a b"].map(holds), [None; 3]);
    }
}
