//! `replacements`, which copy a field of one object into others (`api/filters/replacement/replacement.go`).

use regex_lite::Regex;

use super::metadata::quote_annotations;
use super::resource::Built;
use super::selector::Selector;
use crate::install::mentions_install;
use crate::kube::object::{conceal_values_of, is_config, is_ordinary};
use crate::kube::template::is_on;
use crate::render::Unchecked;
use crate::yaml::{Dialect, MAX_DEPTH, Node, Origin, resolve_plain};

/// One step of a field path such as `spec.containers.[name=main].args.0`.
enum FieldStep {
    /// A key, or in a list an index.
    Key(String),
    Where(String, String),
    Each,
}

pub fn apply(replacement: &Node, built: &mut Built) -> Result<(), Unchecked> {
    let mut value = None;
    for target in replacement.items_at("targets") {
        let selector =
            |node: &Node| Selector::new(node).map_err(|cause| Unchecked::fails(node, cause));
        let Some(select) = target.get("select") else {
            return Err(Unchecked::fails(target, "a target needs `select`"));
        };
        let selected = selector(select)?;
        let rejected = target.items_at("reject").iter().map(selector);
        let rejected = rejected.collect::<Result<Vec<_>, _>>()?;
        let chosen = built.select(|resource| {
            selected.matches(resource) && !rejected.iter().any(|one| one.matches(resource))
        });
        if chosen.is_empty() && mentions_install(select) {
            built.note_unseen();
        }
        for index in chosen {
            // Most replacements are about objects that were never loaded, so the source is looked for only now.
            let value = match &value {
                Some(known) => known,
                None => value.insert(source_value(replacement, built)?),
            };
            let default_path = [Node::from("metadata.name").with_origin(target.origin.clone())];
            let paths = target
                .get("fieldPaths")
                .map_or(&default_path[..], Node::items);
            for path in paths {
                let text = path.text().unwrap_or_default();
                let steps = parse_path(&text);
                let (object, options) = (&mut built.resources[index].object, target.get("options"));
                if steps.len() + height(value) > MAX_DEPTH || !set(object, &steps, value, options) {
                    return Err(Unchecked::fails(
                        path,
                        format!("the replacement finds no field `{text}` in its target"),
                    ));
                }
            }
            quote_annotations(&mut built.resources[index].object);
        }
    }
    Ok(())
}

fn height(node: &Node) -> usize {
    node.children()
        .map(|child| 1 + height(child))
        .max()
        .unwrap_or(0)
}

fn source_value(replacement: &Node, built: &Built) -> Result<Node, Unchecked> {
    if let Some(literal) = replacement.get("sourceValue") {
        return Ok(literal.clone());
    }
    let Some(source) = replacement.get("source") else {
        return Err(Unchecked::fails(
            replacement,
            "a replacement needs a `source`",
        ));
    };
    let selector = Selector::new(source).map_err(|cause| Unchecked::fails(source, cause))?;
    let [index] = built.select(|resource| selector.matches(resource))[..] else {
        return Err(Unchecked::unapplied(
            source,
            "the replacement's source is not exactly one of the objects that can be seen",
        ));
    };
    let mut node = &built.resources[index].object;
    let path = source.str_at("fieldPath").unwrap_or("metadata.name");
    // Other transformers reach these parts of Kubernetes' own kinds, and we do not follow them there.
    let may_be_transformed = ["template", "selector", "containers", "volume", "subjects"]
        .iter()
        .any(|part| path.contains(part));
    if (is_ordinary(node) && may_be_transformed)
        || (is_config(node) && node.get("stringData").is_some())
    {
        return Err(Unchecked::unapplied(
            source,
            format!("a replacement from `{path}` of such an object is not applied"),
        ));
    }
    for step in &parse_path(path) {
        let items = node.items();
        let next = match step {
            FieldStep::Key(key) if node.is_list() => {
                key.parse().ok().and_then(|at: usize| items.get(at))
            }
            FieldStep::Key(key) => node.get(key),
            FieldStep::Where(key, wanted) => items.iter().find(|item| has(item, key, wanted)),
            FieldStep::Each => None,
        };
        node = next.ok_or_else(|| {
            Unchecked::fails(source, format!("the replacement's source has no `{path}`"))
        })?;
    }
    if node.descendants().nth(10_000).is_some() {
        return Err(Unchecked::unapplied(
            source,
            "the replacement's source goes past the limit of 10000 nodes",
        ));
    }
    let concealed = |mut value: Node| {
        if !path.starts_with("metadata") {
            conceal_values_of(&built.resources[index].object, &mut value);
        }
        value
    };
    let Some(delimiter) = source.text_at("options.delimiter") else {
        return Ok(concealed(node.clone()));
    };
    let text = node.spelling().unwrap_or_default();
    let index = index_in(source.get("options"));
    let part = usize::try_from(index)
        .ok()
        .and_then(|index| text.split(&*delimiter).nth(index));
    let part =
        part.ok_or_else(|| Unchecked::fails(source, "the replacement's `index` is out of bounds"))?;
    Ok(concealed(
        Node::from(part).with_origin(node.origin.derived()),
    ))
}

fn index_in(options: Option<&Node>) -> i64 {
    options
        .and_then(|options| options.text_at("index")?.parse().ok())
        .unwrap_or(0)
}

fn has(item: &Node, key: &str, wanted: &str) -> bool {
    if key.is_empty() {
        Some(item)
    } else {
        item.get(key)
    }
    .and_then(Node::text)
    .is_some_and(|text| text == wanted)
}

/// A dot is part of its step if it is escaped, or between brackets (`kyaml/utils/pathsplitter.go`).
fn parse_path(path: &str) -> Vec<FieldStep> {
    let mut parts: Vec<String> = Vec::new();
    for part in path.strip_prefix('.').unwrap_or(path).split('.') {
        match parts.last_mut() {
            Some(last) if last.ends_with('\\') => {
                *last = format!("{}.{part}", &last[..last.len() - 1])
            }
            Some(last) if last.starts_with('[') && !last.ends_with(']') => last.extend([".", part]),
            _ => parts.push(part.into()),
        }
    }
    let step = |part: &String| {
        let inner = part
            .strip_prefix('[')
            .and_then(|rest| rest.strip_suffix(']'));
        match inner.and_then(|inner| inner.split_once('=')) {
            Some((key, wanted)) => FieldStep::Where(key.into(), wanted.into()),
            None if part == "*" => FieldStep::Each,
            None => FieldStep::Key(inner.unwrap_or(part).into()),
        }
    };
    parts.iter().map(step).collect()
}

/// In a target the wanted value is a regular expression, and need not match the whole text (`kyaml/yaml/match.go`).
fn matches(item: &Node, key: &str, pattern: &str) -> bool {
    let value = if key.is_empty() {
        Some(item)
    } else {
        item.get(key)
    };
    let found = value.and_then(Node::text).zip(Regex::new(pattern).ok());
    found.is_some_and(|(text, pattern)| pattern.is_match(&text))
}

/// Returns whether the path led to a field.
fn set(node: &mut Node, steps: &[FieldStep], value: &Node, options: Option<&Node>) -> bool {
    let creates = options.is_some_and(|options| is_on(options, "create"));
    let Some((step, rest)) = steps.split_first() else {
        *node = replaced(node, value, options);
        return true;
    };
    let is_wanted = |index: usize, item: &Node| match step {
        FieldStep::Key(key) => key.parse() == Ok(index),
        FieldStep::Where(key, wanted) => matches(item, key, wanted),
        FieldStep::Each => true,
    };
    match step {
        _ if !node.is_collection() && !node.is_null() => return false,
        FieldStep::Key(key)
            if node.is_map() || (node.is_null() && key.parse::<usize>().is_err()) =>
        {
            return (creates || node.entry(key).is_some())
                && set(node.slot(key), rest, value, options);
        }
        FieldStep::Key(key) if creates && key.parse() == Ok(node.items().len()) => {
            node.push(Node::default())
        }
        FieldStep::Where(key, wanted)
            if creates && !node.items().iter().any(|item| is_wanted(0, item)) =>
        {
            node.push(Node::map([(key.as_str(), Node::from(wanted.as_str()))]));
        }
        _ => {}
    }
    let mut is_found = false;
    for (index, item) in node.items_mut().into_iter().flatten().enumerate() {
        is_found |= is_wanted(index, item) && set(item, rest, value, options);
    }
    is_found
}

/// A scalar takes the new text and keeps its own type.
fn replaced(old: &Node, value: &Node, options: Option<&Node>) -> Node {
    let Some(mut text) = value.spelling().map(String::from) else {
        return value.map_origins(&Origin::derived);
    };
    if let Some(delimiter) = options.and_then(|options| options.text_at("delimiter")) {
        let own = old.spelling().unwrap_or_default();
        let mut parts: Vec<&str> = own.split(&*delimiter).collect();
        match usize::try_from(index_in(options)) {
            Err(_) => parts.insert(0, &text),
            Ok(index) if index >= parts.len() => parts.push(&text),
            Ok(index) => parts[index] = &text,
        }
        text = parts.join(&delimiter);
    }
    let value_of_type = if old.as_str().is_some() {
        Node::from(text).value
    } else {
        resolve_plain(&text, Dialect::Kustomize)
    };
    // The field keeps its quotes too, which a later merge patch looks at.
    let mut origin = value.origin.derived();
    origin.style = old.origin.style;
    Node::new(value_of_type).with_origin(origin)
}
