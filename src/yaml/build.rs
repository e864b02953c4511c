//! Parser events to a tree, within limits.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use granit_parser::{
    ErrorKind, Event, Options, Parser, ScalarStyle, ScanError, StructureStyle, Tag,
};

use super::key_path::Text;
use super::node::{Map, Node, Removal, RemovedEntry, Value};
use super::origin::{Provenance, Style};
use super::placement::Placement;
use super::scalar::{Dialect, resolve_plain};
use super::{MAX_ALIAS_NODES, MAX_DEPTH};

/// Keeps the densest file of the largest size under 1 GiB of memory.
const MAX_NODES: usize = 3_000_000;
/// A long string counts as one node per this many bytes when an alias repeats it.
const BYTES_PER_NODE: usize = 64;

pub(super) struct Fault {
    pub at: usize,
    pub cause: String,
    /// A limit holds however the text is repaired.
    pub is_syntax: bool,
}

impl Fault {
    pub fn syntax(at: usize, cause: impl Into<String>) -> Self {
        Self {
            at,
            cause: cause.into(),
            is_syntax: true,
        }
    }

    fn limit(at: usize, cause: String) -> Self {
        Self {
            at,
            cause,
            is_syntax: false,
        }
    }

    fn too_deep(at: usize) -> Self {
        Self::limit(
            at,
            format!("nesting goes past the limit of {MAX_DEPTH} levels"),
        )
    }
}

/// What one file has used so far.
#[derive(Clone, Copy, Default)]
pub(super) struct Budget {
    nodes: usize,
    aliased: usize,
}

/// A finished node, with its extent once aliases are expanded.
#[derive(Clone)]
struct Finished {
    node: Node,
    range: Range<usize>,
    size: usize,
    height: usize,
}

/// A collection whose end has not been seen yet.
struct Open {
    content: OpenContent,
    anchor: usize,
    style: Style,
    range: Range<usize>,
    size: usize,
    height: usize,
}

enum OpenContent {
    List(Vec<Node>),
    Map {
        map: Map,
        key: Option<Finished>,
        merged: HashSet<Text>,
    },
}

pub(super) struct TreeBuilder<'a> {
    text: &'a str,
    /// Where `text` starts in the whole input.
    offset: usize,
    placement: &'a Placement<'a>,
    dialect: Dialect,
    budget: &'a mut Budget,
    open: Vec<Open>,
    anchors: HashMap<usize, Finished>,
    documents: Vec<Node>,
}

impl<'a> TreeBuilder<'a> {
    pub fn new(
        text: &'a str,
        offset: usize,
        placement: &'a Placement<'a>,
        dialect: Dialect,
        budget: &'a mut Budget,
    ) -> Self {
        Self {
            text,
            offset,
            placement,
            dialect,
            budget,
            open: vec![],
            anchors: HashMap::new(),
            documents: vec![],
        }
    }

    pub fn run(mut self) -> Result<Vec<Node>, Fault> {
        let mut rest = self.text;
        // JSON objects may follow one another with no separator, which the parser refuses.
        while let Some((first, others)) = split_concatenated_json(rest) {
            self.read(first)?;
            self.offset += first.len();
            rest = others;
        }
        self.read(rest)?;
        Ok(self.documents)
    }

    fn read(&mut self, text: &str) -> Result<(), Fault> {
        let mut options = Options::default();
        options.flow_nesting_limit = MAX_DEPTH;
        options.block_nesting_limit = MAX_DEPTH;
        for event in Parser::new_from_str_with_options(text, options) {
            let (event, span) = event.map_err(|error| self.parser_fault(&error))?;
            let range = span.byte_range().unwrap_or_default();
            let spelled = text.get(range.clone()).unwrap_or_default();
            self.accept(
                event,
                self.offset + range.start..self.offset + range.end,
                spelled,
            )?;
        }
        Ok(())
    }

    fn parser_fault(&self, error: &ScanError) -> Fault {
        let at = self.offset + error.marker().byte_offset().unwrap_or_default();
        match error.kind() {
            ErrorKind::RecursionLimitExceeded => Fault::too_deep(at),
            _ => Fault::syntax(at, error.info()),
        }
    }

    fn accept(&mut self, event: Event, range: Range<usize>, spelled: &str) -> Result<(), Fault> {
        match event {
            Event::Scalar {
                value,
                style,
                anchor_id,
                tag,
                ..
            } => {
                let finished = self.scalar(&value, style, tag.as_deref(), range, spelled)?;
                self.finish(finished, anchor_id)
            }
            Event::Alias { anchor_id, .. } => {
                let finished = self.alias(anchor_id, range)?;
                self.finish(finished, 0)
            }
            Event::SequenceStart {
                style, anchor_id, ..
            } => self.start(OpenContent::List(vec![]), style, anchor_id, range),
            Event::MappingStart {
                style, anchor_id, ..
            } => {
                let content = OpenContent::Map {
                    map: Map::default(),
                    key: None,
                    merged: HashSet::new(),
                };
                self.start(content, style, anchor_id, range)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(range.end),
            _ => Ok(()),
        }
    }

    fn scalar(
        &self,
        text: &str,
        style: ScalarStyle,
        tag: Option<&Tag>,
        range: Range<usize>,
        spelled: &str,
    ) -> Result<Finished, Fault> {
        if let Some(at) = self.placement.stray_byte_in(&range) {
            return Err(Fault::syntax(
                at,
                "this value is not UTF-8; save the file as UTF-8",
            ));
        }
        let style = match style {
            ScalarStyle::Plain { implicit: true, .. } => Style::Empty,
            ScalarStyle::Plain { .. } => Style::Plain,
            ScalarStyle::SingleQuoted { .. } => Style::SingleQuoted,
            ScalarStyle::DoubleQuoted { .. } => Style::DoubleQuoted,
            _ => Style::BlockScalar,
        };
        let value = match (tag.and_then(Tag::core_suffix), style) {
            (Some("str"), Style::Empty) => Value::Str("".into()),
            (Some("int" | "float" | "bool" | "null"), _) | (None, Style::Plain | Style::Empty) => {
                resolve_plain(text, self.dialect)
            }
            _ => Value::Str(text.into()),
        };
        // A block scalar's span takes in the white space up to the next key.
        let length = if style == Style::Empty {
            0
        } else {
            spelled.trim_end().len()
        };
        let range = range.start..range.start + length;
        let node = Node {
            value,
            origin: self.placement.origin(range.clone(), style),
        };
        Ok(Finished {
            node,
            range,
            size: 1 + text.len() / BYTES_PER_NODE,
            height: 0,
        })
    }

    /// The alias takes its place of use as its origin; what lies below it keeps the anchor's.
    fn alias(&mut self, anchor: usize, range: Range<usize>) -> Result<Finished, Fault> {
        let Some(target) = self.anchors.get(&anchor) else {
            return Err(Fault::syntax(
                range.start,
                "this alias refers to the node that holds it",
            ));
        };
        self.budget.aliased += target.size;
        if self.budget.aliased > MAX_ALIAS_NODES {
            let cause = format!("alias expansion goes past the limit of {MAX_ALIAS_NODES} nodes");
            return Err(Fault::limit(range.start, cause));
        }
        if self.open.len() + target.height > MAX_DEPTH {
            return Err(Fault::too_deep(range.start));
        }
        let node = target
            .node
            .clone()
            .with_origin(self.placement.origin(range.clone(), Style::Alias));
        Ok(Finished {
            node,
            range,
            ..*target
        })
    }

    fn start(
        &mut self,
        content: OpenContent,
        style: StructureStyle,
        anchor: usize,
        range: Range<usize>,
    ) -> Result<(), Fault> {
        if self.open.len() >= MAX_DEPTH {
            return Err(Fault::too_deep(range.start));
        }
        let style = if style == StructureStyle::Flow {
            Style::Flow
        } else {
            Style::Block
        };
        self.open.push(Open {
            content,
            anchor,
            style,
            range: range.start..range.start,
            size: 1,
            height: 1,
        });
        Ok(())
    }

    fn end(&mut self, end: usize) -> Result<(), Fault> {
        let Some(Open {
            content,
            anchor,
            style,
            mut range,
            size,
            height,
        }) = self.open.pop()
        else {
            return Ok(());
        };
        // The parser ends a block collection after any trailing comments; its last child is the true end.
        if style == Style::Flow {
            range.end = end;
        }
        // Spare capacity is worth the time to give back only in a huge file.
        let is_huge = self.budget.nodes > MAX_NODES / 40;
        let value = match content {
            OpenContent::List(mut items) => {
                if is_huge {
                    items.shrink_to_fit();
                }
                Value::List(Arc::new(items))
            }
            OpenContent::Map { mut map, .. } => {
                if is_huge {
                    map.entries.shrink_to_fit();
                }
                Value::Map(Arc::new(map))
            }
        };
        let node = Node {
            value,
            origin: self.placement.origin(range.clone(), style),
        };
        self.finish(
            Finished {
                node,
                range,
                size,
                height,
            },
            anchor,
        )
    }

    fn finish(&mut self, finished: Finished, anchor: usize) -> Result<(), Fault> {
        self.budget.nodes += 1;
        if self.budget.nodes > MAX_NODES {
            return Err(Fault::limit(
                finished.range.start,
                format!("the file goes past the limit of {MAX_NODES} nodes"),
            ));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, finished.clone());
        }
        let Some(parent) = self.open.last_mut() else {
            self.documents.push(finished.node);
            return Ok(());
        };
        parent.range.end = parent.range.end.max(finished.range.end);
        parent.size += finished.size;
        parent.height = parent.height.max(finished.height + 1);
        match &mut parent.content {
            OpenContent::List(items) => items.push(finished.node),
            OpenContent::Map { map, key, merged } => match key.take() {
                None => *key = Some(finished),
                Some(key)
                    if key.node.as_str() == Some("<<") && key.node.origin.style == Style::Plain =>
                {
                    merge(map, merged, &finished, self.dialect)?;
                }
                Some(key) => insert(map, merged, key, finished.node)?,
            },
        }
        Ok(())
    }
}

fn insert(
    map: &mut Map,
    merged: &mut HashSet<Text>,
    key: Finished,
    mut node: Node,
) -> Result<(), Fault> {
    let fault = || Fault::syntax(key.range.start, "a key must be a string, number or boolean");
    let name: Text = match key.node.value {
        Value::Str(name) => name,
        _ => key.node.text().ok_or_else(fault)?.into(),
    };
    if key.node.origin.provenance == Provenance::Written
        && let Some(label) = key.node.origin.span
    {
        node.origin.label = label.range().start as u32..label.range().end as u32;
    }
    if let Some((name, loser)) = map.entries.insert(name, node)
        && !merged.remove(&name)
    {
        map.removed_entries.push(RemovedEntry {
            key: name,
            kind: Removal::Duplicate,
            origin: loser.origin,
        });
    }
    Ok(())
}

/// Applies a `<<` key. Within its list, the first mapping wins.
fn merge(
    map: &mut Map,
    merged: &mut HashSet<Text>,
    value: &Finished,
    dialect: Dialect,
) -> Result<(), Fault> {
    let donors = if value.node.is_list() {
        value.node.items()
    } else {
        std::slice::from_ref(&value.node)
    };
    if !donors.iter().all(Node::is_map) {
        return Err(Fault::syntax(
            value.range.start,
            "`<<` takes a mapping or a list of mappings",
        ));
    }
    for (key, node) in donors.iter().rev().flat_map(Node::entries) {
        let explicit = map.entries.get(key).is_some() && !merged.contains(key);
        if dialect == Dialect::Kubectl || !explicit {
            map.entries.insert(key.clone(), node.clone());
            merged.insert(key.clone());
        }
    }
    Ok(())
}

/// Cuts after the first JSON object, if another follows it directly.
fn split_concatenated_json(text: &str) -> Option<(&str, &str)> {
    if !text.trim_start().starts_with('{') {
        return None;
    }
    let mut objects = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    objects.next()?.ok()?;
    text.split_at_checked(objects.byte_offset())
        .filter(|(_, rest)| rest.trim_start().starts_with('{'))
}
