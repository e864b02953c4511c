//! A `kubectl get` export, raw or trimmed: what the cluster ran when it was made.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime};

use super::managers::manager;
use crate::error::{Error, Result};
use crate::install::{Install, OPERATOR_KIND, is_operator};
use crate::istio::{Field, MAX_VALUES, Workload, first_past_limit};
use crate::kube::WorkloadId;
use crate::kube::object::{self, SNAPSHOT_FORMAT_KEY, SNAPSHOT_TIME_KEY};
use crate::policy::PolicyChoice;
use crate::yaml::{Dialect, Node, Source, Text, parse};

/// Raise it only with a migration: every stored snapshot must open in every later release.
pub const FORMAT: &str = "1";

/// An export may hold any number of workloads whose key fields have no more values than this.
const USUAL_WORKLOAD_VALUES: usize = 100;

/// The command that makes a snapshot of the mesh in these namespaces.
/// kubectl fails on a kind that the cluster lacks.
pub fn export_command(namespaces: &[impl AsRef<str>], has_operator: bool) -> String {
    let is_plain = |name: &str| {
        name.chars()
            .all(|character| character.is_ascii_alphanumeric() || character == '-')
    };
    let scope = match namespaces {
        [only] if is_plain(only.as_ref()) => format!("-n {}", only.as_ref()),
        _ => "-A".into(),
    };
    let operators = if has_operator { ",iop" } else { "" };
    format!("kubectl get deploy,ds,sts,hpa,svc{operators} {scope} -o yaml --show-managed-fields")
}

/// A snapshot that cannot be used, with the way to make one that can.
pub fn unusable(name: &str, cause: impl std::fmt::Display) -> Error {
    let help = format!(
        "make a snapshot with:\n    {}",
        export_command(&["istio-system"], true)
    );
    Error::about(name, cause).help(help)
}

/// Where snapshots come from. An analysis asks only for those that it needs.
pub trait Snapshots: Send + Sync {
    /// The snapshot that these files make together.
    fn get(&self, files: &[PathBuf]) -> Result<Arc<Snapshot>>;
}

/// The workloads and IstioOperators of one cluster at one time.
#[derive(Default)]
pub struct Snapshot {
    /// The files, as they are shown to the user.
    pub names: Vec<String>,
    /// When its oldest file was made, and which that is. A raw export that is not committed counts as just made.
    pub stamp: Option<(SystemTime, String)>,
    pub operators: Vec<Install>,
    /// What its IstioOperators and Istio's own workloads show of the vendor.
    pub policy: PolicyChoice,
    /// By namespace and name.
    workloads: BTreeMap<Place, Vec<Exported>>,
    /// By the namespace and name of their workload.
    autoscalers: HashMap<Place, Node>,
    services: HashMap<Place, Node>,
}

type Place = (String, String);

/// A workload of the export. Most are of no interest, so each is read only when it is asked for.
struct Exported {
    id: WorkloadId,
    object: Node,
    read: OnceLock<Option<Box<LiveWorkload>>>,
}

/// A workload of a snapshot, with its autoscaler and Service.
pub struct LiveWorkload {
    pub workload: Workload,
    autoscaler: Option<Node>,
    service: Option<Node>,
}

impl LiveWorkload {
    pub fn manager(&self, field: Field, leaf: &[Text]) -> Option<String> {
        let object = match field {
            Field::Autoscaling => self.autoscaler.as_ref()?,
            Field::Service => self.service.as_ref()?,
            _ => &self.workload.manifest,
        };
        manager(object, &field.address(self.workload.id.kind, leaf))
    }

    /// Whether the export can speak for this leaf: it may leave out a kind, or use an older API version.
    pub fn shows(&self, field: Field, leaf: &[Text]) -> bool {
        match field {
            Field::Autoscaling => self.autoscaler.as_ref().is_some_and(|autoscaler| {
                autoscaler.str_at("apiVersion") != Some("autoscaling/v1")
                    || leaf.first().is_some_and(|key| key.ends_with("Replicas"))
            }),
            Field::Service => self.service.is_some(),
            _ => true,
        }
    }
}

/// The objects of one export, and its stamp.
pub fn read_export(source: &Arc<Source>) -> Result<(Vec<Node>, Option<SystemTime>)> {
    let refuse = |cause: String| unusable(source.path(), cause);
    let documents = parse(source, Dialect::Kubectl).map_err(|error| {
        refuse(format!(
            "cannot read the snapshot at line {}: {error}",
            error.span.start().line
        ))
    })?;
    let mut stamps = Vec::new();
    for annotations in documents
        .iter()
        .filter_map(|document| document.at("metadata.annotations"))
    {
        let Some(format) = annotations.get(SNAPSHOT_FORMAT_KEY).and_then(Node::text) else {
            continue;
        };
        if format != FORMAT {
            return Err(refuse(format!(
                "the snapshot has format {format}, which needs a newer iop-lint"
            )));
        }
        let time = annotations
            .get(SNAPSHOT_TIME_KEY)
            .and_then(Node::as_str)
            .unwrap_or_default();
        stamps.push(
            humantime::parse_rfc3339(time)
                .map_err(|error| refuse(format!("the snapshot's time is not valid: {error}")))?,
        );
    }
    let objects: Vec<Node> = documents
        .into_iter()
        .flat_map(object::unpack)
        .filter(is_of_expected_group)
        .collect();
    if !objects
        .iter()
        .any(|object| WorkloadId::of(object).is_some() || is_operator(object))
    {
        return Err(refuse(
            "the snapshot holds no workload and no IstioOperator".into(),
        ));
    }
    let operators: Vec<&Node> = objects.iter().filter(|one| is_operator(one)).collect();
    if let Some((_, limit)) = first_past_limit(&operators) {
        return Err(refuse(format!(
            "its IstioOperators go past the limit of {limit}"
        )));
    }
    let oversized = objects.iter().filter_map(|object| {
        Some(compared_size(object)?).filter(|&size| size > USUAL_WORKLOAD_VALUES)
    });
    if oversized.sum::<usize>() > MAX_VALUES {
        return Err(refuse(format!(
            "the key fields of its largest workloads go past the limit of {MAX_VALUES} values"
        )));
    }
    Ok((objects, stamps.into_iter().min()))
}

/// How many values a plan would have to hold for this workload, whatever git declares.
fn compared_size(object: &Node) -> Option<usize> {
    let workload = Workload::read(object, None, None)?;
    let fields = Field::ALL
        .into_iter()
        .filter(|field| field.is_compared_whole());
    Some(
        fields
            .filter_map(|field| workload.field(field))
            .map(Node::size)
            .sum(),
    )
}

/// Other APIs have kinds of the same names, such as Knative's Service, and those can hold anything.
fn is_of_expected_group(object: &Node) -> bool {
    let expected = match object.str_at("kind") {
        _ if object.get("apiVersion").is_none() => return true,
        Some("Deployment" | "DaemonSet" | "StatefulSet") => "apps",
        Some("HorizontalPodAutoscaler") => "autoscaling",
        Some(OPERATOR_KIND) => "install.istio.io",
        _ => "",
    };
    object::api_group(object) == expected
}

/// A Pod that a controller made is replaced, never edited.
pub(super) fn is_owned_pod(object: &Node) -> bool {
    object.str_at("kind") == Some("Pod") && !object.items_at("metadata.ownerReferences").is_empty()
}

impl Snapshot {
    /// The files together describe one cluster. Of two copies of an object, the later counts.
    /// `time_of` dates a file that has no stamp, by its name.
    pub fn read(
        sources: &[Arc<Source>],
        time_of: impl Fn(&str) -> Option<SystemTime>,
    ) -> Result<Self> {
        let mut snapshot = Self::default();
        let mut objects = Vec::new();
        for source in sources {
            let (more, stamp) = read_export(source)?;
            objects.extend(more);
            if let Some(time) = stamp.or_else(|| time_of(source.path()))
                && snapshot
                    .stamp
                    .as_ref()
                    .is_none_or(|(oldest, _)| time < *oldest)
            {
                snapshot.stamp = Some((time, source.path().into()));
            }
            snapshot.names.push(source.path().into());
        }
        for object in objects
            .into_iter()
            .rev()
            .filter(|object| !is_owned_pod(object))
        {
            snapshot.add(object);
        }
        snapshot.policy = snapshot.infer_policy();
        Ok(snapshot)
    }

    /// Of two copies of an object, the one that is added first counts.
    fn add(&mut self, object: Node) {
        let (companions, name_at) = match object.str_at("kind") {
            Some(OPERATOR_KIND) => return self.operators.push(Install::operator(object)),
            Some("HorizontalPodAutoscaler") => (&mut self.autoscalers, "spec.scaleTargetRef.name"),
            Some("Service") => (&mut self.services, "metadata.name"),
            _ => {
                if let Some(id) = WorkloadId::of(&object) {
                    let place = (id.namespace.clone(), id.name.clone());
                    let (copies, read) =
                        (self.workloads.entry(place).or_default(), OnceLock::new());
                    copies.reserve_exact(1);
                    copies.push(Exported { id, object, read });
                }
                return;
            }
        };
        if let Some((namespace, name)) = object
            .str_at("metadata.namespace")
            .zip(object.str_at(name_at))
        {
            companions
                .entry((namespace.into(), name.into()))
                .or_insert(object.clone());
        }
    }

    fn infer_policy(&self) -> PolicyChoice {
        let mut objects: Vec<&Node> = self.operators.iter().map(|operator| &**operator).collect();
        let mut versions = Vec::new();
        for (place, copies) in &self.workloads {
            for Exported { object, .. } in copies {
                let Some(workload) = Workload::read(object, None, None) else {
                    continue;
                };
                for container in workload.mesh_containers() {
                    versions.extend(workload.image_version(container));
                    objects.push(object);
                    objects.extend(self.services.get(place));
                }
            }
        }
        PolicyChoice::infer(&objects, &versions)
    }

    pub fn age(&self, now: SystemTime) -> Duration {
        self.stamp
            .as_ref()
            .and_then(|(taken, _)| now.duration_since(*taken).ok())
            .unwrap_or_default()
    }

    /// By namespace and name, preferring the same kind.
    pub fn workload(&self, id: &WorkloadId) -> Option<&LiveWorkload> {
        let place = (id.namespace.clone(), id.name.clone());
        let exported = id.find_in(self.workloads.get(&place)?, |exported| &exported.id)?;
        let read = || {
            let (autoscaler, service) = (self.autoscalers.get(&place), self.services.get(&place));
            let workload = Workload::read(&exported.object, autoscaler, service)?;
            Some(Box::new(LiveWorkload {
                workload,
                autoscaler: autoscaler.cloned(),
                service: service.cloned(),
            }))
        };
        exported.read.get_or_init(read).as_deref()
    }

    pub fn workload_ids(&self) -> impl Iterator<Item = &WorkloadId> {
        self.workloads
            .values()
            .flatten()
            .map(|exported| &exported.id)
    }

    /// The cluster's copy of an IstioOperator. One that git gives no namespace gets it when it is applied.
    pub fn operator(&self, ours: &Node) -> Option<&Install> {
        let agrees = |live: &Node, path| {
            ours.text_at(path)
                .is_none_or(|text| live.text_at(path) == Some(text))
        };
        ours.at("metadata.name")?;
        self.operators
            .iter()
            .find(|live| agrees(live, "metadata.name") && agrees(live, "metadata.namespace"))
    }
}
