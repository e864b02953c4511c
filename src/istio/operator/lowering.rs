//! The operator's steps, in upstream's order.

use super::{components, k8s, overlay, profile, releases};
use crate::install::Install;
use crate::istio::charts;
use crate::istio::component::Role;
use crate::istio::facts::IstioRelease;
use crate::istio::mesh::Mesh;
use crate::istio::version::MeshVersion;

pub fn mesh(iop: &Install, version: Option<MeshVersion>) -> Mesh {
    let release = IstioRelease::modelling(version);
    let declared = iop.get("spec").cloned().unwrap_or_default();
    let spec = profile::over_profile(&declared, release);
    let shared = releases::shared_layers(&spec, release);
    let mut mesh = Mesh::new(iop, release, components::all(&declared, &spec, release));
    for component in mesh.components.iter().filter(|component| component.enabled) {
        mesh.charts.push(releases::of(component, &shared, release));
        let chart = &mesh.charts[mesh.charts.len() - 1];
        let Some(mut objects) = charts::render(chart) else {
            continue;
        };
        let missed_by =
            k8s::misleading_revision(&spec, chart).filter(|_| component.role == Role::Pilot);
        if missed_by.is_none() {
            let mut patch = k8s::as_decoded(
                &component.k8s,
                &mut objects,
                release,
                &mut mesh.unused_patches,
            );
            if k8s::skips_count_unseen(chart) {
                patch.remove("replicaCount");
            }
            k8s::apply(&mut objects, &patch, release);
            k8s::apply_budget(&mut objects, &patch, version);
        }
        let assumed = overlay::apply(&mut objects, component, release, &mut mesh.unused_patches);
        for mut workload in [objects]
            .into_iter()
            .chain(assumed)
            .filter_map(charts::Objects::into_workload)
        {
            workload.chart = mesh.charts.len() - 1;
            workload.component = Some(component.clone());
            workload.k8s_missed_by = missed_by.map(|revision| revision.origin.clone());
            mesh.workloads.push(workload);
        }
    }
    mesh
}
