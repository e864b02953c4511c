//! An overlay's value replaces the node at its path, so it has to have that node's type.

use super::refusal::REFUSED;
use crate::finding::{Finding, OffendingValue};
use crate::install::operator_path::Segment;
use crate::istio::{Mesh, patch_segments, patch_value};
use crate::schema::{SchemaPath, ValueType};
use crate::yaml::Node;

pub fn findings(mesh: &Mesh) -> Vec<Finding> {
    let mut findings = Vec::new();
    for component in mesh.components.iter().filter(|component| component.enabled) {
        for overlay in component.declared.items_at("k8s.overlays") {
            if let Some(object) = overlay.str_at("kind").and_then(SchemaPath::of_object) {
                findings.extend(
                    overlay
                        .items_at("patches")
                        .iter()
                        .filter_map(|patch| finding(&object, patch)),
                );
            }
        }
    }
    findings
}

fn finding(object: &SchemaPath, patch: &Node) -> Option<Finding> {
    let (value, mut place) = (patch_value(patch)?, object.clone());
    for segment in patch_segments(patch) {
        place = match segment {
            Segment::Key(key) => place.under(&key)?,
            _ => place.item()?,
        };
    }
    let (wrong, expected) = first_misfit(&value, &place)?;
    let path = patch.text_at("path")?;
    let (mut subject, mut help) = (
        path.to_string(),
        "an overlay's value replaces the node as it is written",
    );
    if wrong != &value {
        subject = format!("this part of {path}");
    } else if matches!(expected, ValueType::List(_)) {
        help = "write the whole list, or end the path with `[-1]` to append an item";
    }
    let finding = Finding::new(
        &wrong.origin,
        format!("{subject} must be {}", expected.describe()),
    );
    Some(
        finding
            .label(REFUSED)
            .help(help)
            .offending(OffendingValue::tree(wrong)),
    )
}

/// Names and enums are not checked, since the cluster may be newer than the schema.
fn first_misfit<'a>(node: &'a Node, place: &SchemaPath) -> Option<(&'a Node, ValueType)> {
    match place.mismatch(node).map(|mismatch| mismatch.expected) {
        Some(ValueType::Enum(_)) if node.as_str().is_some() => return None,
        Some(expected) => return Some((node, expected)),
        None => {}
    }
    let in_entries = node
        .entries()
        .find_map(|(key, child)| first_misfit(child, &place.under(key)?));
    in_entries.or_else(|| {
        node.items()
            .iter()
            .find_map(|item| first_misfit(item, &place.item()?))
    })
}
