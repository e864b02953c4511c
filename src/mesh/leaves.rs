//! What a field means to Kubernetes, leaf by leaf. A list is one leaf.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::field::{Field, Kind};
use super::quantity::thousandths;
use super::workload::Workload;
use crate::yaml::{Node, Origin, Text, Value};

/// Keys from the top of a field; empty for a field that is one leaf.
pub type LeafPath = Vec<Text>;
pub type Leaves = BTreeMap<LeafPath, Leaf>;

#[derive(Clone, Debug)]
pub struct Leaf {
    pub node: Node,
    field: Field,
    meaning: OnceLock<String>,
}

impl PartialEq for Leaf {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node || self.meaning() == other.meaning()
    }
}

impl Leaf {
    pub fn new(field: Field, node: &Node) -> Self {
        Self { node: node.clone(), field, meaning: OnceLock::new() }
    }

    /// The same for every spelling of one value.
    pub fn meaning(&self) -> &str {
        self.meaning.get_or_init(|| meaning(self.field, &self.node))
    }

    /// Where the IstioOperator declares this value, or a part of it.
    pub fn declared_at(&self) -> Option<&Origin> {
        self.node.descendants().map(|node| &node.origin).find(|origin| origin.is_declared())
    }

    /// Whether the real value is not known here: a placeholder, or one that a snapshot dropped.
    pub fn is_unknown(&self) -> bool {
        self.node.is_null() || self.node.descendants().any(Node::is_opaque)
    }

    /// Whether the cluster's `live` is this value. The API server adds much to the items of an
    /// autoscaler's or Service's lists, so there it need only have what is declared.
    pub fn is_met_by(&self, field: Field, live: &Self) -> bool {
        match field {
            Field::Autoscaling | Field::Service => covers(&live.node, &self.node),
            _ => self == live,
        }
    }
}

impl Workload {
    /// The leaves of a field, with the API server's defaults.
    pub fn leaves(&self, field: Field) -> Leaves {
        self.leaves_as(self.id.kind, field)
    }

    /// With the defaults of another kind, for a workload whose kind an overlay has swapped.
    pub fn leaves_as(&self, kind: Kind, field: Field) -> Leaves {
        let mut leaves = Leaves::new();
        if let Some(node) = self.field(field) {
            collect(field, node, &mut Vec::new(), &mut leaves);
        }
        add_server_defaults(kind, field, &mut leaves);
        leaves
    }

    /// The field for people and for JSON: as written, less its empty parts.
    pub fn shown(&self, field: Field) -> Option<Node> {
        self.field(field).and_then(pruned)
    }
}

fn collect(field: Field, node: &Node, path: &mut LeafPath, leaves: &mut Leaves) {
    let is_variable = field == Field::Env && path.len() == 2;
    if node.is_map() && !is_variable {
        for (key, child) in node.entries() {
            path.push(key.clone());
            collect(field, child, path, leaves);
            path.pop();
        }
    } else if is_variable || is_set(node) {
        leaves.insert(path.clone(), Leaf::new(field, node));
    }
}

/// To the API server, a null and an empty list are both the same as no value.
fn is_set(node: &Node) -> bool {
    !node.is_null() && (node.is_truthy() || !node.is_list())
}

fn add_server_defaults(kind: Kind, field: Field, leaves: &mut Leaves) {
    let number = |value| Node::new(Value::Int(value));
    let is_rolling =
        leaves.get(&vec!["type".into()]).is_none_or(|leaf| leaf.node.as_str() == Some("RollingUpdate"));
    let rollout = match (field, kind) {
        (Field::Replicas, _) => {
            leaves.entry(Vec::new()).or_insert_with(|| Leaf::new(field, &number(1)));
            return;
        }
        (Field::Tolerations, Kind::Pod) => return drop_admitted_tolerations(leaves),
        (Field::Strategy, _) => vec![("maxSurge", "25%".into()), ("maxUnavailable", "25%".into())],
        (Field::UpdateStrategy, Kind::DaemonSet) => {
            vec![("maxSurge", number(0)), ("maxUnavailable", number(1))]
        }
        (Field::UpdateStrategy, _) => vec![("partition", number(0))],
        _ => return,
    };
    if is_rolling {
        let limits =
            rollout.into_iter().map(|(key, value)| (vec!["rollingUpdate".into(), key.into()], value));
        for (path, value) in limits.chain([(vec!["type".into()], "RollingUpdate".into())]) {
            leaves.entry(path).or_insert_with(|| Leaf::new(field, &value));
        }
    }
}

/// Admission gives every Pod two tolerations of five minutes.
fn drop_admitted_tolerations(leaves: &mut Leaves) {
    let Some(Leaf { node, .. }) = leaves.remove(&Vec::new()) else { return };
    let is_admitted = |item: &Node| {
        matches!(item.str_at("key"), Some("node.kubernetes.io/not-ready" | "node.kubernetes.io/unreachable"))
            && item.text_at("tolerationSeconds").as_deref() == Some("300")
    };
    let mut own = node;
    own.items_mut().into_iter().for_each(|items| items.retain(|item| !is_admitted(item)));
    collect(Field::Tolerations, &own, &mut Vec::new(), leaves);
}

fn meaning(field: Field, node: &Node) -> String {
    let Some(text) = node.text() else { return canonical(node) };
    match field {
        Field::Resources => {
            thousandths(&text).map_or_else(|| format!("{text:?}"), |amount| amount.to_string())
        }
        // `values.global.variant` adds these to the declared tag.
        Field::Image => text.trim_end_matches("-distroless").trim_end_matches("-debug").into(),
        _ => format!("{text:?}"),
    }
}

/// Without order, empty parts or defaults. The order of no list in a compared field matters to the scheduler.
fn canonical(node: &Node) -> String {
    let is_default = |key: &str, value: &Node| match (key, value.text().as_deref()) {
        ("operator", Some("Equal")) | ("apiVersion", Some("v1")) | ("divisor", Some("0" | "1")) => true,
        // An empty selector matches everything, and an absent one nothing.
        _ if key.ends_with("Selector") && value.is_map() => false,
        (_, text) => text == Some("") || pruned(value).is_none(),
    };
    let entries = node.entries().filter(|(key, value)| !is_default(key, value));
    let entries = entries.map(|(key, value)| format!("{key:?}:{}", canonical(value)));
    let mut parts: Vec<String> = entries.chain(node.items().iter().map(canonical)).collect();
    parts.sort_unstable();
    parts.dedup();
    node.text().map_or_else(|| format!("({})", parts.join(",")), |text| format!("{text:?}"))
}

/// `None` if nothing but nulls and empty collections is left.
fn pruned(node: &Node) -> Option<Node> {
    if !node.is_map() {
        return is_set(node).then(|| node.clone());
    }
    let kept = node.entries().filter_map(|(key, child)| Some((key.clone(), pruned(child)?)));
    Some(Node::map(kept).with_origin(node.origin.clone())).filter(Node::is_truthy)
}

fn covers(live: &Node, declared: &Node) -> bool {
    if declared.is_list() {
        let is_present = |item: &Node| live.items().iter().any(|candidate| covers(candidate, item));
        return live.items().len() == declared.items().len() && declared.items().iter().all(is_present);
    }
    let Some(text) = declared.text() else {
        return declared.entries().all(|(key, value)| match (&**key, live.get(key)) {
            (_, Some(found)) => covers(found, value),
            ("targetAverageUtilization", _) => {
                live.at("target.averageUtilization").is_some_and(|found| covers(found, value))
            }
            ("targetAverageValue", _) => {
                live.at("target.averageValue").is_some_and(|found| covers(found, value))
            }
            // Other spellings of autoscaling/v2beta1, which the server reports in a new shape.
            ("metricName" | "metricSelector" | "targetValue" | "selector" | "averageValue", _) => true,
            _ => !value.is_truthy(),
        });
    };
    live.text().is_some_and(|found| {
        found == text || thousandths(&found).is_some_and(|amount| thousandths(&text) == Some(amount))
    })
}
