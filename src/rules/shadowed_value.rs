use std::cell::LazyCell;

use foldhash::{HashSet, HashSetExt};

use crate::finding::Offending;
use crate::finding::wording::value;
use crate::istio::{Count, Field, Leaf, OverlayProblem, Role, Setting, Workload};
use crate::kube::template::is_truthy;
use crate::rules::{Finding, InstallChange, RuleContext};
use crate::yaml::{KeyPath, Node, Origin, Text};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let overlays = iop
            .new
            .mesh
            .overlay_problems
            .iter()
            .filter_map(from_overlay_problem);
        let zeros = iop.new.mesh.workloads.iter().filter_map(dropped_zero);
        unfed_settings(iop)
            .into_iter()
            .chain(overlays)
            .chain(zeros)
            .chain(
                iop.new
                    .mesh
                    .workloads
                    .iter()
                    .filter_map(dropped_budget_limit),
            )
            .chain(never_read(iop))
    })
}

/// One value within a setting, with its path in the field.
struct SettingPart<'a> {
    path: Vec<Text>,
    node: &'a Node,
}

/// A shared setting is reported only if it feeds none of the workloads that it addresses.
fn unfed_settings(iop: &InstallChange) -> Vec<Finding> {
    let workloads = &iop.new.mesh.workloads;
    let values = workloads.iter().flat_map(|workload| {
        Field::ALL
            .into_iter()
            .filter(|&field| is_modelled(field))
            .filter_map(|field| workload.field(field))
    });
    // The origin of a merged map says nothing of its entries, but a computed list stands for all that it was made from.
    let fed: foldhash::HashSet<&KeyPath> = values
        .flat_map(Node::descendants)
        .filter(|node| !node.is_map())
        .map(|node| &node.origin.key)
        .filter(|key| !key.is_empty())
        .collect();
    let is_fed = |node: &Node| {
        node.has_any(|inner| fed.contains(&inner.origin.key))
            || node.origin.key.ancestors().any(|key| fed.contains(key))
    };

    let (mut harmless, mut findings) = (HashSet::new(), Vec::new());
    // Gateways first, since the `global` defaults are meant for them.
    let (gateways, others): (Vec<&Workload>, Vec<_>) = workloads
        .iter()
        .partition(|workload| role_of(workload).is_some_and(Role::is_gateway));
    for workload in gateways.into_iter().chain(others) {
        for setting in workload.settings(iop.document()).iter().filter(|setting| {
            is_modelled(setting.field) && setting.field.exists_on(workload.id.kind)
        }) {
            let (leaves, default) = (
                LazyCell::new(|| workload.leaves(setting.field)),
                setting.chart_default(&iop.new.mesh),
            );
            for part in parts(setting).into_iter().filter(|part| !is_fed(part.node)) {
                let skipped = usize::from(setting.field.is_per_container());
                let rival = leaves
                    .iter()
                    .find(|(path, _)| path.get(skipped..) == Some(&part.path[..]))
                    .map(|(_, leaf)| leaf);
                let is_default = default.and_then(|default| {
                    part.path
                        .iter()
                        .try_fold(default, |node, key| node.get(key))
                        .or(Some(default))
                });
                let own = Leaf::new(setting.field, part.node);
                if rival == Some(&own)
                    || is_default.is_some_and(|default| Leaf::new(setting.field, default) == own)
                {
                    harmless.insert(part.node.origin.key.clone());
                } else {
                    findings.push(explain(workload, setting, &part, rival));
                }
            }
        }
    }
    findings.retain(|finding| harmless.insert(finding.at.key.clone()));
    findings
}

/// Only what is declared of the other fields is known, so nothing can be said of what reaches them.
fn is_modelled(field: Field) -> bool {
    !matches!(field, Field::Service | Field::PodAnnotations)
}

fn role_of(workload: &Workload) -> Option<Role> {
    workload.component.as_ref().map(|component| component.role)
}

fn parts<'a>(setting: &Setting<'a>) -> Vec<SettingPart<'a>> {
    let start = setting.leaf();
    let (mut pending, mut parts) = (
        vec![SettingPart {
            path: start.iter().map(|&key| key.into()).collect(),
            node: setting.node,
        }],
        Vec::new(),
    );
    while let Some(SettingPart { path, node }) = pending.pop() {
        match setting.field {
            Field::Env if node.is_list() => parts.extend(node.items().iter().filter_map(|item| {
                Some(SettingPart {
                    path: vec![item.str_at("name")?.into()],
                    node: item.get("value")?,
                })
            })),
            _ if node.is_map() => pending.extend(node.entries().map(|(key, node)| SettingPart {
                path: [&path[..], std::slice::from_ref(key)].concat(),
                node,
            })),
            // An empty, false or zero value asks for nothing.
            _ if is_truthy(node) => parts.push(SettingPart { path, node }),
            _ => {}
        }
    }
    parts.sort_by_key(|part| {
        part.node
            .origin
            .span
            .as_ref()
            .map(|span| span.range().start)
    });
    parts
}

fn explain(
    workload: &Workload,
    setting: &Setting,
    part: &SettingPart,
    rival: Option<&Leaf>,
) -> Finding {
    let (field, id, role) = (setting.field, &workload.id, role_of(workload));
    let is_global = setting
        .values_path
        .as_deref()
        .is_some_and(|path| path.starts_with("global."));
    let field = if is_global && field == Field::Affinity && !role.is_some_and(Role::is_gateway) {
        Field::NodeSelector
    } else {
        field
    };
    let finding = |why: &str| {
        Finding::new(
            &part.node.origin,
            format!("{} does not reach {id}: {why}", part.node.origin.key),
        )
        .label("has no effect")
    };
    let in_k8s = match field.k8s_key() {
        Some(key) => format!("set it under the component's `k8s.{key}` instead"),
        None => format!("set `spec.{field}` with an overlay instead"),
    };

    let declared = |node: &Node| {
        node.descendants()
            .find(|inner| !inner.is_map() && inner.origin.is_declared())
            .map(|inner| inner.origin.clone())
    };
    let winner = match rival {
        Some(leaf) => leaf.declared_at().cloned(),
        None if workload.overlay_on(field).is_some() => workload.overlay_on(field).cloned(),
        None if field == Field::Affinity => workload.field(field).and_then(declared),
        None => None,
    };
    let is_known_part = part
        .path
        .first()
        .is_none_or(|key| matches!(&**key, "limits" | "requests" | "claims"));
    let missed_by = workload
        .k8s_missed_by
        .as_ref()
        .filter(|_| setting.values_path.is_none());
    let explained = match (missed_by.cloned().or(winner), rival) {
        (Some(revision), _) if missed_by.is_some() => finding("with this revision, the operator aims `k8s` at another name than the chart gives istiod")
            .related(&revision, "this revision")
            .help("name the revision in `spec.revision` alone, and leave it out if it is `default`"),
        _ if field == Field::Autoscaling && workload.count != Count::Autoscaled => {
            let switch = role.map_or("", Role::values_path);
            finding("autoscaling is off").help(format!(
                "remove it, or turn the autoscaler on:\n    spec.values.{switch}.autoscaleEnabled: true"
            ))
        }
        _ if field == Field::Resources && !is_known_part => {
            finding("it is under neither `limits` nor `requests`").help("move it under one of them")
        }
        (Some(winner), _) => finding(&format!("{} wins", winner.key))
            .related(&winner, "this wins")
            .help("keep only one of the two"),
        (None, Some(leaf)) => finding(&format!(
            "the chart or profile gives it {}",
            value(Some(leaf))
        ))
        .help(in_k8s),
        (None, None) => finding("its chart does not read this").help(in_k8s),
    };
    explained
        .field(id, field)
        .offending(Offending::value(part.node))
}

fn dropped_zero(workload: &Workload) -> Option<Finding> {
    if workload.count != Count::DroppedZero {
        return None;
    }
    let count = workload.field(Field::Replicas)?;
    let finding = Finding::new(
        &count.origin,
        format!(
            "{} is not scaled to 0: the operator reads a count of 0 as no count",
            workload.id
        ),
    );
    Some(
        finding
            .label("has no effect")
            .help("set `spec.replicas` with an overlay, or disable the component")
            .field(&workload.id, Field::Replicas),
    )
}

fn dropped_budget_limit(workload: &Workload) -> Option<Finding> {
    let declared = workload
        .component
        .as_ref()?
        .declared
        .at("k8s.podDisruptionBudget")?;
    let (least, most) = (
        declared.get("minAvailable")?,
        declared.get("maxUnavailable")?,
    );
    if workload.budget.as_ref()?.get("minAvailable").is_some() || !is_truthy(least) {
        return None;
    }
    let message = format!(
        "{} does not reach the budget of {}: the operator drops it beside `maxUnavailable`",
        least.origin.key, workload.id
    );
    let finding = Finding::new(&least.origin, message)
        .label("has no effect")
        .related(&most.origin, "this wins");
    Some(
        finding
            .help("keep only one of the two")
            .workload(&workload.id),
    )
}

fn from_overlay_problem(problem: &OverlayProblem) -> Option<Finding> {
    let report = |at: &Origin, message: &str, by: &Origin| {
        Finding::new(at, message)
            .label("has no effect")
            .related(by, "this wins")
    };
    match problem {
        OverlayProblem::Overwritten { patch, by } => Some(
            report(
                &patch.get("path").unwrap_or(patch).origin,
                "a later patch replaces all that this one sets",
                by,
            )
            .help(
                "a patch replaces the node at its path and merges nothing: give each key a path of its own",
            ),
        ),
        OverlayProblem::Superseded { overlay, by } => Some(
            report(&overlay.origin, "of two overlays for one object, the operator applies only the last", by)
                .help("move these patches into the last overlay"),
        ),
        _ => None,
    }
}

/// Settings that are valid, or look it, and that no version maps to anything.
fn never_read(iop: &InstallChange) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report = |setting: Option<&Node>, why: &str, help: &str| {
        if let Some(node) = setting
            && is_truthy(node)
        {
            let message = format!("{} reaches no workload: {why}", node.origin.key);
            findings.push(
                Finding::new(&node.origin, message)
                    .label("has no effect")
                    .help(help),
            );
        }
    };
    for component in iop
        .new
        .mesh
        .components
        .iter()
        .filter(|component| component.enabled)
    {
        for path in ["k8s.volumes", "k8s.volumeMounts"] {
            report(
                component.declared.at(path),
                "the operator maps it to nothing",
                "add them with an overlay instead",
            );
        }
        if component.role.is_gateway() {
            let image = iop
                .new
                .workloads_named(&component.name)
                .next()
                .and_then(|workload| workload.field(Field::Image)?.children().next());
            for part in ["hub", "tag"] {
                // The charts read a gateway's own tag from 1.26, so with an unknown version it may work.
                let is_known = part == "hub" || iop.site.version.is_some();
                let own = component.declared.get(part);
                if let Some(image) = image.filter(|_| is_known)
                    && own.and_then(Node::text) != image.text_at(part)
                {
                    report(
                        own,
                        &format!("a gateway's chart takes the mesh's {part}"),
                        "set the container's `image` with an overlay instead",
                    );
                }
            }
        }
        let has_usual_name = [Role::Ingress, Role::Egress]
            .iter()
            .any(|role| role.default_name() == component.name);
        // Where the charts are upstream's, `unknown-field` has this one.
        if component.role.is_gateway() && !has_usual_name && iop.site.policy.has_own_charts() {
            let by_name = iop
                .document()
                .at("spec.values.gateways")
                .and_then(|all| all.get(&component.name));
            let help = format!(
                "use the gateway's own `k8s`, or `values.{}`, which serves all gateways of its direction",
                component.role.values_path()
            );
            report(
                by_name,
                "no chart reads values under a gateway's own name",
                &help,
            );
        }
    }
    findings
}
