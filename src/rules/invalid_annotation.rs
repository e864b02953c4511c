use crate::finding::Offending;
use crate::finding::wording::{brief, distance};
use crate::plan::AnnotationState;
use crate::rules::{Finding, IopChange, RuleContext};
use crate::yaml::{Splice, Value};

const MAX_TYPOS: usize = 4;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let findings = wrong_value(iop).into_iter().chain(wrong_keys(iop));
        findings.filter(|_| iop.plan.has_operator())
    })
}

fn wrong_value(iop: &IopChange) -> Option<Finding> {
    if iop.site.policy.annotation_state(iop.document()) != AnnotationState::Invalid {
        return None;
    }
    let value = iop.site.policy.annotation_of(iop.document())?;
    let finding = Finding::new(
        &value.origin,
        format!(
            "the annotation's value {} is not the string 'true' or 'false'",
            brief(value)
        ),
    )
    .help(format!(
        "write exactly one of these:\n    {}\n    {}",
        iop.annotation(true),
        iop.annotation(false)
    ))
    .offending(Offending::tree(value));
    let Value::Bool(is_on) = value.value else {
        return Some(finding.label("counts as off"));
    };
    let note = if is_on {
        "quoted the annotation, which turns the takeover on: the operator will now overwrite console edits"
    } else {
        "quoted the annotation"
    };
    Some(
        finding
            .label("without quotes, kubectl refuses the document")
            .fix(Splice::replace(value, &is_on.to_string().into()), note),
    )
}

fn wrong_keys(iop: &IopChange) -> Vec<Finding> {
    let Some(annotation) = &iop.site.policy.annotation else {
        return Vec::new();
    };
    let home = iop
        .document()
        .at("metadata.annotations")
        .map(|annotations| &annotations.origin.key);
    let (wanted, mut findings) = (after_domain(annotation), Vec::new());
    for map in iop.document().descendants() {
        for (key, value) in map.entries() {
            // `f:` marks the names of fields in `managedFields`.
            if !resembles(key, wanted) || key.starts_with("f:") {
                continue;
            }
            let message = if home != Some(&map.origin.key) {
                "the operator reads the annotation only under the IstioOperator's `metadata.annotations`"
                    .into()
            } else if **key != **annotation {
                format!("`{key}` is not the annotation's name, so the operator does not see it")
            } else {
                continue;
            };
            let line = iop.annotation(value.as_str() != Some("false"));
            let help = format!("write:\n    metadata:\n      annotations:\n        {line}");
            findings.push(
                Finding::new(&value.origin.at_label(), message)
                    .label("counts as off")
                    .help(help),
            );
        }
    }
    findings
}

/// Compares the part after the domain, since other annotations share the domain and a wrong domain is a miss too.
fn resembles(key: &str, wanted: &str) -> bool {
    let name = after_domain(key);
    if name.len() < wanted.len() / 2 {
        return false;
    }
    let [name, wanted] = [name, wanted].map(|text| text.replace(['-', '_'], "").to_lowercase());
    let is_close =
        name.len().abs_diff(wanted.len()) <= MAX_TYPOS && distance(&name, &wanted) <= MAX_TYPOS;
    is_close
        || name.contains(&wanted)
        || (name.len() > wanted.len() / 2 && wanted.starts_with(&name))
}

fn after_domain(key: &str) -> &str {
    key.rsplit(['/']).next().unwrap_or(key)
}
