use super::context::{IopChange, RuleContext};
use crate::finding::Finding;
use crate::istio::WITH_CONTROLLER;
use crate::plan::PAUSE_ANNOTATION;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(finding)
}

fn finding(iop: &IopChange) -> Option<Finding> {
    let pause = iop
        .document()
        .at("metadata.annotations")?
        .get(PAUSE_ANNOTATION)?;
    let is_paused = pause.as_str() == Some("true") && WITH_CONTROLLER.may_contain(iop.version);
    if !is_paused || !iop.edits(|model| model.document.get("spec")) {
        return None;
    }
    let finding =
        Finding::new(&pause.origin, "the operator will apply none of this change: reconciling is paused")
            .label("the operator skips this resource")
            .help(
                "remove the annotation in the same change as the edit; removing it alone starts no reconcile",
            );
    Some(finding)
}
