//! `iop-lint migrate`: the Helm releases that give the same mesh as the IstioOperators.

mod proof;
mod read_back;
mod sources;

use std::collections::HashSet;
use std::path::PathBuf;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::proposal::NewFiles;
use super::request::Request;
use super::run::Run;
use crate::error::{Error, Result};
use crate::files::relative_path;
use crate::host::{Repository, absolute};
use crate::istio::Role;
use crate::output::SettingPlace;
use crate::output::migration::{
    self, Destination, Difference, MigratedCluster, Migration, MigrationReport, SettingFate,
    Target, file_name,
};
use sources::Source;

/// The flags of `migrate`.
pub struct Options {
    pub target: Target,
    pub folder: PathBuf,
    pub chart_repo: String,
    /// The output of `istioctl manifest generate`, and the folder with Istio's charts.
    pub proof: Option<(PathBuf, PathBuf)>,
}

pub fn propose(
    request: &Request,
    run: &Run,
    options: &Options,
) -> Result<(NewFiles, MigrationReport)> {
    let (sources, obstacles) = sources::find(run, options.target)?;
    let mut report = MigrationReport {
        version: 1,
        migrations: Vec::new(),
        obstacles,
        compared_whole: options.proof.is_some(),
    };
    let here = &request.environment.working_directory;
    let mut new_files = NewFiles {
        folder: absolute(here, &options.folder),
        working_directory: here.clone(),
        files: Default::default(),
    };
    let ([session, ..], true) = (run.sessions(), report.obstacles.is_empty()) else {
        return Ok((new_files, report));
    };
    let mut groups: IndexMap<&str, Vec<&Source>> = IndexMap::new();
    for source in &sources {
        groups.entry(&source.cluster_key).or_default().push(source);
    }
    let clusters = clusters(&groups)?;
    let places = &session.analysis.places;
    let top = places.repository.as_ref().unwrap_or(&places.tree);
    let urls = Repository::around(top, request.environment.prefilter)
        .map(|repository| repository.origin_url());
    let destination = Destination {
        target: options.target,
        chart_repo: options.chart_repo.clone(),
        folder: format!("{}/", relative_path(top, &new_files.folder)),
        origin: urls.flatten(),
    };
    new_files.files = migration::files(&clusters, &destination);
    let readable = migration::readable_files(
        &clusters,
        &Destination {
            folder: String::new(),
            ..destination
        },
    );
    let account = |(cluster, sources): (&MigratedCluster, &Vec<&Source>)| {
        let releases = read_back::releases(&session.analysis, &readable, cluster);
        let files: Vec<String> = read_back::files_of(&new_files.files, cluster)
            .map(|(path, _)| new_files.shown(path))
            .collect();
        Vec::from_iter(sources.iter().map(|source| {
            account(
                source,
                read_back::differences(source, &releases, cluster),
                files.clone(),
            )
        }))
    };
    report.migrations = clusters
        .par_iter()
        .zip(Vec::from_iter(groups.values()))
        .flat_map_iter(account)
        .collect();
    if let Some((against, charts)) = &options.proof {
        let ([cluster], [first, ..]) = (&clusters[..], &mut report.migrations[..]) else {
            return Err(Error::new(
                "--against is the output for one cluster, and these paths have several",
            )
            .help("name the folder of one cluster"));
        };
        first
            .differences
            .extend(proof::differences(request, cluster, against, charts)?);
    }
    Ok((new_files, report))
}

fn clusters(groups: &IndexMap<&str, Vec<&Source>>) -> Result<Vec<MigratedCluster>> {
    let (mut clusters, mut taken) = (Vec::new(), HashSet::from(["base".to_owned()]));
    for sources in groups.values() {
        let name = file_name(&sources[0].cluster_name);
        let mut names = (1..).map(|number| {
            if number == 1 {
                name.clone()
            } else {
                format!("{name}-{number}")
            }
        });
        let folder = names
            .find(|name| taken.insert(name.to_lowercase()))
            .filter(|_| groups.len() > 1);
        let mut cluster = MigratedCluster {
            folder: folder.map(|name| name + "/").unwrap_or_default(),
            operators: Vec::new(),
            releases: Vec::new(),
        };
        for source in sources {
            cluster.operators.push(source.operator.clone());
            for release in &source.translation.releases {
                match cluster.releases.iter().find(|other| {
                    (&other.name, &other.namespace) == (&release.name, &release.namespace)
                }) {
                    None => cluster.releases.push(release.clone()),
                    // Each revision's IstioOperator has the CRDs.
                    Some(_) if release.role == Role::Base => {}
                    Some(_) => {
                        let cause = format!(
                            "another IstioOperator in the same folder or cluster installs {} too",
                            release.name
                        );
                        return Err(Error::about(&source.path, cause).help("migrate each file by itself, or give each its own `cluster` in the config"));
                    }
                }
            }
        }
        cluster
            .releases
            .sort_by_key(|release| (release.role != Role::Base, release.role == Role::Gateway));
        clusters.push(cluster);
    }
    Ok(clusters)
}

fn account(source: &Source, differences: Vec<Difference>, files: Vec<String>) -> Migration {
    let settings = source
        .translation
        .fates
        .iter()
        .map(|(setting, fate, reason)| SettingFate {
            place: SettingPlace::new(&source.places, &setting.origin.key, &setting.origin),
            fate: *fate,
            reason: reason.clone(),
        });
    Migration {
        operator: source.name.clone(),
        root: source.root.clone(),
        path: source.path.clone(),
        files,
        settings: settings.collect(),
        differences,
    }
}
