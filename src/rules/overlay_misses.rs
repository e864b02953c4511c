use crate::finding::OffendingValue;
use crate::finding::wording::{brief, listed, spelt_out};
use crate::istio::{Field, OverlayMiss, Reason, Unused, Workload};
use crate::kube::template::{is_placeholder, may_be_placeholder};
use crate::rules::{Finding, InstallChange, RuleContext};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let mesh = &iop.new.mesh;
        mesh.effects()
            .unused()
            .filter_map(|unused| missed_overlay(unused, iop))
            .chain(mesh.workloads.iter().filter_map(scale_target))
    })
}

fn missed_overlay(
    Unused {
        setting, reason, ..
    }: &Unused,
    iop: &InstallChange,
) -> Option<Finding> {
    let Reason::OverlayMisses(miss) = reason else {
        return None;
    };
    // The tables are upstream's, for one version.
    let by_tables = |finding: Finding| {
        let is_doubtful = iop.cluster.version.is_none() || iop.cluster.policy.has_own_charts();
        Some(Finding {
            is_doubtful,
            ..finding.label("matches nothing")
        })
    };
    match miss {
        OverlayMiss::Object { names } => {
            let (kind, name) = (setting.get("kind")?, setting.get("name")?);
            let (at, help) = match &names[..] {
                [] => (
                    kind,
                    "remove the overlay, or move it to the component that renders this object"
                        .into(),
                ),
                _ => (
                    name,
                    format!(
                        "the chart's objects of this kind are {}",
                        listed(names.iter().cloned(), ", ")
                    ),
                ),
            };
            let message = format!(
                "this overlay is for {} {}, and the component renders no such object",
                brief(kind),
                brief(name)
            );
            let target = OffendingValue::OverlayTarget {
                kind: spelt_out(kind),
                name: Some(spelt_out(name)),
            };
            by_tables(
                Finding::new(&at.origin, message)
                    .help(help)
                    .offending(target),
            )
        }
        OverlayMiss::ChartItem { list, available } => by_tables(
            Finding::new(
                &setting.origin,
                format!("this path selects nothing in `{list}`"),
            )
            .help(format!(
                "a selector never adds an item, but `[-1]` appends one. The chart has {}",
                listed(available.iter().cloned(), ", ")
            ))
            .offending(OffendingValue::value(setting)),
        ),
        OverlayMiss::Workload(rendered) => {
            let (kind, name) = (setting.get("kind")?, setting.get("name"));
            if name.is_some_and(is_placeholder) || may_be_placeholder(&rendered.name) {
                return None;
            }
            let wrong = name
                .filter(|name| name.as_str() != Some(&rendered.name))
                .unwrap_or(kind);
            let aim = format!(
                "{} {}",
                brief(kind),
                name.map_or_else(|| "with no name".into(), brief)
            );
            let finding = Finding::new(
                &wrong.origin,
                format!("this overlay is for {aim}, but the component renders {rendered}"),
            );
            let help = format!(
                "write `kind: {}` and `name: {}`",
                rendered.kind.name(),
                rendered.name
            );
            let offending = OffendingValue::OverlayTarget {
                kind: spelt_out(kind),
                name: name.map(spelt_out),
            };
            let finding = finding.label("matches nothing").help(help);
            Some(finding.workload(rendered).offending(offending))
        }
        OverlayMiss::Companion { workload, name } => {
            let (kind, given) = (setting.get("kind")?, setting.get("name")?);
            if given.as_str().is_some_and(may_be_placeholder) || may_be_placeholder(&workload.name)
            {
                return None;
            }
            let (at, help) = match name {
                Some(name) => (given, format!("write `name: {name}`")),
                None => (
                    kind,
                    "remove the overlay, or turn that object on in `values`".into(),
                ),
            };
            let message = format!(
                "this overlay is for {} {}, and the chart of {workload} renders none",
                brief(kind),
                brief(given)
            );
            let offending = OffendingValue::OverlayTarget {
                kind: spelt_out(kind),
                name: Some(spelt_out(given)),
            };
            Some(
                Finding::new(&at.origin, message)
                    .label("matches nothing")
                    .help(help)
                    .workload(workload)
                    .offending(offending),
            )
        }
        OverlayMiss::Item {
            workload,
            list,
            available,
        } => {
            let help = match available.first() {
                Some(_) => format!(
                    "a selector never adds an item, and `{list}` has {}; `[-1]` appends",
                    listed(available.iter().cloned(), ", ")
                ),
                None => format!(
                    "a selector or index needs the item to be there: set the whole `{list}` list instead"
                ),
            };
            let finding = Finding::new(
                &setting.origin,
                format!("this path selects nothing in the `{list}` of {workload}"),
            );
            Some(
                finding
                    .label("matches nothing")
                    .help(help)
                    .workload(workload)
                    .offending(OffendingValue::value(setting)),
            )
        }
    }
}

fn scale_target(workload: &Workload) -> Option<Finding> {
    let id = &workload.id;
    let target = workload.field(Field::Autoscaling)?.get("scaleTargetRef")?;
    if may_be_placeholder(&id.name) {
        return None;
    }
    for (key, right) in [
        ("name", &*workload.rendered_name()),
        ("kind", id.kind.name()),
    ] {
        let Some(given) = target.get(key) else {
            continue;
        };
        if is_placeholder(given)
            || given
                .as_str()
                .is_some_and(|given| given == right || given == id.name)
        {
            continue;
        }
        let message = format!(
            "the autoscaler targets {}, so it never scales {id}",
            brief(given)
        );
        let finding = Finding::new(&given.origin, message)
            .label("matches nothing")
            .help(format!(
                "write `{key}: {right}`, or leave `scaleTargetRef` out"
            ));
        return Some(
            finding
                .field(id, Field::Autoscaling)
                .offending(OffendingValue::value(given)),
        );
    }
    None
}
