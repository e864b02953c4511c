use crate::checks::wording::{brief, listed};
use crate::checks::{Finding, Scene};
use crate::mesh::{Field, Mishap, Workload};

pub fn check(scene: &Scene) -> Vec<Finding> {
    scene.each(|subject| {
        let mesh = &subject.new.mesh;
        mesh.mishaps.iter().filter_map(from_mishap).chain(mesh.workloads.iter().filter_map(scale_target))
    })
}

fn from_mishap(mishap: &Mishap) -> Option<Finding> {
    match mishap {
        Mishap::NoTarget { overlay, rendered } => {
            let (kind, name) = (overlay.get("kind")?, overlay.get("name"));
            if name.is_some_and(|name| name.is_opaque()) || rendered.name.contains(['$', '{']) {
                return None;
            }
            let wrong = name.filter(|name| name.as_str() != Some(&rendered.name)).unwrap_or(kind);
            let aim = format!("{} {}", brief(kind), name.map_or_else(|| "with no name".into(), brief));
            let finding = Finding::new(
                &wrong.origin,
                format!("this overlay is for {aim}, but the component renders {rendered}"),
            );
            let help = format!("write `kind: {}` and `name: {}`", rendered.kind.name(), rendered.name);
            Some(finding.label("matches nothing").help(help).workload(rendered).offending(aim))
        }
        Mishap::NoItem { path, workload, list, available } => {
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
                &path.origin,
                format!("this path selects nothing in the `{list}` of {workload}"),
            );
            Some(finding.label("matches nothing").help(help).workload(workload).offending(brief(path)))
        }
        Mishap::Overwritten { .. } | Mishap::Superseded { .. } => None,
    }
}

fn scale_target(workload: &Workload) -> Option<Finding> {
    let (id, target) = (&workload.id, workload.field(Field::Autoscaling)?.get("scaleTargetRef")?);
    let (key, wrong) =
        [("name", id.name.as_str()), ("kind", id.kind.name())].into_iter().find_map(|(key, right)| {
            Some((
                (key, right),
                target.get(key).filter(|given| !given.is_opaque() && given.as_str() != Some(right))?,
            ))
        })?;
    let finding = Finding::new(
        &wrong.origin,
        format!("the autoscaler aims at {}, so it never scales {id}", brief(wrong)),
    );
    let help = format!("write `{}: {}`, or leave `scaleTargetRef` out", key.0, key.1);
    Some(finding.label("matches nothing").help(help).field(id, Field::Autoscaling).offending(brief(wrong)))
        .filter(|_| !id.name.contains(['$', '{']))
}
