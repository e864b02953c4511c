//! One chart, as Helm installs it: its objects, and the patches that a deployer applies to them.

use super::charts::{self, ChartRelease, Objects};
use super::component::Role;
use super::effects::Effects;
use super::facts::IstioRelease;
use super::field::Field;
use super::mesh::Mesh;
use super::tables::{Place, RELEASES};
use super::version::MeshVersion;
use crate::install::Install;
use crate::render::kustomize::patch_modelled;
use crate::yaml::Node;

/// What a release is modelled with when nothing names its namespace.
const USUAL_NAMESPACE: &str = "istio-system";
/// The keys of `spec` that say which objects there are, in a Helm release or a Sail resource.
const STRUCTURE: [&str; 7] = [
    "chart",
    "version",
    "alias",
    "namespace",
    "profile",
    "updateStrategy",
    "targetRef",
];

/// The chart of a release or a Sail resource, and the release of Istio to model it with. `presumed` counts only if its
/// own version is a variable.
pub fn chart_of(install: &Install, presumed: Option<MeshVersion>) -> (Role, &'static IstioRelease) {
    let role = Role::PUBLISHED
        .into_iter()
        .find(|role| Some(role.chart()) == install.chart())
        .unwrap_or(Role::Base);
    let version = Mesh::stated_version(install)
        .map(|(own, _)| own)
        .or(presumed)
        .or(RELEASES.last().copied());
    let first = MeshVersion::minor(role.first_published());
    (
        role,
        IstioRelease::modelling(
            version
                .filter(|version| !version.is_before(first))
                .or(Some(first)),
        ),
    )
}

pub fn of_release(install: &Install, presumed: Option<MeshVersion>) -> ChartRelease {
    let (role, release) = chart_of(install, presumed);
    let name = install.text_at("metadata.name").unwrap_or_default();
    let namespace = install
        .text_at("metadata.namespace")
        .unwrap_or(USUAL_NAMESPACE.into());
    ChartRelease::new(
        role,
        &name,
        &namespace,
        release,
        Vec::from_iter(install.at("spec.values").cloned()),
    )
}

pub fn mesh(install: &Install, chart: ChartRelease) -> Mesh {
    let mut mesh = Mesh::new(install, chart.release, Vec::new());
    if let Some(mut objects) = charts::render(&chart) {
        for patch in install.items_at("spec.patches") {
            apply(&mut objects, &chart, patch);
        }
        mesh.workloads.extend(objects.into_workload());
    }
    mesh.charts.push(chart);
    mesh
}

fn apply(objects: &mut Objects, chart: &ChartRelease, patch: &Node) {
    let mut metadata = objects
        .manifest
        .get("metadata")
        .cloned()
        .unwrap_or_default();
    // Enough of the chart's labels for the usual selectors.
    *metadata.slot("labels") = match chart.role {
        Role::Pilot => Node::map([("app", Node::from("istiod")), ("istio", "pilot".into())]),
        _ => objects.labels.clone(),
    };
    let patched = |object: &Node, api: &str, kind: &str| {
        let mut whole = Node::map([
            ("apiVersion", api.into()),
            ("kind", kind.into()),
            ("metadata", metadata.clone()),
        ]);
        crate::yaml::merge::merge(&mut whole, object);
        patch_modelled(&mut whole, patch).map(|()| whole)
    };
    let companions = [
        (
            &mut objects.autoscaler,
            "autoscaling/v2",
            "HorizontalPodAutoscaler",
        ),
        (&mut objects.budget, "policy/v1", "PodDisruptionBudget"),
        (&mut objects.service, "v1", "Service"),
        (&mut objects.whole_service, "v1", "Service"),
    ];
    for (slot, api, kind) in companions {
        if let Some(object) = slot.as_ref().and_then(|object| patched(object, api, kind)) {
            *slot = Some(object).filter(|object| !object.is_null());
        }
    }
    // The selector has its place in the manifest only while a patch may change it.
    let mut manifest = objects.manifest.clone();
    *manifest.slot_at("spec.selector.matchLabels") = objects.labels.clone();
    if let Some(mut manifest) = patched(&manifest, "apps/v1", "") {
        if let Some(selector) = manifest
            .get_mut("spec")
            .and_then(|spec| spec.remove("selector"))
        {
            objects.labels = selector.get("matchLabels").cloned().unwrap_or_default();
        }
        objects
            .patches
            .extend(Field::ALL.map(|field| (field, patch.origin.clone())));
        objects.manifest = manifest;
    }
}

/// Notes the settings that are no values.
pub fn note_places(mesh: &Mesh, effects: &mut Effects) {
    for setting in STRUCTURE
        .iter()
        .filter_map(|key| mesh.install.get("spec")?.entry(key))
    {
        effects.feed(setting, None, [Place::EVERYTHING]);
    }
    for entry in mesh.install.items_at("spec.patches") {
        let Some(patch) = entry.get("patch") else {
            continue;
        };
        let kind = entry
            .str_at("target.kind")
            .or(patch.str_at("kind"))
            .unwrap_or("*");
        let of_operations = patch.items().iter().filter_map(|operation| {
            Some(
                operation
                    .str_at("path")?
                    .trim_start_matches('/')
                    .replace('/', "."),
            )
        });
        let of_leaves = patch
            .get("spec")
            .into_iter()
            .flat_map(Node::leaves)
            .map(|leaf| leaf.origin.key.keys()[2..].join("."));
        let mut paths: Vec<String> = of_operations.chain(of_leaves).collect();
        if paths.is_empty() {
            paths.push("metadata".into());
        }
        let place = |path: String| Place {
            kind: kind.to_owned().into(),
            name: "*".into(),
            path: path.into(),
        };
        effects.feed(entry, Some(0), paths.into_iter().map(place));
    }
}

/// The same release on another version of its chart. An IstioOperator is given its version from outside.
pub fn on_version(install: &Install, version: MeshVersion) -> Install {
    if install.is_operator() {
        return install.clone();
    }
    let mut document = Node::clone(install);
    document.slot_at("spec.version").value = Node::from(version.to_string()).value;
    install.with_document(document)
}
