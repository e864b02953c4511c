use crate::finding::OffendingValue;
use crate::finding::wording::{brief, listed, spelt_out};
use crate::istio::{Field, OverlayMiss, Reason, Unused, Workload};
use crate::kube::template::{is_placeholder, may_be_placeholder};
use crate::rules::{Finding, InstallChange, RuleContext};
use crate::yaml::Node;

const NO_SUCH_OBJECT: &str = "and the component renders no such object";

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let mesh = &iop.new.mesh;
        mesh.effects()
            .unused()
            .filter_map(|unused| missed_overlay(unused, iop))
            .chain(mesh.workloads.iter().filter_map(scale_target))
    })
}

fn missed_overlay(unused: &Unused, iop: &InstallChange) -> Option<Finding> {
    let (Reason::OverlayMisses(miss), setting) = (&unused.reason, &unused.setting) else {
        return None;
    };
    let (kind, name) = (setting.get("kind"), setting.get("name"));
    let all = |names: &[String]| listed(names.iter().cloned(), ", ");
    let no_item = |list: String, help: String| {
        let message = format!("this path selects nothing in {list}");
        let finding = Finding::new(&setting.origin, message).help(help);
        finding.offending_value(setting)
    };
    // The tables are upstream's, for one version.
    let is_doubtful = iop.cluster.version.is_none() || iop.cluster.policy.has_own_charts();
    let by_tables = |finding: Finding| finding.doubtful_if(is_doubtful);
    let finding = match miss {
        OverlayMiss::Object { names } if names.is_empty() => {
            let help = "remove the overlay, or move it to the component that renders this object";
            by_tables(no_object(kind?, kind?, Some(name?), NO_SUCH_OBJECT).help(help))
        }
        OverlayMiss::Object { names } => {
            let help = format!("the chart's objects of this kind are {}", all(names));
            by_tables(no_object(name?, kind?, name, NO_SUCH_OBJECT).help(help))
        }
        OverlayMiss::Workload(rendered) => {
            if name.is_some_and(is_placeholder) || may_be_placeholder(&rendered.name) {
                return None;
            }
            let wrong = name.filter(|name| name.as_str() != Some(&rendered.name));
            let outcome = format!("but the component renders {rendered}");
            let (right_kind, right_name) = (rendered.kind.name(), &rendered.name);
            let help = format!("write `kind: {right_kind}` and `name: {right_name}`");
            let finding = no_object(wrong.or(kind)?, kind?, name, &outcome);
            finding.help(help).workload(rendered)
        }
        OverlayMiss::Companion {
            workload,
            name: right,
        } => {
            if name?.as_str().is_some_and(may_be_placeholder) || may_be_placeholder(&workload.name)
            {
                return None;
            }
            let (at, help) = match right {
                Some(right) => (name?, format!("write `name: {right}`")),
                None => (
                    kind?,
                    "remove the overlay, or turn that object on in `values`".into(),
                ),
            };
            let outcome = format!("and the chart of {workload} renders none");
            let finding = no_object(at, kind?, name, &outcome);
            finding.help(help).workload(workload)
        }
        OverlayMiss::ChartItem { list, available } => {
            let help = format!(
                "a selector never adds an item, but `[-1]` appends one. The chart has {}",
                all(available)
            );
            by_tables(no_item(format!("`{list}`"), help))
        }
        OverlayMiss::Item {
            workload,
            list,
            available,
        } => {
            let help = match available.first() {
                Some(_) => format!(
                    "a selector never adds an item, and `{list}` has {}; `[-1]` appends",
                    all(available)
                ),
                None => format!(
                    "a selector or index needs the item to be there: set the whole `{list}` list instead"
                ),
            };
            no_item(format!("the `{list}` of {workload}"), help).workload(workload)
        }
    };
    Some(finding.label("matches nothing"))
}

/// For an overlay whose `kind` and `name` match no object. `at` is the one of the two that is wrong.
fn no_object(at: &Node, kind: &Node, name: Option<&Node>, outcome: &str) -> Finding {
    let shown = name.map_or_else(|| "with no name".into(), brief);
    let message = format!("this overlay is for {} {shown}, {outcome}", brief(kind));
    Finding::new(&at.origin, message).offending(OffendingValue::OverlayTarget {
        kind: spelt_out(kind),
        name: name.map(spelt_out),
    })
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
        return Some(finding.field(id, Field::Autoscaling).offending_value(given));
    }
    None
}
