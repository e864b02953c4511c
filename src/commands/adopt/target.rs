//! The IstioOperator that would give a workload the cluster's key values. This works on trees, not text.

use std::collections::HashSet;

use super::positions::Positions;
use crate::install::Install;
use crate::istio::{Component, Field, Leaf, LeafPath, Workload, overlay_path_to};
use crate::kube::{WorkloadId, WorkloadKind};
use crate::plan::{
    ClusterContext, FieldPlan, LeafPlan, Live, Model, Plan, PlanInputs, WorkloadPlan,
};
use crate::schema::SchemaPath;
use crate::yaml::{Node, Step, Style, Text, Value};

/// Works out the settings that give a cluster's values.
pub struct Adoption<'a> {
    /// It has a snapshot.
    pub cluster: &'a ClusterContext,
    /// The leaves at which git's value stays, whatever the cluster has.
    pub kept: HashSet<(WorkloadId, Field, LeafPath)>,
}

/// Where a value is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// Where it is declared now, if it is.
    InPlace,
    /// Under the workload's own component, where it reaches no other workload.
    Own,
}

impl Adoption<'_> {
    pub fn plan(&self, document: &Node) -> (Model, Plan) {
        let model = self.cluster.model(&Install::operator(document.clone()));
        let inputs = PlanInputs {
            new: &model,
            parents: &[],
            shipped: None,
            cluster: self.cluster,
            is_fresh: true,
            past_edits: None,
        };
        let plan = Plan::of(&inputs);
        (model, plan)
    }

    /// Gives these workloads the cluster's values. Also returns those of them that no setting can give them to.
    pub fn desire(
        &self,
        document: &Node,
        ids: &HashSet<WorkloadId>,
        placement: Destination,
    ) -> (Node, HashSet<WorkloadId>) {
        let mut document = document.clone();
        // What the plain settings leave undone, such as deleting a chart's default, takes an overlay.
        for by_overlay in [false, true] {
            let (model, plan) = self.plan(&document);
            document = Node::clone(&model.document);
            let positions = Positions::in_document(&document);
            for (workload, planned) in model.mesh.workloads.iter().zip(&plan.workloads) {
                let Some(component) = workload
                    .component
                    .as_ref()
                    .filter(|_| ids.contains(&workload.id))
                else {
                    continue;
                };
                let mut editor = Editor {
                    document: &mut document,
                    positions: &positions,
                    workload,
                    component,
                };
                for (field, leaf, live) in self.differences(planned) {
                    let value = live.map(|live| written(field.field, live, leaf.after.as_ref()));
                    // The operator reads a count of zero as no count, so only an overlay can set one.
                    let is_zero_count =
                        field.field == Field::Replicas && value == Some(Node::new(Value::Int(0)));
                    let is_refused = value.as_ref().is_some_and(|value| {
                        self.is_refused_under_k8s(field.field, &leaf.path, value)
                    });
                    if by_overlay || is_zero_count || is_refused {
                        editor.overlay(field, leaf, value);
                        continue;
                    }
                    let is_own = leaf.at.key.to_string().starts_with("spec.components.");
                    let is_edited = (placement == Destination::InPlace || is_own)
                        && editor.edit_declaration(field.field, leaf, value.as_ref());
                    if !is_edited {
                        editor.declare(field.field, &leaf.path, value);
                    }
                }
            }
        }
        let mut unmet = ids.clone();
        for workload in self
            .plan(&document)
            .1
            .workloads
            .iter()
            .filter(|workload| self.differences(workload).is_empty())
        {
            unmet.remove(&workload.id);
        }
        (document, unmet)
    }

    /// The key leaves of a workload that are to be adopted: the cluster has another value there, or none.
    pub fn differences<'p>(
        &self,
        workload: &'p WorkloadPlan,
    ) -> Vec<(&'p FieldPlan, &'p LeafPlan, Option<&'p Leaf>)> {
        let mut differences = Vec::new();
        for field in workload.fields.iter().filter(|field| field.is_tracked()) {
            for leaf in &field.leaves {
                if let Live::Other(live) = &leaf.live
                    && !leaf.is_secret()
                    && !self
                        .kept
                        .contains(&(workload.id.clone(), field.field, leaf.path.clone()))
                {
                    differences.push((field, leaf, live.as_ref()));
                }
            }
        }
        differences
    }

    /// Up to 1.23, `k8s` has older types than Kubernetes, and a name that they lack stalls the operator.
    fn is_refused_under_k8s(&self, field: Field, path: &[Text], value: &Node) -> bool {
        let place = || {
            let k8s = ["components", "pilot", "k8s", field.k8s_key()?];
            k8s.iter()
                .try_fold(SchemaPath::of_spec(self.cluster.version), |place, key| {
                    place.under(key)
                })
        };
        let Some(place) = place() else { return false };
        let inner = match field {
            Field::Env => place.item().and_then(|item| item.under("valueFrom")),
            _ => path
                .iter()
                .skip(usize::from(field.is_per_container()))
                .try_fold(place, |place, key| place.under(key)),
        };
        !inner.is_some_and(|place| place.knows_keys_of(value))
    }
}

/// The cluster's value as it is to be written. Items that a list has already keep their place and spelling.
fn written(field: Field, live: &Leaf, current: Option<&Leaf>) -> Node {
    let mut value = live.node.detached();
    if field == Field::Resources
        && let Some(text) = value.text()
    {
        value = Node::from(&*text);
        value.origin.style = Style::SingleQuoted;
    }
    let Some(current) = current.filter(|current| current.node.is_list() && value.is_list()) else {
        return value;
    };
    let meaning = |item: &Node| Leaf::new(field, item).canonical().to_owned();
    let [in_git, in_cluster]: [HashSet<String>; 2] =
        [&current.node, &value].map(|list| list.items().iter().map(meaning).collect());
    let mut added = value
        .items()
        .iter()
        .filter(|item| !in_git.contains(&meaning(item)))
        .cloned();
    let items = current.node.items().iter();
    let kept: Vec<Node> = items
        .filter_map(|item| {
            if in_cluster.contains(&meaning(item)) {
                Some(item.clone())
            } else {
                added.next()
            }
        })
        .collect();
    Node::list(kept.into_iter().chain(added))
}

struct Editor<'a> {
    document: &'a mut Node,
    positions: &'a Positions,
    workload: &'a Workload,
    component: &'a Component,
}

impl Editor<'_> {
    /// Changes or removes the value where it stands, if the workload has it from there unchanged.
    fn edit_declaration(&mut self, field: Field, leaf: &LeafPlan, value: Option<&Node>) -> bool {
        let Some(current) = leaf
            .after
            .as_ref()
            .map(|after| &after.node)
            .filter(|node| node.origin.is_declared())
        else {
            return false;
        };
        let key = &current.origin.key;
        let is_copy = |node: &&mut Node| {
            *node == current || (node.text().is_some() && node.text() == current.text())
        };
        let Some(declared) = self.positions.find_mut(self.document, key).filter(is_copy) else {
            return false;
        };
        let is_variable = field == Field::Env
            && matches!(key.steps()[..], [.., Step::Key(list), Step::Named(_), _] if &**list == "env");
        match value {
            // A variable's `value` and `valueFrom` are different keys.
            Some(value)
                if field == Field::Env && value.is_map() != current.is_map() && !is_variable =>
            {
                return false;
            }
            Some(value) if is_variable && value.is_map() != current.is_map() => {
                if let Some(item) = key
                    .ancestors()
                    .nth(1)
                    .and_then(|item| self.positions.find_mut(self.document, item))
                {
                    set_variable(item, value.clone());
                }
            }
            Some(value) => *declared = value.clone(),
            None if is_variable => self
                .positions
                .remove(self.document, key.ancestors().nth(1).unwrap_or(key)),
            None => self.positions.remove(self.document, key),
        }
        true
    }

    /// Sets the value under the component's `k8s`, if that has a place for it.
    fn declare(&mut self, field: Field, path: &[Text], value: Option<Node>) {
        if self.workload.assumed
            || (field.is_per_container() && path.first() != self.workload.main_container())
        {
            return;
        }
        let (Some(key), Some(value)) = (field.k8s_key(), value) else {
            return;
        };
        let slot = self.k8s().slot(key);
        match (field, path) {
            (Field::Env, [_, name]) => set_variable(slot.named_slot(name), value),
            _ => {
                *path
                    .iter()
                    .skip(usize::from(field.is_per_container()))
                    .fold(slot, |node, key| node.slot(key)) = value
            }
        }
    }

    fn overlay(&mut self, field: &FieldPlan, leaf: &LeafPlan, value: Option<Node>) {
        let id = &self.workload.id;
        let path = if value.is_some() {
            &leaf.path[..]
        } else {
            leaf.removal(field.live.as_ref())
        };
        let path = if field.field.is_per_container() && path.is_empty() {
            &leaf.path[..]
        } else {
            path
        };
        let is_variable = field.field == Field::Env;
        let path = if is_variable { &leaf.path } else { path };
        let steps = field.field.address(id.kind, path);
        let mut patch = Node::map([("path", Node::from(overlay_path_to(&steps)))]);
        match (value, leaf.path.last()) {
            (Some(value), Some(name)) if field.field == Field::Env => {
                *patch.slot_at("value.name") = Node::from(&**name);
                set_variable(patch.slot("value"), value);
            }
            (Some(value), _) => *patch.slot("value") = value,
            (None, _) => {}
        }
        // An old operator applies only the last overlay for an object, so the patch joins that one.
        let kind = if self.workload.assumed {
            id.kind
        } else {
            self.component.role.kind()
        };
        let name = self.workload.rendered_name();
        let overlays = self.k8s().slot("overlays");
        let is_ours = |overlay: &Node| {
            overlay.str_at("name") == Some(&name)
                && overlay.str_at("kind").and_then(WorkloadKind::named) == Some(kind)
        };
        if !overlays.items().iter().any(is_ours) {
            overlays.push(Node::map([
                ("kind", Node::from(kind.name())),
                ("name", Node::from(&*name)),
            ]));
        }
        let last = overlays
            .items_mut()
            .and_then(|all| all.iter_mut().rfind(|overlay| is_ours(overlay)));
        if let Some(patches) = last
            .map(|overlay| overlay.slot("patches"))
            .filter(|patches| patches.items().last() != Some(&patch))
        {
            patches.push(patch);
        }
    }

    fn k8s(&mut self) -> &mut Node {
        let entry = self
            .document
            .slot_at("spec.components")
            .slot(self.component.role.key());
        if !self.component.role.is_gateway() {
            return entry.slot("k8s");
        }
        let entry = entry.named_slot(&self.component.name);
        if self.component.declared.is_null() {
            *entry.slot("enabled") = Node::from(true);
        }
        entry.slot("k8s")
    }
}

fn set_variable(item: &mut Node, value: Node) {
    let (key, other) = if value.is_map() {
        ("valueFrom", "value")
    } else {
        ("value", "valueFrom")
    };
    item.remove(other);
    *item.slot(key) = value;
}
