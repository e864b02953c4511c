//! What a field means to Kubernetes, leaf by leaf. A list is one leaf.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::field::Field;
use super::workload::Workload;
use crate::kube::WorkloadKind;
use crate::kube::equality::{canonical, covers, is_set, pruned};
use crate::kube::quantity::thousandths;
use crate::kube::template::is_placeholder;
use crate::secret;
use crate::yaml::{Node, Origin, Text, Value};

/// Keys from the top of a field; empty for a field that is one leaf.
pub type LeafPath = Vec<Text>;
/// The single values of one field, by path.
pub type Leaves = BTreeMap<LeafPath, Leaf>;

/// One value of a field. Two are equal if they mean the same to Kubernetes.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub node: Node,
    field: Field,
    /// With its secrets revealed, so it is only ever compared.
    meaning: OnceLock<String>,
}

impl PartialEq for Leaf {
    fn eq(&self, other: &Self) -> bool {
        self.node == other.node || self.meaning() == other.meaning()
    }
}

impl Leaf {
    pub fn new(field: Field, node: &Node) -> Self {
        Self {
            node: node.clone(),
            field,
            meaning: OnceLock::new(),
        }
    }

    /// The value without its origin, which would keep the text of its file in memory.
    pub fn detached(&self) -> Self {
        Self::new(self.field, &self.node.detached())
    }

    /// The same for every spelling of one value, and for every secret. Fingerprints are made from it.
    pub fn canonical(&self) -> &str {
        if self.is_secret() {
            "<secret>"
        } else {
            self.meaning()
        }
    }

    fn meaning(&self) -> &str {
        self.meaning
            .get_or_init(|| canonical_leaf(self.field, &secret::reveal(&self.node)))
    }

    pub fn is_secret(&self) -> bool {
        secret::is_in(&self.node)
    }

    pub fn concealed(&self) -> Self {
        Self::new(self.field, &secret::conceal(&self.node))
    }

    /// Whether git keeps the real value out: it is a placeholder or a secret, or for a variable a reference or no value.
    pub fn is_kept_out_of_git(&self) -> bool {
        self.node.has_any(is_placeholder)
            || (self.field == Field::Env && (self.node.is_map() || self.node.is_empty()))
    }

    /// Where the IstioOperator declares this value, or a part of it.
    pub fn declared_at(&self) -> Option<&Origin> {
        self.node
            .descendants()
            .map(|node| &node.origin)
            .find(|origin| origin.is_declared())
    }

    /// Whether the real value is not known here: a placeholder, or one that a snapshot dropped.
    pub fn is_unknown(&self) -> bool {
        self.node.is_null() || secret::reveal(&self.node).has_any(is_placeholder)
    }

    /// Whether the cluster's `live` is this value. The API server adds much to the items of an
    /// autoscaler's or Service's lists, so there it need only have what is declared.
    pub fn is_met_by(&self, field: Field, live: &Self) -> bool {
        match field {
            Field::Autoscaling | Field::Service => {
                covers(&secret::reveal(&live.node), &secret::reveal(&self.node))
            }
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
    pub fn leaves_as(&self, kind: WorkloadKind, field: Field) -> Leaves {
        let mut leaves = self.written_leaves(field);
        add_server_defaults(kind, field, &mut leaves);
        leaves
    }

    /// Only those that the manifest has.
    pub fn written_leaves(&self, field: Field) -> Leaves {
        let mut leaves = Leaves::new();
        if let Some(node) = self.field(field) {
            collect(field, node, &mut leaves);
        }
        leaves
    }

    /// The field for people and for JSON: as written, less its empty parts.
    pub fn shown(&self, field: Field) -> Option<Node> {
        self.field(field).and_then(pruned)
    }
}

/// The leaves at this path and above it. A placeholder can stand for a whole mapping.
pub fn leaves_along<'a>(leaves: &'a Leaves, path: &'a [Text]) -> impl Iterator<Item = &'a Leaf> {
    (0..=path.len()).filter_map(|depth| leaves.get(&path[..depth]))
}

fn collect(field: Field, node: &Node, leaves: &mut Leaves) {
    for_each_leaf(field, node, &mut Vec::new(), &mut |path, leaf| {
        leaves.insert(path.clone(), Leaf::new(field, leaf));
    });
}

pub fn for_each_leaf(
    field: Field,
    node: &Node,
    path: &mut LeafPath,
    visit: &mut impl FnMut(&LeafPath, &Node),
) {
    let is_variable = field == Field::Env && path.len() == 2;
    if node.is_map() && !is_variable {
        for (key, child) in node.entries() {
            path.push(key.clone());
            for_each_leaf(field, child, path, visit);
            path.pop();
        }
    } else if is_variable || is_set(node) {
        visit(path, node);
    }
}

pub fn add_server_defaults(kind: WorkloadKind, field: Field, leaves: &mut Leaves) {
    let number = |value| Node::new(Value::Int(value));
    let is_rolling = leaves
        .get(&vec!["type".into()])
        .is_none_or(|leaf| leaf.node.as_str() == Some("RollingUpdate"));
    let rollout = match (field, kind) {
        (Field::Replicas, _) => {
            leaves
                .entry(Vec::new())
                .or_insert_with(|| Leaf::new(field, &number(1)));
            return;
        }
        (Field::Tolerations, WorkloadKind::Pod) => return drop_admitted_tolerations(leaves),
        (Field::Strategy, _) => vec![("maxSurge", "25%".into()), ("maxUnavailable", "25%".into())],
        (Field::UpdateStrategy, WorkloadKind::DaemonSet) => {
            vec![("maxSurge", number(0)), ("maxUnavailable", number(1))]
        }
        (Field::UpdateStrategy, _) => vec![("partition", number(0))],
        _ => return,
    };
    if is_rolling {
        let limits = rollout
            .into_iter()
            .map(|(key, value)| (vec!["rollingUpdate".into(), key.into()], value));
        for (path, value) in limits.chain([(vec!["type".into()], "RollingUpdate".into())]) {
            leaves
                .entry(path)
                .or_insert_with(|| Leaf::new(field, &value));
        }
    }
}

/// Admission gives every Pod two tolerations of five minutes.
fn drop_admitted_tolerations(leaves: &mut Leaves) {
    let Some(Leaf { node, .. }) = leaves.remove(&Vec::new()) else {
        return;
    };
    let is_admitted = |item: &Node| {
        matches!(
            item.str_at("key"),
            Some("node.kubernetes.io/not-ready" | "node.kubernetes.io/unreachable")
        ) && item.text_at("tolerationSeconds").as_deref() == Some("300")
    };
    let mut own = node;
    if let Some(items) = own.items_mut() {
        items.retain(|item| !is_admitted(item));
    }
    collect(Field::Tolerations, &own, leaves);
}

fn canonical_leaf(field: Field, node: &Node) -> String {
    match (field, node.text()) {
        (Field::Resources, Some(text)) => match thousandths(&text) {
            Some(amount) => amount.to_string(),
            None => canonical(node),
        },
        // `values.global.variant` adds these to the declared tag.
        (Field::Image, Some(text)) => text
            .trim_end_matches("-distroless")
            .trim_end_matches("-debug")
            .into(),
        _ => canonical(node),
    }
}
