//! Cuts an export down to what is compared, so that it is safe to commit.
//!
//! Everything is copied by name, so a field that nobody thought of is left out.

use std::collections::{HashMap, HashSet};
use std::time::SystemTime;

use super::managers::trim_record;
use super::mask::mask;
use super::snapshot::{FORMAT, is_owned_pod};
use crate::install::{Install, for_each_but_names, is_operator};
use crate::istio::{
    Field, LeafPath, Mesh, MeshVersion, VALUE_DROPPED, Workload, is_main_container,
};
use crate::kube::WorkloadId;
use crate::kube::object::{SNAPSHOT_FORMAT_KEY, SNAPSHOT_TIME_KEY};
use crate::policy::Policy;
use crate::yaml::{Node, Text, to_block};

/// Stands for a value that was left out. It reads as a placeholder, so it is unknown and never drift.
const DROPPED: &str = "${dropped}";
/// What is kept of an autoscaler's or a Service's `spec` even if the IstioOperator does not declare it.
const ALWAYS_KEPT: [&str; 6] = [
    "scaleTargetRef",
    "minReplicas",
    "maxReplicas",
    "metrics",
    "type",
    "ports",
];

/// What the repository shows of its installs.
#[derive(Default)]
pub struct InGit {
    pub operators: Vec<Install>,
    pub releases: Vec<Install>,
    /// Whether it has one that cannot be rendered, whose placeholders are unknown.
    pub has_unchecked: bool,
}

/// The leaves of one workload that matter to what is kept of it.
#[derive(Default)]
struct Leaves {
    declared: HashSet<(Field, LeafPath)>,
    /// Git keeps their values out, so the cluster's are secret.
    secret: HashSet<(Field, LeafPath)>,
}

struct Trimmer {
    /// By workload name, from the export's IstioOperators and git's.
    leaves: HashMap<String, Leaves>,
    /// The namespace and name of each workload that the export's IstioOperators give.
    given: HashSet<(String, String)>,
    revisions: HashSet<String>,
    has_operator: bool,
}

/// One stamped `List`, as text.
pub fn trim(objects: Vec<Node>, git: &InGit, taken: SystemTime) -> String {
    let operators: Vec<Node> = objects
        .iter()
        .filter(|object| is_operator(object))
        .map(|operator| trim_operator(operator, git))
        .collect();
    let trimmer = Trimmer::new(&operators, git);
    let kept: HashSet<(String, String)> = objects
        .iter()
        .filter_map(|object| trimmer.keeps(object))
        .collect();

    let time = humantime::format_rfc3339_seconds(taken).to_string();
    let stamp = Node::map([
        (SNAPSHOT_FORMAT_KEY, Node::from(FORMAT)),
        (SNAPSHOT_TIME_KEY, time.into()),
    ]);
    let mut text = to_block(&Node::map([
        ("apiVersion", Node::from("v1")),
        ("kind", "List".into()),
        ("metadata", Node::map([("annotations", stamp)])),
    ])) + "items:\n";
    // Each object becomes text and is freed in turn, so that a large export is never in memory twice.
    let others = objects
        .into_iter()
        .filter_map(|object| trimmer.trim(&object, &kept));
    for item in others.chain(operators) {
        // Without origins the output does not depend on how the export was quoted.
        for line in to_block(&Node::list([item.detached()])).lines() {
            text.extend(["  ", line, "\n"]);
        }
    }
    text
}

fn trim_operator(operator: &Node, git: &InGit) -> Node {
    let mut kept = identity(operator);
    for (key, value) in operator
        .entries_at("metadata.annotations")
        .filter(|(key, _)| Policy::reads_annotation(key))
    {
        *kept.slot_at("metadata.annotations").slot(key) = value.clone();
    }
    let Some(mut spec) = operator.get("spec").cloned() else {
        return kept;
    };
    for ours in git.operators.iter().filter_map(|ours| ours.get("spec")) {
        mask(&mut spec, ours, drop_value);
    }
    if git.has_unchecked {
        let texts = git
            .operators
            .iter()
            .flat_map(|ours| ours.descendants())
            .filter_map(Node::as_str);
        drop_strings(&mut spec, &texts.collect());
    }
    *kept.slot("spec") = spec;
    kept
}

/// A version says which workloads there are and what they have by default, and is no secret.
fn drop_value(value: &Node) -> Node {
    let is_version = |text: &str| {
        text.parse::<MeshVersion>().is_ok() || MeshVersion::of_revision(text).is_some()
    };
    if value
        .as_str()
        .is_some_and(|text| text.len() <= 32 && text.starts_with("1") && is_version(text))
    {
        return value.clone();
    }
    Node::from(DROPPED).with_origin(value.origin.derived())
}

/// Drops each string that is not `known`, unless it names something.
fn drop_strings(node: &mut Node, known: &HashSet<&str>) {
    if node.as_str().is_some_and(|text| !known.contains(text)) {
        *node = drop_value(node);
    }
    for_each_but_names(node, |child| drop_strings(child, known));
}

impl Trimmer {
    fn new(operators: &[Node], git: &InGit) -> Self {
        let revisions = operators.iter().filter_map(Mesh::revision);
        let mut trimmer = Self {
            leaves: HashMap::new(),
            given: HashSet::new(),
            revisions: revisions.map(String::from).collect(),
            has_operator: !operators.is_empty(),
        };
        for operator in operators {
            trimmer.add(&Install::operator(operator.clone()), true);
        }
        for operator in &git.operators {
            trimmer.add(operator, false);
        }
        // An export has no object for a release, so git says what is declared.
        for release in &git.releases {
            trimmer.add(release, true);
        }
        trimmer
    }

    fn add(&mut self, operator: &Install, is_exported: bool) {
        let version = Mesh::stated_version(operator).map(|(version, _)| version);
        for workload in Mesh::of(operator, version).workloads {
            let leaves = self.leaves.entry(workload.id.name.clone()).or_default();
            for field in Field::ALL {
                for (path, leaf) in workload.written_leaves(field) {
                    if leaf.is_kept_out_of_git() {
                        leaves.secret.insert((field, path.clone()));
                    }
                    if is_exported && leaf.declared_at().is_some() {
                        leaves.declared.insert((field, path));
                    }
                }
            }
            if is_exported {
                self.given.insert((workload.id.namespace, workload.id.name));
            }
        }
    }

    /// The namespace and name of a workload that is to be kept.
    fn keeps(&self, object: &Node) -> Option<(String, String)> {
        let WorkloadId {
            kind,
            namespace,
            name,
        } = WorkloadId::of(object).filter(|_| !is_owned_pod(object))?;
        let is_kept = if self.has_operator {
            let name = self.rendered_name(&namespace, &name);
            self.given.contains(&(namespace.clone(), name.into()))
        } else {
            let mut containers = object.items_at(Field::Image.location(kind)).iter();
            containers.any(|one| one.str_at("name").is_some_and(is_main_container))
        };
        is_kept.then_some((namespace, name))
    }

    /// Without the revision, and the namespace after that, which a vendor may have added.
    fn rendered_name<'a>(&self, namespace: &str, name: &'a str) -> &'a str {
        let is_revision =
            |text: &str| self.revisions.contains(text) || MeshVersion::of_revision(text).is_some();
        if !self.leaves.contains_key(name) {
            for (at, _) in name.match_indices('-') {
                let (rendered, suffix) = (&name[..at], &name[at + 1..]);
                let revision = suffix
                    .strip_suffix(namespace)
                    .and_then(|rest| rest.strip_suffix('-'));
                if self.leaves.contains_key(rendered) && is_revision(revision.unwrap_or(suffix)) {
                    return rendered;
                }
            }
        }
        name
    }

    /// `None` unless the object is one of the `kept` workloads, or its autoscaler or Service.
    fn trim(&self, object: &Node, kept: &HashSet<(String, String)>) -> Option<Node> {
        let (companion, name_at) = match object.str_at("kind")? {
            "HorizontalPodAutoscaler" => (Some(Field::Autoscaling), "spec.scaleTargetRef.name"),
            "Service" => (Some(Field::Service), "metadata.name"),
            _ => (None, "metadata.name"),
        };
        let namespace = object.text_at("metadata.namespace").unwrap_or_default();
        let name = object.text_at(name_at)?;
        kept.get(&(namespace.to_string(), name.to_string()))?;
        let none = Leaves::default();
        let leaves = self
            .leaves
            .get(self.rendered_name(&namespace, &name))
            .unwrap_or(&none);

        let mut trimmed = identity(object);
        match companion {
            Some(field) => *trimmed.slot("spec") = self.companion_spec(object, field, leaves),
            None => {
                self.keeps(object)?;
                self.copy_workload(&Workload::read(object, None, None)?, leaves, &mut trimmed);
            }
        }
        copy_managers(object, &mut trimmed);
        Some(trimmed)
    }

    fn companion_spec(&self, object: &Node, field: Field, leaves: &Leaves) -> Node {
        let has_key = |paths: &HashSet<(Field, LeafPath)>, key: &Text| {
            paths
                .iter()
                .any(|(own, path)| *own == field && path.first().is_none_or(|first| first == key))
        };
        let mut spec = Node::empty_map();
        for (key, value) in object.entries_at("spec") {
            let is_compared = ALWAYS_KEPT.contains(&&**key) || has_key(&leaves.declared, key);
            if is_compared && (&**key == "scaleTargetRef" || !has_key(&leaves.secret, key)) {
                *spec.slot(key) = value.clone();
            } else if is_compared || !self.has_operator {
                *spec.slot(key) = DROPPED.into();
            }
        }
        spec
    }

    fn copy_workload(&self, workload: &Workload, leaves: &Leaves, trimmed: &mut Node) {
        let kind = workload.id.kind;
        for field in Field::ALL {
            if field == Field::Resources {
                let containers = workload.manifest.items_at(field.location(kind)).iter();
                *trimmed.slot_at(field.location(kind)) =
                    Node::list(containers.map(|one| trim_container(one, leaves)));
            }
            for (path, leaf) in workload.written_leaves(field) {
                let is_compared = field.is_compared_whole()
                    || (field == Field::PodAnnotations && leaves.is_declared(field, &path));
                if is_compared {
                    let value = if leaves.is_secret(field, &path) {
                        DROPPED.into()
                    } else {
                        leaf.node
                    };
                    *field.slot_in(trimmed, kind, &path) = value;
                }
            }
        }
        // With no IstioOperator to say which are declared, an annotation that is missing must not count as removed.
        if !self.has_operator && workload.field(Field::PodAnnotations).is_some() {
            *trimmed.slot_at(Field::PodAnnotations.location(kind)) = DROPPED.into();
        }
    }
}

impl Leaves {
    fn is_declared(&self, field: Field, path: &[Text]) -> bool {
        self.declared.contains(&(field, path.to_vec()))
    }

    fn is_secret(&self, field: Field, path: &[Text]) -> bool {
        (0..=path.len()).any(|depth| self.secret.contains(&(field, path[..depth].to_vec())))
    }
}

/// Its name, its image and its variables.
fn trim_container(container: &Node, leaves: &Leaves) -> Node {
    let name = container.text_at("name").unwrap_or_default();
    let path = |key: &str| [Text::from(&*name), key.into()];
    let mut kept = Node::map([("name", Node::from(&*name))]);
    if let Some(image) = container.str_at("image") {
        let (_, last) = image.rsplit_once('/').unwrap_or(("", image));
        let tag = Node::from(last.split_once(':').map_or("", |(_, tag)| tag));
        *kept.slot("image") =
            if leaves.is_secret(Field::Image, &path("tag")) && drop_value(&tag) != tag {
                format!("{DROPPED}/{DROPPED}:{DROPPED}").into()
            } else if leaves.is_secret(Field::Image, &path("hub")) {
                format!("{DROPPED}/{last}").into()
            } else {
                image.into()
            };
    }
    for item in container.items_at("env") {
        let variable = item.text_at("name").unwrap_or_default();
        let mut entry = Node::map([("name", Node::from(&*variable))]);
        let is_secret =
            leaves.is_secret(Field::Env, &path(&variable)) && item.get("value").is_some();
        if leaves.is_declared(Field::Env, &path(&variable)) && !is_secret {
            copy(item, &mut entry, &["value", "valueFrom", VALUE_DROPPED]);
        } else {
            *entry.slot(VALUE_DROPPED) = Node::from(true);
        }
        kept.slot("env").push(entry);
    }
    kept
}

/// `managedFields` holds names of fields, never their values.
fn copy_managers(object: &Node, trimmed: &mut Node) {
    for record in object.items_at("metadata.managedFields") {
        let fields = record.at("fieldsV1.f:spec").zip(trimmed.get("spec"));
        if let Some(fields) = fields.and_then(|(fields, spec)| trim_record(fields, spec)) {
            let mut kept = Node::empty_map();
            copy(record, &mut kept, &["manager", "time"]);
            *kept.slot_at("fieldsV1.f:spec") = fields;
            trimmed.slot_at("metadata.managedFields").push(kept);
        }
    }
}

fn identity(object: &Node) -> Node {
    let mut kept = Node::empty_map();
    copy(
        object,
        &mut kept,
        &["apiVersion", "kind", "metadata.name", "metadata.namespace"],
    );
    kept
}

fn copy(from: &Node, to: &mut Node, paths: &[&str]) {
    for path in paths {
        if let Some(value) = from.at(path) {
            *to.slot_at(path) = value.clone();
        }
    }
}
