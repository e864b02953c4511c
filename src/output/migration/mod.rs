//! The files that `iop-lint migrate` writes, and its report.

mod argocd;
mod flux;
mod handover;
mod helm;
mod kustomize;
mod layout;
mod report;
mod sharing;

pub use layout::{
    BASE, DEFAULT_CHART_REPO, Destination, Files, MigratedCluster, OldOperator, Target, file_name,
};
pub use report::{Difference, Migration, MigrationFormat, MigrationReport, SettingFate};

/// By path below the output folder.
pub fn files(clusters: &[MigratedCluster], destination: &Destination) -> Files {
    let mut files = match destination.target {
        Target::Flux => flux::files(clusters, destination),
        Target::Argocd => argocd::files(clusters, destination),
        Target::Kustomize => kustomize::files(clusters, destination),
        Target::Helm => helm::files(clusters, destination),
    };
    files.insert("README.md".into(), handover::steps(clusters, destination));
    files
}

/// The same releases in files that the analysis can read. It reads no script, so those of `helm` get a kustomization.
pub fn readable_files(clusters: &[MigratedCluster], destination: &Destination) -> Files {
    // A mirror's address need not show that the charts are Istio's.
    let destination = Destination {
        chart_repo: DEFAULT_CHART_REPO.into(),
        ..destination.clone()
    };
    let mut files = files(clusters, &destination);
    if destination.target == Target::Helm {
        files.extend(helm::kustomizations(clusters, &destination));
    }
    files
}
