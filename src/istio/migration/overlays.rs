//! The patches of overlays that no shape shows, as kustomize takes them.

use super::carrier::{CONTAINER, Carrier, EXTRAS};
use super::shape::PLAIN;
use crate::install::operator_path::Segment;
use crate::istio::component::Role;
use crate::istio::operator::{keys_of, patch_segments, patch_value};
use crate::kube::merge_key;
use crate::yaml::merge::merge;
use crate::yaml::{Node, Value};

const CONTAINERS: &str = "spec.template.spec.containers";
const CONNECTION_AGE: &str = ".keepaliveMaxServerConnectionAge";
/// People append with -1, or with an index like this that no list reaches.
const APPENDING_INDEX: i64 = 20;
/// kustomize tells the ports of a Service apart by number, and overlays by name.
const ISTIOD_PORTS: [(&str, &str); 4] = [
    ("grpc-xds", "15010"),
    ("https-dns", "15012"),
    ("https-webhook", "443"),
    ("http-monitoring", "15014"),
];

pub fn carry(carrier: &mut Carrier, overlay: &Node, patch: &Node) {
    let [kind, name] = ["kind", "name"].map(|key| overlay.text_at(key).unwrap_or_default());
    let (segments, value) = (
        by_merge_keys(patch_segments(patch), &kind, &carrier.container),
        patch_value(patch),
    );
    let is_gateway = carrier.release.role == Role::Gateway;
    if segments.is_empty() || is_in_shape(carrier, &kind, &segments) {
        return;
    } else if is_gateway && is_injected(&kind, &segments) {
        return carrier.lost.push((
            patch.clone(),
            "the chart `gateway` does not render this part. Set it in istiod's injection template",
        ));
    }
    let is_workload = carrier
        .workload
        .as_ref()
        .is_some_and(|id| id.kind.name() == kind);
    let keys = keys_of(&segments);
    let is_extra = |(key, parent, _): &&(&str, &str, &[&str])| {
        keys == format!(
            "{}.{key}.",
            if *parent == CONTAINER {
                CONTAINERS
            } else {
                parent
            }
        )
    };
    if let Some((key, parent, paths)) = EXTRAS
        .iter()
        .find(is_extra)
        .filter(|_| is_workload && matches!(segments.last(), Some(Segment::Key(_))))
        && let Some(value) = value.as_ref().filter(|value| !value.is_map())
    {
        return carrier.carry(key, parent, paths, value);
    }
    // Istio's manual shows how to replace this argument, by its default.
    if let (Some(Segment::Matching(old)), Some(age)) = (segments.last(), &value)
        && carrier
            .chart
            .get(CONNECTION_AGE)
            .is_some_and(|usual| usual.as_str() == Some(old))
    {
        return carrier.carry("", "", &[CONNECTION_AGE], age);
    }
    carrier.extras.extend(value.clone());
    if let Some(part) = as_merge_patch(&kind, &segments, value.as_ref(), patch) {
        add_to(carrier.release.patch_for(&kind, &name), &part, &kind, "");
    } else if let Some(operation) = as_operation(&segments, value.as_ref(), &carrier.container) {
        let target = Node::map([("kind", Node::from(&*kind)), ("name", Node::from(&*name))]);
        let operations = Node::list([operation]).with_origin(patch.origin.derived());
        carrier
            .release
            .patches
            .push(Node::map([("target", target), ("patch", operations)]));
    } else {
        carrier.extras.pop_if(|_| value.is_some());
        carrier.lost.push((
            patch.clone(),
            "a patch cannot select an item in this way. Write one that names the item by its index",
        ));
    }
}

/// With the selectors that kustomize has a name for.
fn by_merge_keys(mut segments: Vec<Segment>, kind: &str, container: &str) -> Vec<Segment> {
    for index in 1..segments.len() {
        let Segment::Key(list) = &segments[index - 1] else {
            continue;
        };
        segments[index] = match (&segments[index], list.as_str()) {
            (Segment::Index(0), "containers") => Segment::Select("name".into(), container.into()),
            (Segment::Select(_, name), "ports") if kind == "Service" => {
                match ISTIOD_PORTS.iter().find(|(known, _)| known == name) {
                    Some((_, number)) => Segment::Select("port".into(), (*number).into()),
                    None => continue,
                }
            }
            _ => continue,
        };
    }
    segments
}

fn is_in_shape(carrier: &Carrier, kind: &str, segments: &[Segment]) -> bool {
    let (keys, Some(id)) = (keys_of(segments), &carrier.workload) else {
        return false;
    };
    let is_below = |path: &str| keys.starts_with(&format!("{path}."));
    match kind {
        "HorizontalPodAutoscaler" => {
            is_below("spec") && !(is_below("spec.metrics") && segments.len() > 2)
        }
        "PodDisruptionBudget" => is_below("spec") && !is_below("spec.selector"),
        "Service" => {
            carrier.release.role == Role::Gateway
                && (is_below("spec") || is_below("metadata.annotations"))
        }
        _ if kind != id.kind.name() => false,
        _ if is_below(CONTAINERS) => match segments.get(4) {
            Some(Segment::Select(_, name)) if *name == carrier.container => {
                ["env", "image", "resources"]
                    .iter()
                    .any(|key| is_below(&format!("{CONTAINERS}.{key}")))
            }
            other => other.is_some(),
        },
        _ => {
            is_below("spec.replicas") || PLAIN.iter().any(|field| is_below(field.location(id.kind)))
        }
    }
}

/// Whether it changes a part of an old gateway that the new chart lacks. Adding an item to a list is fine.
fn is_injected(kind: &str, segments: &[Segment]) -> bool {
    let is_selected = |pair: &[Segment]| matches!(pair, [Segment::Key(list), item] if list != "containers" && !matches!(item, Segment::Key(_)) && !is_appended(item));
    matches!(kind, "Role" | "RoleBinding" | "StatefulSet" | "Pod")
        || (kind == "Deployment"
            && (segments.contains(&Segment::Key("args".into()))
                || segments.windows(2).any(is_selected)))
}

fn is_appended(segment: &Segment) -> bool {
    matches!(segment, Segment::Index(..0 | APPENDING_INDEX..))
}

fn directive(word: &str) -> Node {
    Node::map([("$patch", Node::from(word))])
}

/// An overlay replaces the node at its path, where a merge patch would merge unless it is told.
fn as_merge_patch(
    kind: &str,
    segments: &[Segment],
    value: Option<&Node>,
    patch: &Node,
) -> Option<Node> {
    let Some((Segment::Key(key), rest)) = segments.split_first() else {
        return None;
    };
    let replacing = |value: &Node| {
        let mut value = value.clone();
        if value.is_map() {
            merge(&mut value, &directive("replace"));
        } else if value.is_list() && merge_key(kind, key).is_some() {
            value.push(directive("replace"));
        }
        value
    };
    let inner = match rest {
        [] => value.map_or_else(
            || Node::default().with_origin(patch.origin.derived()),
            replacing,
        ),
        [Segment::Key(_), ..] => as_merge_patch(kind, rest, value, patch)?,
        [item] if is_appended(item) => Node::list([value
            .filter(|item| merge_key(kind, key).is_some_and(|key| item.get(key).is_some()))?
            .clone()]),
        [Segment::Select(by, name), below @ ..] if merge_key(kind, key) == Some(by) => {
            let name = name.parse().map_or_else(
                |_| Node::from(name.as_str()),
                |number| Node::new(Value::Int(number)),
            );
            let mut item = Node::map([(by.as_str(), name.with_origin(patch.origin.derived()))]);
            let change = if below.is_empty() {
                value.map_or_else(|| directive("delete"), replacing)
            } else {
                as_merge_patch(kind, below, value, patch)?
            };
            merge(&mut item, &change);
            Node::list([item])
        }
        _ => return None,
    };
    Some(Node::map([(key.as_str(), inner)]))
}

/// Joins two merge patches. `key` is the one that they stand under.
fn add_to(whole: &mut Node, part: &Node, kind: &str, key: &str) {
    if whole.is_map() && part.is_map() && part.get("$patch").is_none() {
        for (key, child) in part.entries() {
            add_to(whole.slot(key), child, kind, key);
        }
    } else if let (Some(by), [item], Some(items)) =
        (merge_key(kind, key), part.items(), whole.items_mut())
    {
        match items.iter_mut().find(|known| known.get(by) == item.get(by)) {
            Some(known) => add_to(known, item, kind, ""),
            None => items.push(item.clone()),
        }
    } else {
        *whole = part.clone();
    }
}

/// An operation of a JSON patch.
fn as_operation(segments: &[Segment], value: Option<&Node>, container: &str) -> Option<Node> {
    let mut pointer = String::new();
    for segment in segments {
        pointer += &match segment {
            Segment::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
            _ if is_appended(segment) => "/-".into(),
            Segment::Index(index) => format!("/{index}"),
            Segment::Select(_, name) if name == container && pointer.ends_with("/containers") => {
                "/0".into()
            }
            _ => return None,
        };
    }
    let is_item = matches!(segments.last(), Some(last @ Segment::Index(_)) if !is_appended(last));
    let verb = match value {
        None => "remove",
        Some(_) if is_item => "replace",
        Some(_) => "add",
    };
    let parts = [("op", Node::from(verb)), ("path", pointer.into())].into_iter();
    Some(Node::map(
        parts.chain(value.map(|value| ("value", value.clone()))),
    ))
}
