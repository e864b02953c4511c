//! The places in an IstioOperator that are meant to set a workload's fields, whether or not they get there.

use super::releases::values_blocks;
use super::spelling;
use crate::istio::charts::{FEEDS, Feed};
use crate::istio::component::Role;
use crate::istio::field::Field;
use crate::istio::leaves::LeafPath;
use crate::istio::workload::Workload;
use crate::yaml::{KeyPath, Node};

/// A key of `k8s`, or a chart value, that is meant for one field.
pub struct Declaration<'a> {
    pub field: Field,
    /// May be null, which takes a default away.
    pub node: &'a Node,
    /// `None` for a key of `k8s`.
    pub feed: Option<&'static Feed>,
}

impl<'a> Declaration<'a> {
    pub fn is_switch(&self) -> bool {
        self.feed.is_some_and(|feed| feed.is_switch)
    }

    pub fn values_path(&self, workload: &Workload) -> Option<(&'static str, &'static str)> {
        Some(self.feed?.path(workload.role()?))
    }

    /// Only a gateway makes an affinity of the `global` node selector.
    pub fn intended_field(&self, workload: &Workload) -> Field {
        let is_global = self
            .feed
            .is_some_and(|feed| feed.value.starts_with("global."));
        if is_global
            && self.field == Field::Affinity
            && !workload.role().is_some_and(Role::is_gateway)
        {
            return Field::NodeSelector;
        }
        self.field
    }

    /// Each single value in it, with its path in the field.
    pub fn values(&self) -> Vec<(LeafPath, &'a Node)> {
        let start = self
            .feed
            .iter()
            .flat_map(|feed| &feed.leaf)
            .map(|key| key.as_str().into());
        let (mut pending, mut values) = (vec![(LeafPath::from_iter(start), self.node)], Vec::new());
        while let Some((path, node)) = pending.pop() {
            if self.field == Field::Env && node.is_list() {
                let variable =
                    |item: &'a Node| Some((vec![item.str_at("name")?.into()], item.get("value")?));
                values.extend(node.items().iter().filter_map(variable));
            } else if node.is_map() {
                pending.extend(
                    node.entries().map(|(key, child)| {
                        ([&path[..], std::slice::from_ref(key)].concat(), child)
                    }),
                );
            } else {
                values.push((path, node));
            }
        }
        values.sort_by_key(|(_, node)| node.origin.span.as_ref().map(|span| span.range().start));
        values
    }
}

impl Workload {
    /// Those of `iop` that address this workload, apart from overlays.
    pub fn declarations<'a>(&'a self, iop: &'a Node) -> Vec<Declaration<'a>> {
        let (Some(component), false) = (&self.component, self.assumed) else {
            return Vec::new();
        };
        let mut all = Vec::new();
        for field in Field::ALL {
            let node = component
                .declared
                .get("k8s")
                .zip(field.k8s_key())
                .and_then(|(k8s, key)| spelling::field(k8s, key));
            all.extend(node.map(|node| Declaration {
                field,
                node,
                feed: None,
            }));
        }
        for values in iop.get("spec").into_iter().flat_map(values_blocks) {
            for feed in FEEDS.iter() {
                let (parent, key) = feed.path(component.role);
                let node = values.at(parent).and_then(|parent| parent.entry(key));
                all.extend(node.map(|node| Declaration {
                    field: feed.field(component.role),
                    node,
                    feed: Some(feed),
                }));
            }
        }
        all
    }

    /// The keys of `iop` that bear on this field in particular, the most direct first.
    pub fn influences(&self, iop: &Node, field: Field) -> Vec<KeyPath> {
        let patches = self.patches.iter().filter(|(reached, _)| *reached == field);
        let mut keys: Vec<KeyPath> = patches.map(|(_, origin)| origin.key.clone()).collect();
        for declaration in self
            .declarations(iop)
            .iter()
            .filter(|one| one.field == field)
        {
            keys.push(declaration.node.origin.key.clone());
        }
        keys
    }
}
