//! The keys of a template and how they nest, to find the line behind a value. Helm itself reports no lines.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use crate::yaml::{Node, Origin, Removal, Source, Span};

/// One line of the template that starts with a key.
struct KeyLine {
    key: Range<usize>,
    /// Counts the dashes before it, so the keys of one list item have the same number.
    item: usize,
    /// What follows the colon.
    rest: String,
}

/// The lines of a template that start with a key.
pub struct Outline<'a> {
    template: &'a Arc<Source>,
    lines: Vec<KeyLine>,
    /// By the line that they stand under and their key.
    children: HashMap<(Option<usize>, &'a str), Vec<usize>>,
}

impl<'a> Outline<'a> {
    pub fn of(template: &'a Arc<Source>) -> Self {
        let mut outline = Self {
            template,
            lines: Vec::new(),
            children: HashMap::new(),
        };
        // The lines that are still open, each with its indentation.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let mut items = 0;
        for number in 0..template.line_count() {
            let line = template.line(number);
            let content = line.trim_start_matches([' ', '-']);
            let is_key = |key: &&str| {
                !key.is_empty()
                    && key
                        .chars()
                        .all(|letter| letter.is_alphanumeric() || "-_./".contains(letter))
            };
            let Some((key, rest)) = content.split_once(':').filter(|(key, _)| is_key(key)) else {
                continue;
            };
            let indent = line.len() - content.len();
            let sibling = open
                .iter()
                .rfind(|&&(other, _)| other == indent)
                .map(|&(_, index)| outline.lines[index].item);
            items += usize::from(line[..indent].contains('-'));
            let item = if line[..indent].contains('-') {
                items
            } else {
                sibling.unwrap_or(items)
            };
            open.retain(|&(other, _)| other < indent);
            let index = outline.lines.len();
            let start = template.line_range(number).start + indent;
            outline
                .children
                .entry((open.last().map(|&(_, parent)| parent), key))
                .or_default()
                .push(index);
            outline.lines.push(KeyLine {
                key: start..start + key.len(),
                item,
                rest: rest.trim().trim_matches(['"', '\'']).into(),
            });
            open.push((indent, index));
        }
        outline
    }

    /// A value points at its key's line if the template has just one for it. Any other takes its parent's place.
    pub fn point_at_keys(&self, document: &mut Node, fallback: &Span) {
        self.place(document, &[None], None, fallback);
    }

    fn place(&self, node: &mut Node, parents: &[Option<usize>], item: Option<usize>, place: &Span) {
        node.origin = Origin::rendered(place.clone());
        for one in node.items_mut().into_iter().flatten() {
            let name = one.str_at("name").unwrap_or_default();
            let mut named = self
                .under(parents, None, "name")
                .into_iter()
                .filter(|&index| self.lines[index].rest == name);
            let item = named
                .next()
                .filter(|_| named.next().is_none())
                .map(|index| self.lines[index].item);
            self.place(one, parents, item, place);
        }
        let Some(map) = node.map_mut() else { return };
        for (key, child) in map.entries.iter_mut() {
            let mut found = self.under(parents, item, key);
            let mut duplicates = map
                .removed_entries
                .iter_mut()
                .filter(|removed| removed.kind == Removal::Duplicate && removed.key == *key);
            if let Some(removed) = duplicates.next() {
                let earlier: Vec<usize> = found.drain(..found.len().saturating_sub(1)).collect();
                removed.origin = Origin::rendered(
                    earlier
                        .first()
                        .map_or_else(|| place.clone(), |&index| self.span(index)),
                );
            }
            // Of the branches of an `if`, the one that was taken may spell the value out.
            let mut spelt = found.clone();
            spelt.retain(|&index| child.text().as_deref() == Some(&self.lines[index].rest));
            let own = match (&found[..], &spelt[..]) {
                (&[only], _) | (_, &[only]) => self.span(only),
                _ => place.clone(),
            };
            self.place(
                child,
                &found.into_iter().map(Some).collect::<Vec<_>>(),
                None,
                &own,
            );
        }
    }

    fn under(&self, parents: &[Option<usize>], item: Option<usize>, key: &str) -> Vec<usize> {
        let lines = parents
            .iter()
            .filter_map(|&parent| self.children.get(&(parent, key)))
            .flatten()
            .copied();
        lines
            .filter(|&index| item.is_none_or(|item| self.lines[index].item == item))
            .collect()
    }

    fn span(&self, index: usize) -> Span {
        self.template.span(self.lines[index].key.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{Dialect, parse_rendered};

    #[test]
    fn a_value_points_at_its_own_key_or_at_one_above_it() {
        let template = "\
spec:
  hub: {{ .Values.hub }}
  gateways:
    - name: one
      count: {{ .Values.one }}
    - count: {{ .Values.two }}
      name: two
      service: a
      {{- if .Values.b }}
      service: b
      {{- end }}
  values: {{ toYaml .Values.values | nindent 4 }}";
        let output = "spec: {hub: a, gateways: [{name: one, count: 1}, {count: 2, name: two, service: a, service: b}], values: {hub: b}}";
        let template = Source::new("template.yaml", template.into());
        let start = template.span(0..0);
        let mut document = parse_rendered(output, &start, Dialect::Kubectl)
            .unwrap()
            .remove(0);
        Outline::of(&template).point_at_keys(&mut document, &start);
        let line = |origin: &Origin| origin.span.as_ref().unwrap().start().line;
        let [one, two] = document.items_at("spec.gateways") else {
            panic!()
        };
        let nodes = [
            document.at("spec.hub"),
            one.get("count"),
            two.get("count"),
            two.get("service"),
            document.at("spec.values.hub"),
        ];
        assert_eq!(
            nodes.map(|node| line(&node.unwrap().origin)),
            [2, 5, 6, 10, 12]
        );
        assert_eq!(line(&two.removed_entries()[0].origin), 8);
    }
}
