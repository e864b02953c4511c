//! Overlays that aim at what is not modelled, checked against the tables of what a chart renders.

use super::overlay::{keys_of, patch_segments, patch_value};
use crate::install::operator_path::Segment;
use crate::istio::charts::ChartRelease;
use crate::istio::charts::targets::fits;
use crate::istio::component::Component;
use crate::istio::effects::{Effect, Effects, OverlayMiss, Reason, Unused};
use crate::kube::WorkloadKind;
use crate::kube::template::{is_placeholder, may_be_placeholder};
use crate::yaml::Node;

pub fn note_misses(component: &Component, chart: &ChartRelease, effects: &mut Effects) {
    if component.declared.items_at("k8s.overlays").is_empty() {
        return;
    }
    // All that can add an item to a list of the chart's.
    let mut given = vec![chart.values.clone()];
    given.extend(
        component
            .k8s
            .entries()
            .filter(|(key, _)| &***key != "overlays")
            .map(|(_, part)| part.clone()),
    );
    for overlay in component.declared.items_at("k8s.overlays") {
        let (Some(kind), Some(name)) = (overlay.str_at("kind"), overlay.str_at("name")) else {
            continue;
        };
        let is_vendors = matches!(
            WorkloadKind::named(kind),
            Some(WorkloadKind::StatefulSet | WorkloadKind::Pod)
        );
        // `istiod-not-a-resource` has the kind that people invent.
        let is_reported = matches!(effects.of(overlay), Some(Effect::None(_)))
            || kind.eq_ignore_ascii_case("istiod");
        if is_vendors || is_reported || may_be_placeholder(kind) || may_be_placeholder(name) {
            continue;
        }
        if !chart.may_render(kind, name) {
            let miss = OverlayMiss::Object {
                names: chart.names_of(kind),
            };
            effects.note(Unused::new(overlay, Reason::OverlayMisses(miss)));
            continue;
        }
        for patch in overlay.items_at("patches") {
            if let Some(path) = patch.get("path").filter(|path| !is_placeholder(path))
                && let Some(miss) = missing_item(chart, kind, &patch_segments(patch), &given)
            {
                effects.note(Unused::new(path, Reason::OverlayMisses(miss)));
            }
            given.extend(patch_value(patch));
        }
    }
}

fn missing_item(
    chart: &ChartRelease,
    kind: &str,
    segments: &[Segment],
    given: &[Node],
) -> Option<OverlayMiss> {
    for (index, segment) in segments.iter().enumerate() {
        let (key, wanted, pattern) = match segment {
            Segment::Select(key, value) => (key.as_str(), value, None),
            Segment::Matching(pattern) => {
                ("", pattern, Some(regex_lite::Regex::new(pattern).ok()?))
            }
            _ => continue,
        };
        let list = keys_of(&segments[..index]);
        let list = list.trim_end_matches('.');
        let Some(items) = chart.items_of(kind, list, key) else {
            continue;
        };
        let is_wanted = |text: &str| {
            pattern
                .as_ref()
                .map_or(text == wanted, |pattern| pattern.is_match(text))
        };
        let is_own = |item: &&str| {
            is_wanted(item) || (*item != "*" && fits(item, wanted.trim_start_matches('^')))
        };
        let gives =
            |node: &Node| is_placeholder(node) || node.text().is_some_and(|text| is_wanted(&text));
        if !items.iter().any(is_own) && !given.iter().any(|part| part.has_any(gives)) {
            return Some(OverlayMiss::ChartItem {
                list: list.rsplit('.').next().unwrap_or(list).into(),
                available: items
                    .into_iter()
                    .filter(|item| *item != "*")
                    .map(String::from)
                    .collect(),
            });
        }
    }
    None
}
