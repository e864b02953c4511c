//! `# iop-lint: ignore[rule] reason` and `# iop-lint: accept reason`.
//!
//! What a comment covers is read from indentation, not from the tree, so that it works alike in
//! inline patches, templates and files that do not parse.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::yaml::{Source, Span, is_code, scan_tokens};

const MARKER: &str = "iop-lint:";

/// What an `iop-lint:` comment asks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Directive {
    Ignore(Vec<String>),
    /// With no clusters, it is for all of them.
    Accept {
        clusters: Vec<String>,
        reason: String,
    },
    Malformed(CommentFault),
}

/// What the editor writes for a reason.
pub const REASON_PLACEHOLDER: &str = "write the reason here";

/// What is wrong with such a comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum CommentFault {
    #[error("`ignore` takes rules in brackets")]
    NoRules,
    #[error("`accept` takes a reason")]
    NoReason,
    #[error("its reason is still the editor's placeholder")]
    Placeholder,
    #[error("`accept[` takes clusters and a closing bracket")]
    NoClusters,
    #[error("it is neither `ignore` nor `accept`")]
    UnknownVerb,
}

/// An `iop-lint:` comment, with the lines that it covers.
pub struct Comment {
    pub directive: Directive,
    pub span: Span,
    /// Line indices, from the key to the last line under it.
    pub covers: RangeInclusive<usize>,
}

/// The lines that some of a file's comments cover.
pub struct Silenced {
    /// Sorted by their starts, each with the index of its comment. Each ends no earlier than the one
    /// before, so only one has to be tried.
    blocks: Vec<(RangeInclusive<usize>, usize)>,
}

impl Silenced {
    /// `comments` are in the order of their file.
    pub fn new(comments: &[Comment], applies: impl Fn(&Directive) -> bool) -> Self {
        let mut blocks = Vec::new();
        for (index, comment) in comments.iter().enumerate() {
            if applies(&comment.directive) {
                blocks.push((comment.covers.clone(), index));
            }
        }
        blocks.dedup_by(|(inner, _), (outer, _)| inner.end() <= outer.end());
        Self { blocks }
    }

    /// The index of the outermost comment that covers the line.
    pub fn by(&self, line: usize) -> Option<usize> {
        let (block, index) = self.blocks.get(
            self.blocks
                .partition_point(|(block, _)| *block.end() < line),
        )?;
        block.contains(&line).then_some(*index)
    }
}

impl Directive {
    pub fn ignores(&self, rule: &str) -> bool {
        matches!(self, Self::Ignore(rules) if rules.iter().any(|id| id == rule))
    }

    /// The reason, if it is an `accept` for a cluster that goes by one of these names.
    pub fn acceptance(&self, names: &[String]) -> Option<&str> {
        match self {
            Self::Accept { clusters, reason }
                if clusters.is_empty() || clusters.iter().any(|one| names.contains(one)) =>
            {
                Some(reason)
            }
            _ => None,
        }
    }
}

pub fn of(source: &Arc<Source>) -> Vec<Comment> {
    let mut lines: Vec<usize> = source
        .text()
        .match_indices(MARKER)
        .map(|(at, _)| source.line_index(at))
        .collect();
    lines.dedup();
    let mut covers: Option<RangeInclusive<usize>> = None;
    let read = |index: usize| {
        let (line, start) = (source.line(index), source.line_range(index).start);
        let comment = scan_tokens(line).comments.pop()?;
        let (before, text) = line.get(comment.clone())?.split_once(MARKER)?;
        let span = source.span(start + comment.start..start + comment.end);
        // The comments of one run share their key, and looking for it from each would be quadratic.
        let shared = covers.take().filter(|covers| index <= *covers.start());
        let covers = covers
            .insert(shared.unwrap_or_else(|| block_from(source, index)))
            .clone();
        before.trim_end().ends_with('#').then(|| Comment {
            directive: directive(text.trim()),
            span,
            covers,
        })
    };
    lines.into_iter().filter_map(read).collect()
}

fn directive(text: &str) -> Directive {
    if let Some(rest) = text.strip_prefix("ignore") {
        return match bracketed(rest.trim_start()) {
            Some((rules, _)) => Directive::Ignore(rules),
            None => Directive::Malformed(CommentFault::NoRules),
        };
    }
    let Some(rest) = text
        .strip_prefix("accept")
        .filter(|rest| !rest.starts_with(char::is_alphanumeric))
    else {
        return Directive::Malformed(CommentFault::UnknownVerb);
    };
    // After a space a bracket starts the reason, as in `accept [OPS-12] scaled by hand`.
    let (clusters, reason) = match bracketed(rest) {
        Some(parts) => parts,
        None if rest.starts_with('[') => return Directive::Malformed(CommentFault::NoClusters),
        None => (Vec::new(), rest),
    };
    match reason.trim() {
        "" => Directive::Malformed(CommentFault::NoReason),
        reason => Directive::Accept {
            clusters,
            reason: reason.into(),
        },
    }
}

/// The names in a leading `[a, b]`, if there are any, and the text after it.
fn bracketed(text: &str) -> Option<(Vec<String>, &str)> {
    let (list, rest) = text.strip_prefix('[')?.split_once(']')?;
    let names: Vec<String> = list
        .split(',')
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(Into::into)
        .collect();
    (!names.is_empty()).then_some((names, rest))
}

/// `None` for a line with no code.
fn indent(line: &str) -> Option<usize> {
    is_code(line).then(|| line.len() - line.trim_start().len())
}

/// The first line of code from `line` on, and all that is under it.
fn block_from(source: &Source, line: usize) -> RangeInclusive<usize> {
    let count = source.line_count();
    let key = (line..count)
        .find(|&below| indent(source.line(below)).is_some())
        .unwrap_or(count);
    let is_item = |line: &str| line.trim_start().starts_with("- ") || line.trim() == "-";
    let depth = indent(source.line(key)).unwrap_or_default();
    let opens_item = is_item(source.line(key));
    // A list may stand at its key's own indentation.
    let is_under = |line: &str| {
        indent(line).is_none_or(|own| own > depth || (own == depth && is_item(line) && !opens_item))
    };
    key..=(key + 1..count)
        .take_while(|&index| is_under(source.line(index)))
        .last()
        .unwrap_or(key)
}

/// The first covered line of each `accept` that `new` adds to `old`, or rewords.
pub fn fresh_accepts(old: Option<&Arc<Source>>, new: &Arc<Source>) -> HashSet<usize> {
    let (now, before) = (accepts(new), old.map(accepts).unwrap_or_default());
    let mut surplus: HashMap<&String, isize> = HashMap::new();
    for signature in now.values() {
        *surplus.entry(signature).or_default() += 1;
    }
    for signature in before.values() {
        *surplus.entry(signature).or_default() -= 1;
    }
    let mut fresh: HashSet<usize> = now
        .iter()
        .filter(|(_, signature)| surplus[signature] > 0)
        .map(|(&line, _)| line)
        .collect();
    // Where the same words were there already on another key of that name, a diff tells which one is new.
    if let Some(old) = old
        && !before.is_empty()
        && !fresh.is_empty()
    {
        let outline = |source: &Source, accepts: &HashMap<usize, String>| -> Vec<String> {
            let line = |at| accepts.get(&at).map_or(source.line(at), String::as_str);
            (0..source.line_count()).map(|at| line(at).into()).collect()
        };
        let operations = capture_diff_slices(
            Algorithm::Myers,
            &outline(old, &before),
            &outline(new, &now),
        );
        let kept = operations
            .iter()
            .filter(|operation| matches!(operation, DiffOp::Equal { .. }));
        for line in kept.flat_map(DiffOp::new_range) {
            fresh.remove(&line);
        }
    }
    fresh
}

/// By covered line: its key and the reason, without the value, which is what an edit changes.
fn accepts(source: &Arc<Source>) -> HashMap<usize, String> {
    let mut signatures: HashMap<usize, String> = HashMap::new();
    for comment in of(source) {
        if let Directive::Accept { clusters, reason } = comment.directive {
            let line = *comment.covers.start();
            let key = source
                .line(line)
                .split([':', '#'])
                .next()
                .unwrap_or_default()
                .trim_matches([' ', '-', '"', '\'']);
            signatures
                .entry(line)
                .or_insert_with(|| key.into())
                .extend(["#", &clusters.join(","), "#", &reason]);
        }
    }
    signatures
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(text: &str) -> Arc<Source> {
        Source::new("a.yaml", text.into())
    }

    #[test]
    fn a_comment_covers_what_is_under_its_key() {
        let covers = |text| {
            of(&source(text))
                .into_iter()
                .map(|comment| comment.covers)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            covers("# iop-lint: ignore[a] why\n# more\na:\n- x\n\n- z\nb: 1"),
            [2..=5]
        );
        assert_eq!(
            covers("a:\n- b: 1 # iop-lint: accept why\n  c: 2\n- d: 3"),
            [1..=2]
        );
        assert_eq!(
            covers("a: '# iop-lint: accept no'\n# see iop-lint: it is good"),
            []
        );
    }

    #[test]
    fn a_run_of_comments_shares_its_key_and_an_inner_block_does_not_end_the_outer() {
        let text = "# iop-lint: ignore[a]\n# iop-lint: ignore[b]\nx:\n  y: 1 # iop-lint: ignore[a, c]\n  z: 2\nw: 3\n";
        let comments = of(&source(text));
        let lines = |rule| {
            (0..6)
                .filter(|&line| {
                    Silenced::new(&comments, |one| one.ignores(rule))
                        .by(line)
                        .is_some()
                })
                .collect::<Vec<_>>()
        };
        assert_eq!(
            ["a", "b", "c", "d"].map(lines),
            [vec![2, 3, 4], vec![2, 3, 4], vec![3], vec![]]
        );
    }

    #[test]
    fn only_the_accept_that_a_change_adds_is_fresh() {
        let gateways = |a: &str, b: &str| {
            source(&format!(
                "- name: a\n  count: {a}\n- name: b\n  count: {b}\n"
            ))
        };
        let old = gateways("3 # iop-lint: accept scaled", "3");
        let fresh = |a, b| {
            fresh_accepts(Some(&old), &gateways(a, b))
                .into_iter()
                .collect::<Vec<_>>()
        };
        assert_eq!(fresh("4 # iop-lint: accept scaled", "3"), [0; 0]);
        assert_eq!(fresh("4 # iop-lint: accept scaled again", "3"), [1]);
        assert_eq!(
            fresh("4 # iop-lint: accept scaled", "4 # iop-lint: accept scaled"),
            [3]
        );
    }
}
