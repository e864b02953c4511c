use crate::finding::OffendingValue;
use crate::finding::wording::brief;
use crate::istio::{Count, Field, Workload};
use crate::rules::{Finding, InstallChange, RuleContext};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let workloads = iop.new.mesh.workloads.iter();
        workloads.filter_map(move |workload| finding(iop, workload))
    })
}

fn finding(iop: &InstallChange, workload: &Workload) -> Option<Finding> {
    let count = workload
        .field(Field::Replicas)
        .filter(|count| count.origin.is_declared() && workload.count == Count::Autoscaled)?;
    // The autoscaler starts from this very count, so nothing is lost.
    if count.text() == workload.field(Field::Autoscaling)?.text_at("minReplicas") {
        return None;
    }
    if iop.new.mesh.is_chart_default(count) {
        return None;
    }
    let switch = format!(
        "spec.values.{}.autoscaleEnabled",
        workload.component.as_ref()?.role.values_path()
    );
    let help = format!(
        "set `k8s.hpaSpec.minReplicas` and `maxReplicas` instead, or turn the autoscaler off:\n    {switch}: false"
    );
    let (id, wanted) = (&workload.id, brief(count));
    let message = format!("{id} is autoscaled, so it does not stay at {wanted} replicas");
    let mut finding = Finding::new(&count.origin, message);
    finding = match iop.document().at(&switch) {
        Some(switch) => finding
            .label("the autoscaler decides")
            .related(&switch.origin, "autoscaling is on"),
        None => finding.label("the autoscaler decides, and is on by default"),
    };
    Some(Finding {
        after: Some(count.clone()),
        ..finding
            .help(help)
            .field(&workload.id, Field::Replicas)
            .offending(OffendingValue::value(count))
    })
}
