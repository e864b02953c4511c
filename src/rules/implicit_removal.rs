use std::collections::{HashMap, HashSet};

use super::context::{InstallChange, RuleContext};
use crate::finding::wording::{listed, spelt_out};
use crate::finding::{Finding, OffendingValue};
use crate::istio::{Component, Field, Workload};
use crate::yaml::{Node, Origin};

/// A new value of one of these says outright that the workloads change.
const WHOLESALE: [&str; 4] = [
    "spec.profile",
    "spec.revision",
    "spec.values.profile",
    "spec.values.revision",
];

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        let mut findings = Vec::new();
        let Some(old) = iop.parents.first().filter(|_| iop.plan.has_operator()) else {
            return findings;
        };
        if WHOLESALE
            .iter()
            .any(|path| old.document.at(path) != iop.document().at(path))
        {
            return findings;
        }
        let workloads = old.mesh.workloads.iter();
        for was in workloads.filter(|workload| !workload.assumed) {
            let Some(component) = &was.component else {
                findings.extend(ports_of_release(iop, was));
                continue;
            };
            let removal = Removals {
                iop,
                was,
                component,
            };
            match iop.new.workload(&was.id) {
                Some(now) => {
                    findings.extend(removal.ports(now).into_iter().chain(removal.variables(now)))
                }
                None => findings.extend(removal.gateway()),
            }
        }
        findings
    })
}

fn ports_of_release(release: &InstallChange, was: &Workload) -> Option<Finding> {
    let list = release.new.workload(&was.id)?.ports()?;
    let lists = release
        .document()
        .at("spec.values.service")?
        .replaced_lists("ports");
    let lost = lost_items(
        was.ports()?,
        list,
        &Vec::from_iter(lists.flat_map(Node::items)),
        "port",
    );
    report(was, list, &lost, Field::Service, "port")
}

/// What the change takes from one workload of the old side.
struct Removals<'a> {
    iop: &'a InstallChange,
    was: &'a Workload,
    component: &'a Component,
}

impl Removals<'_> {
    fn gateway(&self) -> Option<Finding> {
        let (component, id) = (self.component, &self.was.id);
        let (role, name, declared) = (&component.role, &component.name, &component.declared);
        let components = self.iop.document().at("spec.components")?;
        let list = components
            .get(role.key())
            .filter(|list| !list.items().is_empty())?;
        let mut items = list.items().iter();
        let entry = items.find(|entry| entry.str_at("name") == Some(name));
        let is_it = |other: &Component| other.role == *role && other.name == *name && other.enabled;
        // One that is still on has gone to another namespace.
        let key = if self.iop.new.mesh.components.iter().any(is_it) {
            "namespace"
        } else {
            "enabled"
        };
        let is_said_outright = entry.is_some_and(|entry| entry.get(key).is_some())
            || (key == "namespace" && declared.get(key).is_none());
        // While merging, the other parent may have removed it.
        let mut parents = self.iop.parents.iter();
        if is_said_outright || parents.any(|parent| parent.workload(id).is_none()) {
            return None;
        }
        let supplier = declared.get(key).unwrap_or(declared);
        if !is_displaced(
            &supplier.origin,
            self.displaced_entries()
                .map(|entry| entry.get(key).unwrap_or(entry)),
        ) {
            return None;
        }
        let what = if entry.is_some() {
            format!("its `{key}`")
        } else {
            "its entry".into()
        };
        let namespace = declared
            .get("namespace")
            .map(|namespace| format!(", namespace: {namespace}"))
            .unwrap_or_default();
        let finding = Finding::new(&list.origin, format!("{id} in {} will be deleted: this list replaces the one that has {what}", id.namespace))
            .label("lists are replaced, not merged")
            .help(format!("to keep it, repeat its whole entry here, starting with:\n    - {{name: {name}{namespace}, enabled: true}}"))
            .help("to delete it, give its entry `enabled: false`");
        Some(finding.workload(id))
    }

    fn ports(&self, now: &Workload) -> Option<Finding> {
        let list = now.ports()?;
        let values = self
            .iop
            .document()
            .at("spec.values")
            .and_then(|values| values.at(self.component.role.values_path()));
        let mut displaced = self.displaced_items(now, "k8s.service", "ports");
        // A gateway's own ports also take the place of those in the values.
        for lists in values.iter().map(|values| {
            values
                .replaced_lists("ports")
                .chain(values.get("ports").filter(|&own| own != list))
        }) {
            displaced.extend(lists.flat_map(Node::items));
        }
        let lost = lost_items(self.was.ports()?, list, &displaced, "port");
        report(self.was, list, &lost, Field::Service, "port")
    }

    fn variables(&self, now: &Workload) -> Option<Finding> {
        let old = self.component.k8s.get("env")?;
        let list = now.component.as_ref()?.k8s.get("env");
        let displaced = self.displaced_items(now, "k8s", "env");
        let (container, nothing) = (now.main_container()?, Node::default());
        let [before, after] = [self.was, now].map(|workload| workload.leaves(Field::Env));
        let mut lost = lost_items(old, list.unwrap_or(&nothing), &displaced, "name");
        // The chart, or a value, may give the variable just the same.
        lost.retain(|item| {
            let path = vec![
                container.clone(),
                item.str_at("name").unwrap_or_default().into(),
            ];
            before.get(&path) != after.get(&path)
                && after
                    .get(&path)
                    .is_none_or(|leaf| leaf.declared_at().is_none())
        });
        let at = list
            .filter(|list| list.origin.is_declared())
            .or(list.and_then(|list| list.items().first()));
        report(
            self.was,
            at.unwrap_or(&now.component.as_ref()?.declared),
            &lost,
            Field::Env,
            "name",
        )
    }

    /// The gateway's entries in the lists that a later one has replaced.
    fn displaced_entries(&self) -> impl Iterator<Item = &Node> {
        let components = self.iop.document().at("spec.components");
        let lists = components
            .into_iter()
            .flat_map(|components| components.replaced_lists(self.component.role.key()));
        lists
            .flat_map(Node::items)
            .filter(|entry| entry.str_at("name") == Some(&self.component.name))
    }

    /// The items that the component's list at `parent.key` has lost, on its own or with the whole entry.
    fn displaced_items<'a>(
        &'a self,
        now: &'a Workload,
        parent: &str,
        key: &'static str,
    ) -> Vec<&'a Node> {
        let own = now
            .component
            .iter()
            .filter_map(|component| component.declared.at(parent));
        let mut lists: Vec<&Node> = own.flat_map(|map| map.replaced_lists(key)).collect();
        lists.extend(
            self.displaced_entries()
                .filter_map(|entry| entry.at(parent)?.get(key)),
        );
        lists.into_iter().flat_map(Node::items).collect()
    }
}

fn report(was: &Workload, list: &Node, lost: &[&Node], field: Field, key: &str) -> Option<Finding> {
    if lost.is_empty() || !list.origin.is_declared() {
        return None;
    }
    let names = listed(
        lost.iter()
            .filter_map(|item| Some(item.text_at(key)?.into_owned())),
        ", ",
    );
    let what = if field == Field::Service {
        format!("the Service of {} loses port {names}", was.id)
    } else {
        format!("{} loses {names}", was.id)
    };
    let lost: Vec<Node> = lost.iter().map(|item| in_short(item)).collect();
    let lines: String = lost
        .iter()
        .map(|item| format!("\n    - {}", spelt_out(item)))
        .collect();
    let finding = Finding::new(
        &list.origin,
        format!("{what}, which the change does not mention"),
    )
    .label("lists are replaced, not merged")
    .help(format!("to keep it, list it here too:{lines}"))
    .help("if it is meant to go, say so with `# iop-lint: accept <reason>`");
    let lost = OffendingValue::tree(&Node::list(lost));
    let finding = finding.field(&was.id, field);
    Some(finding.offending(lost).doubtful())
}

/// A chart's own port, without the protocol that is the default anyway. Fingerprints hash this form.
fn in_short(item: &Node) -> Node {
    if item.origin.is_declared() || item.get("port").is_none() {
        return item.clone();
    }
    Node::map(
        ["name", "port", "targetPort"]
            .into_iter()
            .filter_map(|key| Some((key, item.get(key)?.clone()))),
    )
}

/// The items of `old`, told apart by `key`, that `new` lacks although nobody deleted them.
fn lost_items<'a>(old: &'a Node, new: &Node, displaced: &[&Node], key: &str) -> Vec<&'a Node> {
    let kept: HashSet<_> = new.items().iter().map(|item| item.text_at(key)).collect();
    let mut by_key: HashMap<_, Vec<&Node>> = HashMap::new();
    for &item in displaced {
        by_key.entry(item.text_at(key)).or_default().push(item);
    }
    let is_lost = |item: &&Node| {
        let same = by_key
            .get(&item.text_at(key))
            .into_iter()
            .flatten()
            .copied();
        !kept.contains(&item.text_at(key)) && is_displaced(&item.origin, same)
    };
    old.items().iter().filter(is_lost).collect()
}

/// Whether what supplied something on the old side still says so, and is only covered up. A default always does.
fn is_displaced<'a>(supplier: &Origin, mut displaced: impl Iterator<Item = &'a Node>) -> bool {
    !supplier.is_declared() || displaced.any(|node| node.origin.path() == supplier.path())
}
