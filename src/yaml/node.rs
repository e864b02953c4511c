//! The document tree. Collections are shared and copied on write, so cloning is cheap.

use std::borrow::Cow;
use std::sync::Arc;

use super::entries::Entries;
use super::key_path::Text;
use super::origin::{Origin, Provenance, Style};

/// The content of a node.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Always finite.
    Float(f64),
    Str(Text),
    List(Arc<Vec<Node>>),
    Map(Arc<Map>),
}

/// A mapping in file order. Order does not count for equality.
#[derive(Clone, Debug, Default)]
pub struct Map {
    pub entries: Entries<Node>,
    pub removed_entries: Vec<RemovedEntry>,
}

impl PartialEq for Map {
    fn eq(&self, other: &Self) -> bool {
        self.entries == other.entries
    }
}

/// An entry that a mapping no longer has, kept so that findings can point at it.
#[derive(Clone, Debug)]
pub struct RemovedEntry {
    pub key: Text,
    pub kind: Removal,
    pub origin: Origin,
}

/// How an entry left its mapping.
#[derive(Clone, Debug, PartialEq)]
pub enum Removal {
    /// The key occurs again later; the origin is that of the value that lost.
    Duplicate,
    /// A patch removed the key; the origin is in the patch.
    Deleted,
    /// The key is still there, but another list has taken the place of this one. The origin is the other's.
    Replaced(Node),
}

/// A YAML value with its origin, which equality ignores.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// Building.
impl Node {
    pub fn new(value: Value) -> Self {
        Self {
            value,
            origin: Origin::default(),
        }
    }

    pub fn map<K: Into<Text>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        let entries = entries
            .into_iter()
            .map(|(key, node)| (key.into(), node))
            .collect();
        Self::new(Value::Map(Arc::new(Map {
            entries,
            removed_entries: Vec::new(),
        })))
    }

    /// A mapping of those entries that are not empty.
    pub fn present<const N: usize>(entries: [(&str, Self); N]) -> Self {
        Self::map(entries.into_iter().filter(|(_, value)| !value.is_empty()))
    }

    pub fn empty_map() -> Self {
        Self::new(Value::Map(Arc::default()))
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Value::List(Arc::new(items.into_iter().collect())))
    }

    pub fn with_origin(mut self, origin: Origin) -> Self {
        self.origin = origin;
        self
    }

    /// A copy in which `origin_of` has decided every node's origin.
    pub fn map_origins(&self, origin_of: &impl Fn(&Origin) -> Origin) -> Self {
        let mut node = self.clone().with_origin(origin_of(&self.origin));
        for child in node.children_mut() {
            *child = child.map_origins(origin_of);
        }
        node
    }
}

/// Reading. A node of the wrong shape reads as empty, so callers need no case for it.
impl Node {
    /// The value under `key`, unless it is null.
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).filter(|node| !node.is_null())
    }

    /// The value under `key`, even if it is null.
    pub fn entry(&self, key: &str) -> Option<&Self> {
        self.as_map()?.entries.get(key)
    }

    /// Follows a dotted path of keys.
    pub fn at(&self, path: &str) -> Option<&Self> {
        keys(path).try_fold(self, |node, key| node.get(key))
    }

    /// Follows these keys, to a value that may be null.
    pub fn entry_at(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| node.entry(key))
    }

    pub fn str_at(&self, path: &str) -> Option<&str> {
        self.at(path)?.as_str()
    }

    /// The text of the scalar at `path`, unless it is empty.
    pub fn text_at(&self, path: &str) -> Option<Cow<'_, str>> {
        self.at(path)?.text().filter(|text| !text.is_empty())
    }

    pub fn items_at(&self, path: &str) -> &[Self] {
        self.at(path).map_or(&[], Self::items)
    }

    pub fn entries_at(&self, path: &str) -> impl Iterator<Item = (&Text, &Self)> + use<'_> {
        self.at(path).into_iter().flat_map(Self::entries)
    }

    pub fn as_map(&self) -> Option<&Map> {
        match &self.value {
            Value::Map(map) => Some(map),
            _ => None,
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&Text, &Self)> {
        let entries = self.as_map().map_or(&[][..], |map| map.entries.as_slice());
        entries.iter().map(|(key, node)| (key, node))
    }

    pub fn removed_entries(&self) -> &[RemovedEntry] {
        self.as_map().map_or(&[], |map| &map.removed_entries)
    }

    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.entries().map(|(_, child)| child).chain(self.items())
    }

    /// This node and all below it, in file order.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        // The list stays empty for a single value, and so allocates nothing.
        let (mut first, mut pending) = (Some(self), Vec::new());
        std::iter::from_fn(move || {
            let node = first.take().or_else(|| pending.pop())?;
            match &node.value {
                Value::Map(map) => pending.extend(map.entries.values().rev()),
                Value::List(items) => pending.extend(items.iter().rev()),
                _ => {}
            }
            Some(node)
        })
    }

    /// Calls `visit` on this node and all below it, in file order. It allocates nothing, unlike [`Self::descendants`].
    pub fn visit<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        match &self.value {
            Value::Map(map) => map.entries.values().for_each(|child| child.visit(visit)),
            Value::List(items) => items.iter().for_each(|item| item.visit(visit)),
            _ => {}
        }
    }

    /// All below it that is not a mapping with entries, in file order. A list is one leaf.
    pub fn leaves(&self) -> Vec<&Self> {
        let mut leaves = Vec::new();
        self.add_leaves(&mut leaves);
        leaves
    }

    fn add_leaves<'a>(&'a self, leaves: &mut Vec<&'a Self>) {
        match self.as_map().filter(|map| !map.entries.is_empty()) {
            Some(map) => map
                .entries
                .values()
                .for_each(|child| child.add_leaves(leaves)),
            None => leaves.push(self),
        }
    }

    /// Whether this node or one below it passes the test. It allocates nothing, unlike [`Self::descendants`].
    pub fn has_any(&self, test: impl Fn(&Self) -> bool + Copy) -> bool {
        test(self)
            || match &self.value {
                Value::Map(map) => map.entries.values().any(|child| child.has_any(test)),
                Value::List(items) => items.iter().any(|item| item.has_any(test)),
                _ => false,
            }
    }

    /// Whether a person wrote it, or any part of it.
    pub fn has_declared(&self) -> bool {
        self.has_any(|node| node.origin.is_declared())
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::Str(text) => Some(text),
            _ => None,
        }
    }

    /// A scalar other than null, as a template would print it.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match &self.value {
            Value::Str(text) => Some(Cow::Borrowed(text)),
            Value::Bool(value) => Some(value.to_string().into()),
            Value::Int(value) => Some(value.to_string().into()),
            Value::Float(value) => Some(value.to_string().into()),
            Value::Null | Value::List(_) | Value::Map(_) => None,
        }
    }

    /// A scalar as it was typed: `1.10` and `True`, where [`Self::text`] gives `1.1` and `true`.
    pub fn spelling(&self) -> Option<Cow<'_, str>> {
        let typed =
            self.origin.provenance == Provenance::Written && self.origin.style == Style::Plain;
        match (&self.value, &self.origin.span) {
            (Value::Bool(_) | Value::Int(_) | Value::Float(_), Some(span)) if typed => {
                Some(span.text().into())
            }
            _ => self.text(),
        }
    }

    /// The same value, written nowhere.
    pub fn detached(&self) -> Self {
        self.map_origins(&|_| Origin::default())
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn is_collection(&self) -> bool {
        self.is_map() || self.is_list()
    }

    /// Null, or a string, list or mapping with nothing in it.
    pub fn is_empty(&self) -> bool {
        match &self.value {
            Value::Bool(_) | Value::Int(_) | Value::Float(_) => false,
            Value::Str(text) => text.is_empty(),
            _ => self.children().next().is_none(),
        }
    }

    /// How many nodes the tree has.
    pub fn size(&self) -> usize {
        1 + self.children().map(Self::size).sum::<usize>()
    }

    /// Whether the tree is more than `levels` deep. It looks no deeper than that.
    pub fn is_deeper_than(&self, levels: usize) -> bool {
        self.is_collection()
            && (levels == 0
                || self
                    .children()
                    .any(|child| child.is_deeper_than(levels - 1)))
    }
}

/// Changing.
impl Node {
    pub fn map_mut(&mut self) -> Option<&mut Map> {
        match &mut self.value {
            Value::Map(map) => Some(Arc::make_mut(map)),
            _ => None,
        }
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Self>> {
        match &mut self.value {
            Value::List(items) => Some(Arc::make_mut(items)),
            _ => None,
        }
    }

    pub fn entries_mut(&mut self) -> impl Iterator<Item = (&Text, &mut Self)> {
        self.map_mut()
            .into_iter()
            .flat_map(|map| map.entries.iter_mut())
    }

    /// For a mapping that `over` was merged into. That is the more specific place to report at, and to write to.
    pub fn take_origin_of(&mut self, over: &Self) {
        self.origin = over.origin.clone();
        if let Some(map) = self.map_mut() {
            map.removed_entries
                .extend_from_slice(over.removed_entries());
        }
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        self.map_mut()?.entries.get_mut(key)
    }

    pub fn at_mut(&mut self, path: &str) -> Option<&mut Self> {
        keys(path).try_fold(self, Self::get_mut)
    }

    pub fn children_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        let (map, items) = match &mut self.value {
            Value::Map(map) => (Some(Arc::make_mut(map)), None),
            Value::List(items) => (None, Some(Arc::make_mut(items))),
            _ => (None, None),
        };
        map.into_iter()
            .flat_map(|map| map.entries.iter_mut().map(|(_, child)| child))
            .chain(items.into_iter().flatten())
    }

    /// The value under `key`, which starts as null if it is new. Makes this node a mapping if it is none.
    pub fn slot(&mut self, key: &str) -> &mut Self {
        if !self.is_map() {
            self.value = Value::Map(Arc::default());
        }
        match self.value {
            Value::Map(ref mut map) => Arc::make_mut(map).entries.slot(key),
            _ => self,
        }
    }

    /// [`Self::slot`] along a dotted path.
    pub fn slot_at(&mut self, path: &str) -> &mut Self {
        keys(path).fold(self, Self::slot)
    }

    /// The last list item of this `name`, which is appended if it is new.
    pub fn named_slot(&mut self, name: &str) -> &mut Self {
        let index = self
            .items()
            .iter()
            .rposition(|item| item.str_at("name") == Some(name))
            .unwrap_or_else(|| {
                self.push(Self::map([("name", name.into())]));
                self.items().len() - 1
            });
        match self.value {
            Value::List(ref mut items) => &mut Arc::make_mut(items)[index],
            _ => self,
        }
    }

    /// Appends an item. Makes this node a list if it is none.
    pub fn push(&mut self, item: Self) {
        match self.items_mut() {
            Some(items) => items.push(item),
            None => self.value = Self::list([item]).value,
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Self> {
        self.entry(key)?;
        self.map_mut()?.entries.remove(key)
    }

    /// Sets `key`. If that puts one list in the place of another, it remembers the first.
    pub fn replace(&mut self, key: &str, value: Self) {
        let origin = value.origin.clone();
        let old = std::mem::replace(self.slot(key), value);
        if !old.items().is_empty() {
            self.remember(key, Removal::Replaced(old), origin);
        }
    }

    fn remember(&mut self, key: &str, kind: Removal, origin: Origin) {
        if let Some(map) = self.map_mut() {
            let key = key.into();
            map.removed_entries.push(RemovedEntry { key, kind, origin });
        }
    }

    /// The lists that stood under `key` before the one that stands there now.
    pub fn replaced_lists<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a Self> {
        self.removed_entries()
            .iter()
            .filter_map(move |removed| match &removed.kind {
                Removal::Replaced(list) if *removed.key == *key => Some(list),
                _ => None,
            })
    }

    /// Removes `key` and remembers who asked.
    pub fn delete(&mut self, key: &str, by: &Origin) {
        if self.remove(key).is_some() {
            self.remember(key, Removal::Deleted, by.clone());
        }
    }
}

/// On paths this short, testing each byte is faster than the search that `split` sets up.
fn keys(path: &str) -> impl Iterator<Item = &str> {
    let mut rest = Some(path);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = text.bytes().position(|byte| byte == b'.');
        rest = end.map(|end| &text[end + 1..]);
        Some(&text[..end.unwrap_or(text.len())])
    })
}

impl From<&str> for Node {
    fn from(text: &str) -> Self {
        Self::new(Value::Str(text.into()))
    }
}

impl From<String> for Node {
    fn from(text: String) -> Self {
        Self::new(Value::Str(text.into()))
    }
}

impl From<bool> for Node {
    fn from(value: bool) -> Self {
        Self::new(Value::Bool(value))
    }
}
