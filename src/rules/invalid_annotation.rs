use crate::finding::OffendingValue;
use crate::finding::wording::brief;
use crate::policy::AnnotationState;
use crate::rules::{Finding, InstallChange, RuleContext};
use crate::yaml::{Splice, Value};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let findings = wrong_value(iop).into_iter().chain(wrong_keys(iop));
        findings.filter(|_| iop.plan.has_operator())
    })
}

fn wrong_value(iop: &InstallChange) -> Option<Finding> {
    if iop.cluster.policy.annotation_state(iop.document()) != AnnotationState::Invalid {
        return None;
    }
    let value = iop.cluster.policy.annotation_of(iop.document())?;
    let (given, on, off) = (brief(value), iop.annotation(true), iop.annotation(false));
    let message = format!("the annotation's value {given} is not the string 'true' or 'false'");
    let finding = Finding::new(&value.origin, message)
        .help(format!("write exactly one of these:\n    {on}\n    {off}"))
        .offending(OffendingValue::tree(value));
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

fn wrong_keys(iop: &InstallChange) -> Vec<Finding> {
    let Some(annotation) = &iop.cluster.policy.annotation else {
        return Vec::new();
    };
    let home = iop
        .document()
        .at("metadata.annotations")
        .map(|annotations| &annotations.origin.key);
    let mut findings = Vec::new();
    iop.document().visit(&mut |map| {
        for (key, value) in map.entries() {
            // `f:` marks the names of fields in `managedFields`.
            if !iop.cluster.policy.resembles_annotation(key) || key.starts_with("f:") {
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
    });
    findings
}
