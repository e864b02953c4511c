//! Gives each node of a tree its key path, and follows such a path.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::key_path::{KeyPath, Step, Text};
use super::node::{Node, Value};

impl Step {
    /// The step to each item of a list: its name where that is unique, else its index.
    pub fn for_items(items: &[Node]) -> Vec<Self> {
        let mut uses: HashMap<&Text, usize> = HashMap::with_capacity(items.len());
        for name in items.iter().filter_map(Node::item_name) {
            *uses.entry(name).or_default() += 1;
        }
        let step = |(index, item): (usize, &Node)| match item.item_name() {
            Some(name) if uses.get(name) == Some(&1) => Self::Named(name.clone()),
            _ => Self::Index(index),
        };
        items.iter().enumerate().map(step).collect()
    }
}

impl Node {
    /// Records its key path in every origin, so that a value can be traced after any merge.
    pub fn with_keys(mut self) -> Self {
        self.record_keys(KeyPath::default());
        self
    }

    fn record_keys(&mut self, path: KeyPath) {
        match &mut self.value {
            Value::Map(map) => {
                for (key, child) in Arc::make_mut(map).entries.iter_mut() {
                    child.record_keys(path.join(Step::Key(key.clone())));
                }
            }
            Value::List(items) => {
                let steps = Step::for_items(items);
                for (item, step) in Arc::make_mut(items).iter_mut().zip(steps) {
                    item.record_keys(path.join(step));
                }
            }
            _ => {}
        }
        self.origin.key = path;
    }

    pub fn step(&self, step: &Step) -> Option<&Self> {
        match step {
            Step::Key(key) => self.entry(key),
            Step::Named(name) => self
                .items()
                .iter()
                .find(|item| item.item_name() == Some(name)),
            Step::Index(index) => self.items().get(*index),
        }
    }

    pub fn step_mut(&mut self, step: &Step) -> Option<&mut Self> {
        match step {
            Step::Key(key) => self.get_mut(key),
            Step::Named(name) => self
                .items_mut()?
                .iter_mut()
                .find(|item| item.item_name() == Some(name)),
            Step::Index(index) => self.items_mut()?.get_mut(*index),
        }
    }

    /// What tells a list item from its neighbours: its `name`, else its `path`.
    fn item_name(&self) -> Option<&Text> {
        match &self.get("name").or_else(|| self.get("path"))?.value {
            Value::Str(name) => Some(name),
            _ => None,
        }
    }
}
