//! The path of an overlay's patch or of `--set`, such as `spec.containers.[name:discovery].args.[-1]`, and how it is followed
//! (`operator/pkg/util/path.go` and `operator/pkg/tpath/tree.go`).

use crate::yaml::{Node, Origin};

/// Far deeper than any manifest; it bounds the recursion.
const MAX_SEGMENTS: usize = 64;

/// One step of the path in an overlay or a `--set` flag.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Segment {
    Key(String),
    /// `[N]`. Negative, or past the end, appends.
    Index(i64),
    /// `[key:value]`.
    Select(String, String),
    /// `[value]`: the first scalar that this regular expression finds a match in.
    Matching(String),
}

/// A list selector that found nothing.
pub struct SelectorMiss {
    pub segment: usize,
    /// What the list's items have under the selector's key.
    pub available: Vec<String>,
}

pub fn parse(path: &str) -> Vec<Segment> {
    let mut segments = Vec::new();
    for part in split_unescaped(path, '.')
        .into_iter()
        .map(|part| part.trim().replace("\\.", "."))
    {
        let (key, inside) = match part.strip_suffix(']').and_then(|open| open.split_once('[')) {
            Some((key, inside)) => (key, Some(inside)),
            None => (part.as_str(), None),
        };
        if !key.is_empty() {
            segments.push(Segment::Key(key.into()));
        }
        let Some(inside) = inside else { continue };
        segments.push(match (inside.parse(), &split_unescaped(inside, ':')[..]) {
            (Ok(index), _) => Segment::Index(index),
            (_, [key, value]) if !key.is_empty() => Segment::Select((*key).into(), (*value).into()),
            _ => Segment::Matching(inside.strip_prefix(':').unwrap_or(inside).into()),
        });
    }
    segments.truncate(MAX_SEGMENTS);
    segments
}

fn split_unescaped(text: &str, separator: char) -> Vec<&str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (at, _) in text.match_indices(separator) {
        if !text[..at].ends_with('\\') {
            parts.push(&text[start..at]);
            start = at + separator.len_utf8();
        }
    }
    parts.push(&text[start..]);
    parts
}

/// A value to set at such a path, or with none a deletion.
pub struct Patch<'a> {
    pub segments: &'a [Segment],
    /// `None` deletes.
    pub value: Option<&'a Node>,
    pub origin: &'a Origin,
    /// Create the list item that a selector asks for, in an object that we know only from this patch.
    pub trusting: bool,
}

impl Patch<'_> {
    pub fn apply(&self, object: &mut Node) -> Result<(), SelectorMiss> {
        self.follow(object, 0)
    }

    fn follow(&self, node: &mut Node, depth: usize) -> Result<(), SelectorMiss> {
        let Some(segment) = self.segments.get(depth) else {
            if depth > 0
                && let Some(value) = self.value
            {
                *node = value.clone();
            }
            return Ok(());
        };
        let deletes_here = self.value.is_none() && depth + 1 == self.segments.len();
        let miss = |node: &Node| {
            let key = match segment {
                Segment::Select(key, _) => key,
                _ => "name",
            };
            let name = |item: &Node| Some(item.get(key)?.text()?.into());
            SelectorMiss {
                segment: depth,
                available: node.items().iter().filter_map(name).collect(),
            }
        };
        match segment {
            Segment::Key(_) if node.is_list() => Err(miss(node)),
            Segment::Key(key) if deletes_here => {
                node.delete(key, self.origin);
                Ok(())
            }
            Segment::Key(key) => self.follow(node.slot(key), depth + 1),
            _ => {
                let found = position(node, segment);
                let may_append =
                    self.trusting || (node.is_list() && matches!(segment, Segment::Index(_)));
                if found.is_none() && !may_append {
                    return Err(miss(node));
                }
                let index = found.unwrap_or(node.items().len());
                if found.is_none() {
                    node.push(match segment {
                        Segment::Select(key, value) => {
                            Node::map([(key.as_str(), Node::from(value.as_str()))])
                        }
                        _ => Node::default(),
                    });
                }
                node.origin = self.origin.derived();
                match node.items_mut() {
                    Some(items) if deletes_here => drop(items.remove(index)),
                    Some(items) => {
                        return items
                            .get_mut(index)
                            .map_or(Ok(()), |item| self.follow(item, depth + 1));
                    }
                    None => {}
                }
                Ok(())
            }
        }
    }
}

fn position(list: &Node, segment: &Segment) -> Option<usize> {
    let mut items = list.items().iter();
    match segment {
        Segment::Key(_) => None,
        Segment::Index(index) => usize::try_from(*index)
            .ok()
            .filter(|&index| index < items.len()),
        Segment::Select(key, value) => {
            items.position(|item| item.get(key).and_then(Node::text).as_deref() == Some(value))
        }
        Segment::Matching(pattern) => {
            let pattern = regex_lite::Regex::new(pattern).ok()?;
            items.position(|item| item.text().is_some_and(|text| pattern.is_match(&text)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Segment::{Index, Key, Matching, Select};
    use super::parse;

    #[test]
    fn paths_split_as_upstream_splits_them() {
        let selected = [
            Key("a".into()),
            Select("name".into(), "b".into()),
            Index(-1),
        ];
        assert_eq!(parse("a[name:b].[-1]"), selected);
        assert_eq!(parse(".a..[name:b].[-1]."), selected);
        assert_eq!(
            parse(r"example\.com/a.[:x]"),
            [Key("example.com/a".into()), Matching("x".into())]
        );
        assert_eq!(parse("[k:a.b]"), [Key("[k:a".into()), Key("b]".into())]);
    }
}
