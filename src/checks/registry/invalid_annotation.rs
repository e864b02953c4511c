use crate::checks::wording::{brief, distance};
use crate::checks::{Finding, Scene, Subject};
use crate::plan::Switch;
use crate::source::paths::file_name;
use crate::yaml::{Node, Splice, Value};

const MAX_TYPOS: usize = 4;

pub fn check(scene: &Scene) -> Vec<Finding> {
    scene.each(|subject| wrong_value(subject).into_iter().chain(wrong_keys(subject)))
}

fn wrong_value(subject: &Subject) -> Option<Finding> {
    let value = subject
        .policy
        .annotation_of(subject.document())
        .filter(|_| subject.policy.switch(subject.document()) == Switch::Invalid)?;
    let finding = Finding::new(
        &value.origin,
        format!("the annotation's value {} is not the string 'true' or 'false'", brief(value)),
    )
    .help(format!(
        "write exactly one of these:\n    {}\n    {}",
        subject.annotation(true),
        subject.annotation(false)
    ))
    .offending(value.to_json());
    let Value::Bool(is_on) = value.value else { return Some(finding.label("counts as off")) };
    let note = match is_on {
        true => {
            "quoted the annotation, which turns the takeover on: the operator will now overwrite console edits"
        }
        false => "quoted the annotation",
    };
    Some(
        finding
            .label("without quotes, kubectl refuses the document")
            .fix(Splice::replace(value, &is_on.to_string().into()), note),
    )
}

fn wrong_keys(subject: &Subject) -> Vec<Finding> {
    let (Some(annotation), document) = (&subject.policy.annotation, subject.document()) else {
        return Vec::new();
    };
    let home = document.at("metadata.annotations");
    let maps = document.descendants().filter(|node| node.is_map());
    let entries = maps.flat_map(|map| map.entries().map(move |(key, value)| (map, key, value)));
    // `f:` marks the names of fields in `managedFields`.
    let suspects = entries.filter(|(_, key, _)| resembles(key, annotation) && !key.starts_with("f:"));
    let report = |(map, key, value): (&Node, _, &Node)| {
        let message = match home.is_some_and(|home| std::ptr::eq(home, map)) {
            true if annotation == key => return None,
            true => format!("`{key}` is not the annotation's name, so the operator does not see it"),
            false => {
                "the operator reads the annotation only under the IstioOperator's `metadata.annotations`"
                    .into()
            }
        };
        let help = format!(
            "write:\n    metadata:\n      annotations:\n        {}",
            subject.annotation(value.as_str() != Some("false"))
        );
        Some(Finding::new(&value.origin.at_label(), message).label("counts as off").help(help))
    };
    suspects.map(|(map, key, value)| (map, &**key, value)).filter_map(report).collect()
}

/// Compares the part after the domain, since other annotations share the domain and a wrong domain is a miss too.
fn resembles(key: &str, annotation: &str) -> bool {
    let [name, wanted] = [key, annotation].map(file_name);
    if name.len() < wanted.len() / 2 {
        return false;
    }
    let [name, wanted] = [name, wanted].map(|text| text.replace(['-', '_'], "").to_lowercase());
    let is_close = name.len().abs_diff(wanted.len()) <= MAX_TYPOS && distance(&name, &wanted) <= MAX_TYPOS;
    is_close || name.contains(&wanted) || (name.len() > wanted.len() / 2 && wanted.starts_with(&name))
}
