//! What an IstioOperator gave a mesh, and some releases do not.

use super::lifts::LIFTS;
use super::release::NewRelease;
use super::shape;
use super::translation::Translation;
use crate::istio::charts::ChartRelease;
use crate::istio::component::Role;
use crate::istio::effects::Effect;
use crate::istio::field::Field;
use crate::istio::mesh::Mesh;
use crate::istio::operator::chart_keys;
use crate::istio::workload::Workload;
use crate::kube::WorkloadId;
use crate::kube::equality::covers;
use crate::yaml::Node;

/// How much counts as lost.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    /// What the IstioOperator declares, and the defaults that change traffic.
    Declared,
    Everything,
}

/// One thing that the releases do not give.
pub struct Loss {
    pub kind: LossKind,
    /// The index of the release that should.
    pub release: usize,
    pub workload: Option<WorkloadId>,
    pub field: Option<Field>,
    /// Its dotted path, in a workload or in the values.
    pub path: String,
    pub before: Node,
    pub after: Option<Node>,
    /// The path of the value to write. `None` if it takes a patch.
    pub value: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LossKind {
    /// No release renders the workload.
    Workload,
    /// The same Deployment would get another selector.
    Selector,
    Setting,
}

impl Loss {
    fn new(release: usize, path: String, before: &Node, after: Option<&Node>) -> Self {
        Self {
            kind: LossKind::Setting,
            release,
            workload: None,
            field: None,
            path,
            before: before.clone(),
            after: after.cloned(),
            value: None,
        }
    }
}

/// `manifests` are the plain objects beside the releases. Empty if no release takes over any workload.
pub fn losses(
    old: &Mesh,
    releases: &[&Mesh],
    manifests: &[Node],
    strictness: Strictness,
) -> Vec<Loss> {
    let pairs: Vec<_> = old
        .charts
        .iter()
        .enumerate()
        .map(|(index, chart)| (chart, old.workload_of(index)))
        .collect();
    let successors: Vec<Option<usize>> = pairs
        .iter()
        .map(|(chart, workload)| successor(chart, *workload, old, releases))
        .collect();
    let mut with_workloads = pairs
        .iter()
        .zip(&successors)
        .filter(|((_, workload), _)| workload.is_some());
    let first = with_workloads.find_map(|(_, successor)| *successor);
    let Some(first) = first.or((strictness == Strictness::Everything).then_some(0)) else {
        return Vec::new();
    };
    let (translation, mut losses) = (Translation::of(old, old.version()), Vec::new());
    for (index, ((chart, workload), successor)) in pairs.into_iter().zip(successors).enumerate() {
        let Some(release) = successor else {
            losses.extend(workload.map(|workload| Loss {
                kind: LossKind::Workload,
                workload: Some(workload.id.clone()),
                ..Loss::new(first, workload.id.to_string(), &Node::default(), None)
            }));
            continue;
        };
        let new = releases[release];
        // The values that are not known here may give anything.
        if new.install.is_partial() {
            continue;
        }
        if let Some((was, now)) = workload.zip(new.workloads.first()) {
            let have = with_own_budget(shape::of(now, &new.charts[0]), &now.id, manifests);
            let mut search = Search {
                release,
                was,
                now,
                chart: &new.charts[0],
                have: &have,
                strictness,
                losses: &mut losses,
            };
            search.visit(
                &shape::difference(&have, &shape::of(was, chart)),
                &mut Vec::new(),
            );
        }
        losses.extend(lost_values(old, index, &new.charts[0], release));
        losses.extend(lost_extras(&translation.extras[index], new, release));
    }
    losses
}

/// By namespace and name, else the only one of its role that takes over nothing else.
fn successor(
    chart: &ChartRelease,
    workload: Option<&Workload>,
    old: &Mesh,
    releases: &[&Mesh],
) -> Option<usize> {
    let renders = |release: &Mesh, workload: &Workload| {
        release
            .workloads
            .iter()
            .any(|new| new.id.place() == workload.id.place())
    };
    if let Some(index) = workload.and_then(|workload| {
        releases
            .iter()
            .position(|release| renders(release, workload))
    }) {
        return Some(index);
    }
    let role = chart.role.successor();
    let mut free: Vec<usize> = (0..releases.len()).collect();
    free.retain(|&index| {
        releases[index].charts[0].role == role
            && !old
                .workloads
                .iter()
                .any(|was| renders(releases[index], was))
    });
    if role == Role::Gateway {
        let is_egress = |name: &str| name.contains("egress");
        free.retain(|&index| {
            is_egress(&releases[index].charts[0].name)
                == (chart.role == Role::Egress || is_egress(&chart.name))
        });
    }
    let is_selected_alike = |&index: &usize| {
        releases[index]
            .workloads
            .first()
            .map(|new| new.labels.get("istio"))
            == workload.map(|was| was.labels.get("istio"))
    };
    match free[..] {
        [only] => Some(only),
        _ => free.into_iter().find(is_selected_alike),
    }
}

fn with_own_budget(mut shape: Node, id: &WorkloadId, manifests: &[Node]) -> Node {
    let is_it = |object: &&Node| {
        object.str_at("kind") == Some("PodDisruptionBudget")
            && object.str_at("metadata.name") == Some(&id.name)
    };
    if let Some(spec) = manifests
        .iter()
        .find(is_it)
        .and_then(|budget| budget.get("spec"))
    {
        *shape.slot("budget") = spec.clone();
        shape.slot("budget").remove("selector");
    }
    shape
}

/// Goes through the difference of two shapes.
struct Search<'a> {
    release: usize,
    was: &'a Workload,
    now: &'a Workload,
    chart: &'a ChartRelease,
    have: &'a Node,
    strictness: Strictness,
    losses: &'a mut Vec<Loss>,
}

impl Search<'_> {
    fn visit<'n>(&mut self, wanted: &'n Node, keys: &mut Vec<&'n str>) {
        if wanted.is_map() {
            for (key, child) in wanted.entries() {
                keys.push(key);
                self.visit(child, keys);
                keys.pop();
            }
            return;
        }
        let had = keys.iter().try_fold(self.have, |node, key| node.get(key));
        let is_traffic = matches!(keys[..], ["selector", ..] | ["service", "type" | "ports"]);
        let is_kept = wanted.is_null()
            || (wanted.is_list()
                && had.is_some_and(|had| {
                    wanted
                        .items()
                        .iter()
                        .all(|item| had.items().iter().any(|own| covers(own, item)))
                }));
        if self.strictness == Strictness::Declared
            && (is_kept || !(is_traffic || wanted.has_declared()))
        {
            return;
        }
        // A variable's `value` is no part of its path.
        let path = keys
            .strip_suffix(&["value"])
            .filter(|_| keys[0] == "env")
            .unwrap_or(keys)
            .join(".");
        let lift = |&(part, value): &(&str, &str)| {
            let below = path.strip_prefix(part).filter(|below| {
                self.chart.reads(value) && (below.is_empty() || below.starts_with('.'))
            })?;
            Some(NewRelease::spelt(self.chart.role, value) + below)
        };
        let is_same_deployment =
            keys[0] == "selector" && self.was.id.place() == self.now.id.place();
        self.losses.push(Loss {
            kind: if is_same_deployment {
                LossKind::Selector
            } else {
                LossKind::Setting
            },
            workload: Some(self.now.id.clone()),
            field: Field::named(keys[0]),
            value: LIFTS
                .iter()
                .chain(&[("env", ".env")])
                .find_map(lift)
                .filter(|_| !keys.contains(&"valueFrom")),
            ..Loss::new(self.release, path.clone(), wanted, had)
        });
    }
}

/// The values of one of the operator's charts that no shape shows.
fn lost_values(old: &Mesh, index: usize, new: &ChartRelease, release: usize) -> Vec<Loss> {
    let (was, mut losses) = (&old.charts[index], Vec::new());
    for setting in old.settings() {
        let keys = chart_keys(setting);
        let Some(Effect::Feeds { targets, leaves }) = old.effects().of(setting) else {
            continue;
        };
        let is_its_own = !was.role.is_gateway()
            && (was.role == Role::Pilot || keys.first() == Some(&was.role.key()));
        // A migration by hand may well move to another version.
        let is_version = matches!(keys.last(), None | Some(&("tag" | "revision")));
        let is_in_shape = leaves
            .iter()
            .any(|leaf| leaf.is_direct && leaf.field != Field::Image)
            && keys.first() != Some(&"meshConfig");
        let mut own_k8s = old
            .rendered_components()
            .nth(index)
            .into_iter()
            .flat_map(|(component, _)| component.k8s.entries());
        let is_displaced = own_k8s.any(|(key, _)| keys == ["global", key]);
        if !is_its_own
            || is_displaced
            || is_version
            || is_in_shape
            || !targets.iter().any(|target| target.chart == Some(index))
        {
            continue;
        }
        let keys = keys.strip_prefix(&["ztunnel"]).unwrap_or(&keys);
        let given = new.seen_at(keys);
        if !given.is_some_and(|given| shape::is_same(given, setting))
            && was.default_at(keys) != Some(setting)
            && was.takes(keys)
        {
            losses.push(Loss {
                value: new.takes(keys).then(|| keys.join(".")),
                ..Loss::new(release, keys.join("."), setting, given)
            });
        }
    }
    losses
}

/// No model shows these, so one counts as kept if the release has its text anywhere.
fn lost_extras(extras: &[Node], new: &Mesh, release: usize) -> Vec<Loss> {
    let is_kept = |part: &Node| {
        let has_it = |given: &Node| {
            given.has_any(|node| !node.is_collection() && shape::is_same(node, part))
        };
        !part.origin.is_declared()
            || part.is_collection()
            || new.install.get("spec").is_some_and(has_it)
    };
    let lost = extras
        .iter()
        .filter_map(|extra| extra.descendants().find(|part| !is_kept(part)));
    let loss = |part: &Node| Loss {
        workload: new.workloads.first().map(|workload| workload.id.clone()),
        ..Loss::new(release, part.origin.key.to_string(), part, None)
    };
    lost.map(loss).collect()
}
