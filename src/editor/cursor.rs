//! Where in an install the cursor is. It goes by indentation, since a half-typed line does not parse.

use crate::install::OPERATOR_KIND;
use crate::yaml::{Source, is_code};

/// Where in an IstioOperator's `spec`, or in a chart's values, the cursor is.
#[derive(Debug, PartialEq, Eq)]
pub struct Cursor {
    /// The keys from there down, with `None` for the item of a list.
    pub path: Vec<Option<String>>,
    /// Whether the value of the last key is being typed, and not a key under it.
    pub is_at_value: bool,
}

/// A key or a dash that the cursor is under.
struct Opening {
    key: Option<String>,
    line: usize,
    column: usize,
}

impl Cursor {
    /// `None` outside an IstioOperator's `spec`. With `needs_no_kind`, a document that has none may be a layer of one.
    pub fn at(source: &Source, offset: usize, needs_no_kind: bool) -> Option<Self> {
        let is_of_operator = |(depth, opening): &(usize, &Opening)| {
            let is_layer = needs_no_kind && *depth == 0;
            opening.key.as_deref() == Some("spec")
                && kind_beside(source, opening).map_or(is_layer, |kind| kind == OPERATOR_KIND)
        };
        Self::below(source, offset, |openings| {
            Some(openings.iter().enumerate().find(is_of_operator)?.0 + 1)
        })
    }

    /// In the values of a chart. They are the whole of a file that has no key for them, if it `may_be_values_file`.
    pub fn in_values(source: &Source, offset: usize, may_be_values_file: bool) -> Option<Self> {
        let is_values = |opening: &Opening| {
            matches!(
                opening.key.as_deref(),
                Some("values" | "valuesObject" | "valuesInline")
            )
        };
        Self::below(source, offset, |openings| {
            match openings.iter().position(is_values) {
                // A helmfile has a list of them.
                Some(depth) => Some(
                    depth
                        + 1
                        + usize::from(
                            openings
                                .get(depth + 1)
                                .is_some_and(|item| item.key.is_none()),
                        ),
                ),
                None => (may_be_values_file && !source.text().contains("\nkind:")).then_some(0),
            }
        })
    }

    /// `start` says how many of the keys above the cursor lead to the top.
    fn below(
        source: &Source,
        offset: usize,
        start: impl Fn(&[Opening]) -> Option<usize>,
    ) -> Option<Self> {
        let line = source.line_index(offset);
        let typed = source.slice(source.line_range(line).start..offset);
        if typed.trim_start().starts_with('#') || typed.contains(" #") {
            return None;
        }
        let (dashes, column) = lead_of(typed);
        let openings = openings_above(source, line, &dashes, column);
        let depth = start(&openings)?;
        let below = openings.into_iter().skip(depth);
        let mut cursor = Self {
            path: below.map(|opening| opening.key).collect(),
            is_at_value: false,
        };
        cursor.follow(typed.get(column..)?);
        Some(cursor)
    }

    /// Along the cursor's own line, which may open flow collections.
    fn follow(&mut self, typed: &str) {
        let (mut word, mut depths) = (String::new(), Vec::new());
        let mut letters = typed.chars().peekable();
        while let Some(letter) = letters.next() {
            match letter {
                ':' if !self.is_at_value && letters.peek().is_none_or(|next| *next == ' ') => {
                    self.path.push(Some(unquoted(&word).into()));
                    self.is_at_value = true;
                }
                '{' | '[' => {
                    self.path.extend((letter == '[').then_some(None));
                    self.is_at_value = letter == '[';
                    depths.push((self.path.len(), self.is_at_value));
                }
                ',' | '}' | ']' => {
                    if letter != ',' {
                        depths.pop();
                    }
                    let (depth, is_in_list) =
                        depths.last().copied().unwrap_or((self.path.len(), true));
                    self.path.truncate(depth);
                    self.is_at_value = is_in_list;
                }
                _ => {
                    word.push(letter);
                    continue;
                }
            }
            word.clear();
        }
    }
}

/// The columns of a line's leading dashes, and of what follows them.
fn lead_of(line: &str) -> (Vec<usize>, usize) {
    let (mut dashes, mut rest) = (Vec::new(), line.trim_start_matches(' '));
    while let Some(after) = rest
        .strip_prefix('-')
        .filter(|after| after.is_empty() || after.starts_with(' '))
    {
        dashes.push(line.len() - rest.len());
        rest = after.trim_start_matches(' ');
    }
    (dashes, line.len() - rest.len())
}

fn key_and_value(line: &str) -> Option<(&str, &str)> {
    let code = line.get(lead_of(line).1..)?.split(" #").next()?;
    let (key, value) = code
        .split_once(": ")
        .or_else(|| Some((code.trim_end().strip_suffix(':')?, "")))?;
    Some((unquoted(key), unquoted(value)))
}

fn unquoted(text: &str) -> &str {
    text.trim().trim_matches(['"', '\''])
}

/// Outermost first.
fn openings_above(source: &Source, line: usize, dashes: &[usize], column: usize) -> Vec<Opening> {
    let key = None;
    let dash = |&column| Opening {
        key: Option::clone(&key),
        line,
        column,
    };
    let mut openings: Vec<Opening> = dashes.iter().rev().map(dash).collect();
    for line in (0..line)
        .rev()
        .take_while(|&line| !source.line(line).starts_with("---"))
        .filter(|&line| is_code(source.line(line)))
    {
        let (dashes, own) = lead_of(source.line(line));
        // A list may stand at its key's own indentation.
        let limit = openings.last().map_or(column, |inner| {
            inner.column + usize::from(inner.key.is_none())
        });
        if own < limit
            && let Some((key, _)) = key_and_value(source.line(line))
        {
            openings.push(Opening {
                key: Some(key.into()),
                line,
                column: own,
            });
        }
        for dash in dashes.into_iter().rev() {
            if dash < openings.last().map_or(column, |inner| inner.column) {
                openings.push(Opening {
                    key: None,
                    line,
                    column: dash,
                });
            }
        }
    }
    openings.reverse();
    openings
}

/// The `kind` in the same mapping as a key.
fn kind_beside<'a>(source: &'a Source, opening: &Opening) -> Option<&'a str> {
    let is_inside = |line: &&str| !line.starts_with("---") && lead_of(line).1 >= opening.column;
    let above = (0..opening.line)
        .rev()
        .map(|line| source.line(line))
        .filter(|line| is_code(line))
        .take_while(is_inside);
    let below = (opening.line..source.line_count())
        .map(|line| source.line(line))
        .filter(|line| is_code(line))
        .take_while(is_inside);
    let mut siblings = above
        .chain(below)
        .filter(|line| lead_of(line).1 == opening.column)
        .filter_map(key_and_value);
    Some(siblings.find(|(key, _)| *key == "kind")?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The path at the `^`, with `=` after it at a value.
    fn at(text: &str) -> Option<String> {
        let cursor = Cursor::at(
            &Source::new("", text.replace('^', "").into()),
            text.find('^').unwrap(),
            false,
        )?;
        let path = cursor.path.iter();
        let steps: Vec<&str> = path.map(|step| step.as_deref().unwrap_or("-")).collect();
        Some(steps.join(".") + if cursor.is_at_value { "=" } else { "" })
    }

    #[test]
    fn the_path_follows_indentation_dashes_and_braces() {
        let cases = [
            ("  a:\n    x: 1\n\n    # note\n    b^", "a"),
            ("  a:\n  - name: x\n    k8s:\n      ^", "a.-.k8s"),
            ("  a:\n  - name: x\n  - na^", "a.-"),
            ("  a:\n    - k8s:\n        x: 1\n      b: ^", "a.-.b="),
            ("  a: {b: {c: 1}, d: [{e: 1}, {^", "a.d.-"),
            ("  'a':\r\n    b: x^", "a.b="),
        ];
        for (spec, path) in cases {
            assert_eq!(
                at(&format!("kind: IstioOperator\nspec:\n{spec}")).as_deref(),
                Some(path),
                "{spec}"
            );
        }
    }

    #[test]
    fn only_an_operators_spec_counts_wherever_it_is() {
        let patch = "kind: Kustomization\nspec:\n  patches:\n  - patch: |\n      spec:\n        a:\n          ^\n      kind: IstioOperator";
        assert_eq!(at(patch).as_deref(), Some("a"));
        assert_eq!(at("kind: IstioOperator\n---\nspec:\n  ^"), None);
        assert_eq!(at("kind: IstioOperator\nmetadata:\n  ^"), None);
        assert_eq!(at("kind: IstioOperator\nspec:\n  # ^"), None);
    }
}
