//! What was probably meant by an unknown key or a wrong value.

use crate::finding::wording::{distance, nearest};
use crate::schema::{SchemaPath, ValueType, habit};
use crate::yaml::{Node, Style, Value};

/// A longer list of fields says less than its first few.
const MAX_LISTED: usize = 20;
/// A shorter key, such as `name`, is found everywhere, so only a place nearby means anything.
const DISTINCTIVE_LENGTH: usize = 8;

/// What was probably meant by an unknown key.
pub struct Suggestion {
    pub advice: String,
    /// The key's right spelling, if there can be no doubt of it.
    pub rename: Option<&'static str>,
}

/// `above` ends with the mapping that has the key.
pub fn for_key(key: &str, value: &Node, above: &[(&Node, SchemaPath)]) -> Suggestion {
    let advise = |advice| Suggestion {
        advice,
        rename: None,
    };
    let Some((map, place)) = above.last() else {
        return advise("remove it".into());
    };
    let names = place.names();
    // The operator's copy of this type nests the name, and Kubernetes refuses it nested.
    if key == "name" && names.contains(&"localObjectReference") {
        return advise("up to 1.23 `k8s.env` cannot name a Secret or a ConfigMap: add this variable with an overlay".into());
    }
    let is_here = |path: &&str| {
        path.split('.')
            .next()
            .is_some_and(|first| names.contains(&first))
    };
    let meant = habit(key)
        .filter(is_here)
        .map(|path| match path.strip_prefix("target.") {
            Some(field) => format!(
                "write `target: {{type: {}, {field}: ...}}`",
                target_type(field)
            ),
            None => format!("write `{path}`"),
        });
    if let Some(versions) = place.versions_with(key) {
        let remedy = meant.unwrap_or_else(|| "remove it".into());
        return advise(format!(
            "it exists {}: {remedy}, or correct the mesh version",
            versions.describe()
        ));
    } else if let Some(advice) = meant {
        return advise(advice);
    }
    if let Some((name, is_sure)) = respelling(key, &names, map) {
        let below = place.under(name);
        let is_sure = is_sure && below.is_some_and(|below| below.mismatch(value).is_none());
        return Suggestion {
            advice: format!("write `{name}`"),
            rename: is_sure.then_some(name),
        };
    }
    if let Some(home) = home_of(key, above) {
        return advise(format!("move it to {home}"));
    }
    let more = if names.len() > MAX_LISTED {
        ", and more"
    } else {
        ""
    };
    advise(format!(
        "the fields here are {}{more}",
        names[..names.len().min(MAX_LISTED)].join(", ")
    ))
}

fn target_type(field: &str) -> &'static str {
    match field {
        "averageUtilization" => "Utilization",
        "averageValue" => "AverageValue",
        _ => "Value",
    }
}

/// A typo, or a long name that was cut short.
/// The name that a key of `map` is a slip for, and whether that is sure enough to rename it.
pub fn respelling<'a>(key: &str, names: &[&'a str], map: &Node) -> Option<(&'a str, bool)> {
    let mut near = names.to_vec();
    near.retain(|&name| name != key && is_near(key, name));
    let name = nearest(key, near.iter().copied())?;
    let is_sure = near.len() == 1 && map.entry(name).is_none() && distance(key, name) <= 2;
    Some((name, is_sure))
}

pub fn is_near(key: &str, name: &str) -> bool {
    distance(key, name) <= 1 + name.len() / 8
        || (key.len() >= 2 * DISTINCTIVE_LENGTH && name.starts_with(key))
}

/// The nearest place that has this key: below, then beside each mapping above, then anywhere.
fn home_of(key: &str, above: &[(&Node, SchemaPath)]) -> Option<String> {
    let is_named = |name: &str, _: &str| name == key || habit(key) == Some(name);
    let spell = |map: &Node, path: Vec<String>| format!("`{}.{}`", map.origin.key, path.join("."));
    let (here, ancestors) = above.split_last()?;
    if let Some(path) = here.1.find(2, is_named) {
        return Some(spell(here.0, path));
    }
    for (map, place) in ancestors.iter().rev() {
        if let Some(path) = place.find(1, |name, _| name == key) {
            return Some(spell(map, path) + ": check the indentation");
        }
    }
    let (spec, top) = above.first().filter(|_| key.len() >= DISTINCTIVE_LENGTH)?;
    for (map, place) in above.iter().rev() {
        if let Some(path) = place.find(4, |name, _| name == key) {
            return Some(spell(map, path));
        }
    }
    // Upstream's reference pages are headed by the names of types, which get taken for keys.
    let is_its_type = |_: &str, type_name: &str| {
        type_name
            .strip_prefix("mesh.")
            .is_some_and(|name| name.eq_ignore_ascii_case(key))
    };
    top.find(4, is_its_type).map(|path| spell(spec, path))
}

/// Advice, and the same value in a spelling that fits, if there is one.
pub fn for_value(node: &Node, place: &SchemaPath) -> (String, Option<Node>) {
    let text = node.spelling().unwrap_or_default();
    let mut quoted = Node::from(&*text);
    quoted.origin.style = Style::SingleQuoted;
    let names = place.names();
    let expected = place.value_type();
    let respellings = match (&node.value, expected) {
        (Value::Str(_), ValueType::Enum(_)) => names
            .iter()
            .find(|name| name.eq_ignore_ascii_case(&text))
            .map(|&name| name.into()),
        (Value::Str(_), ValueType::Bool) => text.parse().ok().map(Value::Bool).map(Node::new),
        (Value::Str(_), ValueType::BareInt) => text.parse().ok().map(Value::Int).map(Node::new),
        (Value::Int(_) | Value::Float(_) | Value::Bool(_), _) => Some(quoted),
        _ => None,
    };
    if let Some(respelt) = respellings.filter(|respelt| place.mismatch(respelt).is_none()) {
        return (format!("write {respelt}"), Some(respelt));
    }
    let advice = match expected {
        // As in `replicaCount:3`, which is one word to YAML.
        ValueType::Map(_) | ValueType::Struct(_) if text.contains([':', '：']) => {
            "write a plain colon and a plain space after the key".into()
        }
        ValueType::Map(_) | ValueType::Struct(_) => {
            "write its keys directly under it, with no `-`".into()
        }
        ValueType::List(_) => "start each of its items with `- `".into(),
        _ if node.is_collection() => "write the value on the key's own line".into(),
        ValueType::Enum(_) => match place.versions_with(&text) {
            Some(versions) => format!("`{text}` exists {}", versions.describe()),
            None => format!(
                "the nearest is {}",
                nearest(&text, names).unwrap_or_default()
            ),
        },
        ValueType::DnsLabel => format!(
            "write `{}`",
            text.to_lowercase().replace(['.', '_'], "-").escape_debug()
        ),
        _ => format!("write {}", expected.describe()),
    };
    (advice, None)
}
