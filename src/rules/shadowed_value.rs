use std::collections::HashSet;

use super::context::{InstallChange, RuleContext};
use super::unknown_field::chart_advice;
use crate::finding::Finding;
use crate::finding::wording::{brief, value};
use crate::istio::{ChartRelease, Field, Mesh, Reason, Role, Unused, is_read_on_any_version};
use crate::kube::{WorkloadId, WorkloadKind};

const KEEP_ONE: &str = "keep only one of the two";

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let mesh = &iop.new.mesh;
        let unused = mesh.effects().unused();
        let findings = unused.filter_map(|unused| match unused.workload {
            Some(index) if !iop.document().is_operator() => Some(zero_count(unused, mesh, index)),
            Some(index) => of_workload(unused, &mesh.workloads[index].id),
            None if unused.is_about_chart() => of_chart(context, unused, iop),
            None => of_install(unused, iop),
        });
        // The settings of a mapping that nothing reads give one finding.
        let mut seen = HashSet::new();
        findings
            .filter(move |finding| {
                finding.workload.is_some() || seen.insert(finding.at.key.clone())
            })
            .map(|finding| finding.label("has no effect"))
    })
}

fn of_chart(context: &RuleContext, unused: &Unused, install: &InstallChange) -> Option<Finding> {
    if install.document().is_operator() {
        return of_operators_chart(context, unused, install);
    }
    // `unknown-field` has what a release's chart does not read, and unseen values may open a gate.
    if matches!(unused.reason, Reason::Unread) || install.document().is_partial() {
        return None;
    }
    let finding = explained(&install.new.mesh, unused, "has no effect")?;
    context
        .is_wasted(install, &unused.setting)
        .then_some(finding)
}

fn of_operators_chart(
    context: &RuleContext,
    unused: &Unused,
    iop: &InstallChange,
) -> Option<Finding> {
    let (mesh, setting) = (&iop.new.mesh, &unused.setting);
    let keys = Mesh::value_keys(setting);
    let is_unread = matches!(unused.reason, Reason::Unread);
    // With no version, only what holds on every version is said.
    let may_be_read = || iop.cluster.version.is_none() && is_read_on_any_version(&keys);
    // People paste a whole profile, and keep it through upgrades.
    let is_pasted = |chart: &ChartRelease| chart.is_former_default(&keys, setting);
    if keys.is_empty()
        || !context.is_wasted_in_operator(iop, setting)
        || (is_unread && (may_be_read() || mesh.charts.iter().any(is_pasted)))
    {
        return None;
    }
    let mut finding = explained(mesh, unused, "has no effect")?;
    let is_taken = |length: &usize| {
        mesh.charts
            .iter()
            .any(|chart| chart.takes(&keys[..*length]))
    };
    if is_unread
        && let Some(length) = (1..keys.len()).find(|length| {
            !is_taken(length) && !matches!(keys[*length - 1], "ztunnel" | "pilot" | "cni")
        })
    {
        let outer = setting
            .origin
            .key
            .ancestors()
            .nth(keys.len() - length)
            .and_then(|key| iop.new.node(key))?;
        finding = Finding::new(
            &outer.origin.at_label(),
            format!("{} has no effect: no chart reads it", outer.origin.key),
        )
        .help(finding.help_text());
    }
    Some(if is_unread && iop.cluster.policy.has_own_charts() {
        finding.help("this is true of upstream's charts. The vendor's may read more")
    } else {
        finding
    })
}

/// Why the charts do not use a setting. `verdict` follows its key.
pub(super) fn explained(mesh: &Mesh, unused: &Unused, verdict: &str) -> Option<Finding> {
    let setting = &unused.setting;
    let because =
        |why: &str| Finding::about(setting, format!("{verdict}: {why}")).offending_value(setting);
    let keys = Mesh::value_keys(setting);
    Some(match &unused.reason {
        Reason::Gated { gate, chart } => {
            let chart = &mesh.charts[*chart];
            let finding = because(&mesh.with_prefix(chart, &gate.because))
                .help(mesh.with_prefix(chart, &gate.help));
            match gate
                .condition
                .when
                .keys()
                .filter_map(|path| chart.get(path))
                .find(|switch| switch.origin.is_declared())
            {
                Some(switch) => finding.related(&switch.origin, "because of this"),
                None => finding,
            }
        }
        Reason::Overridden(winner) if winner.is_declared() => {
            because(&format!("{} wins", winner.key))
                .related(winner, "this wins")
                .help(KEEP_ONE)
        }
        Reason::Overridden(cause) => {
            let chart = mesh.charts.iter().find(|chart| chart.takes(&keys))?;
            let is_prefixed = chart.copied_prefix().is_some_and(|prefix| {
                chart.values.get(prefix).is_some() && keys.first() != Some(&prefix)
            });
            let finding = match &cause.key {
                key if key.is_empty() => because("it is set to another value after this one"),
                key => because(&format!("{key} brings a value that wins"))
                    .related(cause, "because of this"),
            };
            if is_prefixed
                && chart
                    .values
                    .get(chart.role.key())
                    .is_some_and(|own| keys.first().is_some_and(|key| own.get(key).is_some()))
            {
                finding.help(format!(
                    "write it as `{}.{}`, which wins over a profile",
                    chart.role.key(),
                    keys.join(".")
                ))
            } else {
                finding.help("remove it")
            }
        }
        Reason::Unread => {
            let advice = match mesh.charts.first() {
                Some(chart) if !mesh.install.is_operator() => chart_advice::for_value(chart, &keys),
                _ => chart_advice::for_operators_value(mesh, &keys),
            };
            because("no chart reads it").help(
                advice.unwrap_or_else(|| {
                    "check that the mesh works without it, and remove it".into()
                }),
            )
        }
        _ => return None,
    })
}

fn zero_count(unused: &Unused, mesh: &Mesh, workload: usize) -> Finding {
    let id = &mesh.workloads[workload].id;
    let help = if mesh.charts[0].role == Role::Gateway {
        "move to 1.26, or patch `spec.replicas` after rendering"
    } else {
        "patch `spec.replicas` after rendering"
    };
    let finding = Finding::new(
        &unused.setting.origin,
        format!("{id} is not scaled to 0: its chart reads a count of 0 as no count"),
    );
    finding.help(help).field(id, Field::Replicas)
}

fn of_workload(unused: &Unused, id: &WorkloadId) -> Option<Finding> {
    let (setting, reason) = (&unused.setting, &unused.reason);
    let (at, key) = (&setting.origin, &setting.origin.key);
    if let Reason::SecondBudgetLimit(winner) = reason {
        let message = format!(
            "{key} does not reach the budget of {id}: the operator drops it beside `maxUnavailable`"
        );
        return Some(
            Finding::new(at, message)
                .related(winner, "this wins")
                .help(KEEP_ONE)
                .workload(id),
        );
    }
    let field = unused.field?;
    let because = |why: &str| {
        Finding::new(at, format!("{key} does not reach {id}: {why}")).offending_value(setting)
    };
    let finding = match reason {
        Reason::ZeroCount => Finding::new(at, format!("{id} is not scaled to 0: the operator reads a count of 0 as no count"))
            .help("set `spec.replicas` with an overlay, or disable the component"),
        Reason::MisleadingRevision(revision) => because("with this revision, the operator applies `k8s` to a name that differs from the one that the chart gives istiod")
            .related(revision, "this revision")
            .help("name the revision in `spec.revision` alone, and leave it out if it is `default`"),
        Reason::AutoscalingOff(role) => because("autoscaling is off")
            .help(format!("remove it, or turn the autoscaler on:\n    spec.values.{}.autoscaleEnabled: true", role.values_path())),
        Reason::NotAnAmount => because("it is under neither `limits` nor `requests`").help("move it under one of them"),
        Reason::Overridden(winner) => because(&format!("{} wins", winner.key)).related(winner, "this wins").help(KEEP_ONE),
        Reason::Preset(leaf) => because(&format!("the chart or profile gives it {}", value(Some(leaf)))).help(set_in_k8s(field)),
        Reason::NotRead => because("its chart does not read this").help(set_in_k8s(field)),
        _ => return None,
    };
    Some(finding.field(id, field))
}

fn set_in_k8s(field: Field) -> String {
    match field.k8s_key() {
        Some(key) => format!("set it under the component's `k8s.{key}` instead"),
        None => format!("set `spec.{field}` with an overlay instead"),
    }
}

fn of_install(unused: &Unused, iop: &InstallChange) -> Option<Finding> {
    let (setting, reason, at) = (&unused.setting, &unused.reason, &unused.setting.origin);
    let because = |why: &str| Finding::about(setting, format!("reaches no workload: {why}"));
    Some(match reason {
        Reason::PatchReplaced(winner) => Finding::new(&setting.get("path").unwrap_or(setting).origin, "a later patch replaces all that this one sets")
            .related(winner, "this wins")
            .help("a patch replaces the node at its path and merges nothing: give each key a path of its own"),
        Reason::OverlaySuperseded(winner) => Finding::new(at, "of two overlays for one object, the operator applies only the last")
            .related(winner, "this wins")
            .help("move these patches into the last overlay"),
        Reason::NoObject { kind, chart } => {
            let chart = &iop.new.mesh.charts[*chart];
            let help = match *kind {
                "Service" if chart.role.is_gateway() => "remove it, or turn `.customService` off",
                "PodDisruptionBudget" if chart.truthy("global.defaultPodDisruptionBudget.enabled").is_none() => "remove it, or set `values.global.defaultPodDisruptionBudget.enabled: true`",
                "PodDisruptionBudget" if chart.role.kind() == WorkloadKind::Deployment => "from 1.28 the values must ask for two replicas: set `.autoscaleMin`, or with no autoscaler `.replicaCount`",
                _ => "remove it",
            };
            Finding::new(&at.at_label(), format!("{} has no effect: the chart of {} renders no {kind}", at.key, chart.name)).help(iop.new.mesh.with_prefix(chart, help))
        }
        Reason::ZeroDropped => Finding::new(at, format!("{} has no effect: up to 1.23 the operator reads {} as no value", at.key, brief(setting))).help("set it with an overlay instead"),
        Reason::NotMapped => because("the operator maps it to nothing").help("add them with an overlay instead"),
        // The charts read a gateway's own tag from 1.26, so with an unknown version it may work.
        Reason::GatewayImage(part) if *part == "hub" || iop.cluster.version.is_some() => {
            because(&format!("a gateway's chart takes the mesh's {part}")).help("set the container's `image` with an overlay instead")
        }
        // Where the charts are upstream's, `unknown-field` reports this one.
        Reason::GatewayName(role) if iop.cluster.policy.has_own_charts() => because("no chart reads values under a gateway's own name")
            .help(format!("use the gateway's own `k8s`, or `values.{}`, which serves all gateways of its direction", role.values_path())),
        _ => return None,
    })
}
