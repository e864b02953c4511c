use super::context::{InstallChange, RuleContext, Successors};
use crate::finding::wording::{brief, contrasted, listed};
use crate::finding::{Finding, OffendingValue};
use crate::istio::migration::{Loss, LossKind, Strictness, losses};
use crate::yaml::Node;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    findings(context, |kind| kind != LossKind::Selector)
}

/// For `rejected-setting`.
pub(super) fn changed_selectors(context: &RuleContext) -> Vec<Finding> {
    findings(context, |kind| kind == LossKind::Selector)
}

fn findings(context: &RuleContext, is_wanted: fn(LossKind) -> bool) -> Vec<Finding> {
    let Some(successors) = &context.successors else {
        return Vec::new();
    };
    context.each(|iop| {
        let losses = losses(
            &iop.new.mesh,
            &successors.releases,
            &successors.budgets,
            Strictness::Declared,
        );
        losses
            .into_iter()
            .filter(move |loss| is_wanted(loss.kind))
            .map(|loss| finding(iop, successors, &loss))
    })
}

/// Such as `80:8080, 443:8443`.
fn routes(ports: Option<&Node>) -> String {
    let route = |port: &Node| {
        ["port", "targetPort"]
            .map(|key| port.text_at(key).unwrap_or_default())
            .join(":")
    };
    listed(ports.map_or(&[][..], Node::items).iter().map(route), ", ")
}

fn finding(iop: &InstallChange, successors: &Successors, loss: &Loss) -> Finding {
    let release = &successors.releases[loss.release].install;
    let subject = loss
        .workload
        .as_ref()
        .map_or("the mesh".into(), ToString::to_string);
    let [before, after] = contrasted([Some(&loss.before), loss.after.as_ref()]);
    let advice = match &loss.value {
        Some(path) => format!(
            "in the release's values, set `{path}` to:\n    {}",
            loss.before
        ),
        None => format!(
            "the chart has no value for it, so patch what it renders to have {}",
            brief(&loss.before)
        ),
    };
    let (message, help) = match loss.kind {
        LossKind::Workload => (
            format!("no release takes over {subject}, which {} installed", iop.name().unwrap_or("the IstioOperator".into())),
            "add a release for it. `iop-lint migrate` writes one, if you run it before the IstioOperator is deleted".into(),
        ),
        LossKind::Selector if loss.after.is_none() => (
            format!("the selector of {subject} cannot change, and would lose `{}`", loss.path.trim_start_matches("selector.")),
            "the chart selects by `app` and `istio` alone, so patch the label into the selector and the pod template".into(),
        ),
        LossKind::Selector => (format!("the selector of {subject} cannot change: {} was {before}, and would be {after}", loss.path), advice),
        LossKind::Setting if loss.path == "service.ports" => {
            let [before, after] = [Some(&loss.before), loss.after.as_ref()].map(routes);
            (format!("the ports of {subject} change from {before} to {after}"), advice)
        }
        LossKind::Setting if loss.after.is_none() => (format!("{subject} loses {}, which was {before}", loss.path), advice),
        LossKind::Setting => (format!("{subject} would have {after} for {}, which was {before}", loss.path), advice),
    };
    let mut finding = Finding::new(&release.get("kind").unwrap_or(release).origin, message)
        .label("this release takes over")
        .help(help);
    if loss.before.origin.is_declared() {
        finding = finding.related(&loss.before.origin, "the IstioOperator had this");
    }
    Finding {
        workload: loss.workload.clone(),
        field: loss.field,
        ..finding.offending(OffendingValue::value(&loss.path.as_str().into()))
    }
}
