use crate::finding::wording::brief;
use crate::istio::{Count, Field, Role, Workload};
use crate::rules::{Finding, InstallChange, RuleContext};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let workloads = iop.new.mesh.workloads.iter();
        workloads.filter_map(move |workload| {
            finding(context, iop, workload)
                .or_else(|| beside_own_autoscaler(context, iop, workload))
        })
    })
}

fn beside_own_autoscaler(
    context: &RuleContext,
    release: &InstallChange,
    workload: &Workload,
) -> Option<Finding> {
    let count = workload.field(Field::Replicas).filter(|count| {
        count.origin.is_declared()
            && workload.count == Count::Fixed
            && !release.document().is_operator()
    })?;
    let (id, target) = (&workload.id, context.others.autoscaler_of(&workload.id)?);
    let finding = Finding::new(
        &count.origin,
        format!(
            "each upgrade sets {id} back to {} replicas, whatever its autoscaler has chosen",
            brief(count)
        ),
    )
    .label("two writers of one count")
    .related(&target.origin, "this autoscaler scales it")
    .help("remove the count");
    Some(finding.field(id, Field::Replicas).offending_value(count))
}

fn finding(context: &RuleContext, iop: &InstallChange, workload: &Workload) -> Option<Finding> {
    let count = workload
        .field(Field::Replicas)
        .filter(|count| count.origin.is_declared() && workload.count == Count::Autoscaled)?;
    // The autoscaler starts from this very count, so nothing is lost.
    if count.text() == workload.field(Field::Autoscaling)?.text_at("minReplicas") {
        return None;
    }
    let (mesh, role) = (&iop.new.mesh, workload.role());
    let chart = mesh
        .charts
        .iter()
        .find(|chart| role.is_none_or(|role| role == chart.role))?;
    if mesh.is_chart_default(count)
        || iop.document().is_partial()
        || (role.is_none() && !context.is_wasted(iop, count))
    {
        return None;
    }
    let switch = if chart.role == Role::Gateway {
        "autoscaling.enabled"
    } else {
        ".autoscaleEnabled"
    };
    let help = match role {
        // From 1.28 only the values can ask for a disruption budget.
        Some(_) if chart.release.is_since(28) => mesh.with_prefix(
            chart,
            "set `.autoscaleMin` and `.autoscaleMax` instead, or `.autoscaleEnabled: false`",
        ),
        Some(role) => format!(
            "set `k8s.hpaSpec.minReplicas` and `maxReplicas` instead, or turn the autoscaler off:\n    spec.values.{}.autoscaleEnabled: false",
            role.values_path()
        ),
        None if chart.role == Role::Gateway => {
            "set `autoscaling.minReplicas` instead, or `autoscaling.enabled: false`".into()
        }
        None => mesh.with_prefix(
            chart,
            "set `.autoscaleMin` instead, or `.autoscaleEnabled: false`",
        ),
    };
    let (id, wanted) = (&workload.id, brief(count));
    let message = format!("{id} is autoscaled, so it does not stay at {wanted} replicas");
    let mut finding = Finding::new(&count.origin, message);
    finding = match chart
        .get(switch)
        .filter(|switch| switch.origin.is_declared())
    {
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
            .offending_value(count)
    })
}
