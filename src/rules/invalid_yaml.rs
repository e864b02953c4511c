use crate::finding::OffendingValue;
use crate::render::{Unchecked, UncheckedKind};
use crate::rules::{Finding, RuleContext};
use crate::yaml::Origin;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context
        .rendered
        .unchecked
        .iter()
        .filter(|unchecked| unchecked.kind == UncheckedKind::Invalid)
        .map(finding)
        .collect()
}

fn finding(unchecked: &Unchecked) -> Finding {
    Finding::new(
        &Origin::rendered(unchecked.at.clone()),
        format!("this file mentions IstioOperator and cannot be read: {}", unchecked.cause),
    )
    .label("nothing in the file was checked")
    .help("correct the file; if it is not meant to be YAML, list it under `exclude` in .iop-lint.yaml")
    .offending(OffendingValue::unchecked(unchecked))
    // An edit to a file that stays broken went unchecked too.
    .always_reported()
}
