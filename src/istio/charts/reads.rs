//! What a chart does with each value that it is given.

use super::values::ChartRelease;
use crate::istio::effects::{Effects, Reason, Unused};
use crate::istio::tables::{Place, Reads};
use crate::yaml::Node;

/// Notes the places that the values of these releases feed. A value that no template reads gets no entry.
pub fn note_values(releases: &[ChartRelease], effects: &mut Effects) {
    let mut displaced = Vec::new();
    for (index, chart) in releases.iter().enumerate() {
        let mut walk = ValueWalk {
            chart,
            index,
            effects,
            displaced: &mut displaced,
            keys: Vec::new(),
            printed_at: Vec::new(),
        };
        for layer in &chart.layers {
            for top in chart
                .copied_keys()
                .filter_map(|key| layer.get(key))
                .chain([layer])
            {
                walk.entries(top, Some(&chart.table().reads), Some(&chart.values));
            }
        }
    }
    // What loses in one chart may still win in another.
    for unused in displaced {
        if !effects.knows(&unused.setting) {
            effects.note(unused);
        }
    }
}

/// Goes through given values, what the templates read and what they see, side by side.
struct ValueWalk<'a> {
    chart: &'a ChartRelease,
    index: usize,
    effects: &'a mut Effects,
    displaced: &'a mut Vec<Unused>,
    keys: Vec<&'a str>,
    /// Where the mappings above are printed whole.
    printed_at: Vec<&'static Place>,
}

impl<'a> ValueWalk<'a> {
    fn entries(&mut self, given: &'a Node, reads: Option<&'static Reads>, seen: Option<&Node>) {
        for (key, value) in given.entries() {
            let reads = reads.and_then(|reads| reads.below.get(&**key));
            if reads.is_none() && self.printed_at.is_empty() {
                continue;
            }
            let (seen, outer) = (
                seen.and_then(|seen| seen.entry(key).or(Some(seen).filter(|seen| !seen.is_map()))),
                self.printed_at.len(),
            );
            self.printed_at
                .extend(reads.iter().flat_map(|reads| &reads.prints));
            self.keys.push(key);
            if value.is_map() && !value.is_empty() {
                self.entries(value, reads, seen);
            } else if value.origin.is_declared() {
                self.leaf(value, reads, seen);
            }
            self.printed_at.truncate(outer);
            self.keys.pop();
        }
    }

    fn leaf(&mut self, value: &Node, reads: Option<&'static Reads>, seen: Option<&Node>) {
        let reason = match seen {
            _ if value.is_map() => Reason::Redundant,
            Some(seen) if seen.origin.key != value.origin.key && seen == value => Reason::Redundant,
            Some(seen) if seen.origin.key != value.origin.key => {
                Reason::Overridden(seen.origin.clone())
            }
            _ => {
                let mut places: Vec<Place> = self
                    .printed_at
                    .iter()
                    .copied()
                    .chain(reads.iter().flat_map(|reads| &reads.tests))
                    .cloned()
                    .collect();
                // It stands where the templates expect a mapping.
                if places.is_empty() {
                    places.push(Place::EVERYTHING);
                }
                match super::gates::closed_for(self.chart, &self.keys, &places) {
                    Some(gate) => Reason::Gated {
                        gate,
                        chart: self.index,
                    },
                    None => return self.effects.feed(value, Some(self.index), places),
                }
            }
        };
        self.displaced.push(Unused::new(value, reason));
    }
}
