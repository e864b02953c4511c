use crate::finding::OffendingValue;
use crate::render::{Unchecked, UncheckedKind};
use crate::rules::{Finding, RuleContext};
use crate::yaml::Origin;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context
        .rendered
        .unchecked
        .iter()
        .filter(|unchecked| unchecked.kind.is_invalid())
        .map(finding)
        .collect()
}

fn finding(unchecked: &Unchecked) -> Finding {
    let what = match unchecked.kind {
        UncheckedKind::InvalidValues => "feeds a release of Istio",
        _ if unchecked.at.source().text().contains("sailoperator.io") => "mentions Sail",
        _ => "mentions IstioOperator",
    };
    Finding::new(&Origin::rendered(unchecked.at.clone()), format!("this file {what} and cannot be read: {}", unchecked.cause))
    .label("nothing in the file was checked")
    .help("correct the file; if it is not meant to be YAML, list it under `exclude` in .iop-lint.yaml")
    .offending(OffendingValue::unchecked(unchecked))
    // An edit to a file that stays broken went unchecked too.
    .always_reported()
}
