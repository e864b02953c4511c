//! Renders the releases with real Helm, and compares whole objects with the output of istioctl.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::commands::request::Request;
use crate::error::{Error, Result};
use crate::files::TreePath;
use crate::host::{PathKind, absolute, kind_of, read_file};
use crate::istio::Role;
use crate::istio::migration::{NewRelease, comparable};
use crate::kube::equality::canonical;
use crate::kube::object::deployed;
use crate::output::migration::{Difference, MigratedCluster};
use crate::render::Invocation;
use crate::render::helm::ISOLATED;
use crate::render::kustomize::patch_modelled;
use crate::yaml::{Dialect, Node, Source, parse, to_block};

/// By kind and name, and then by namespace.
type Objects = BTreeMap<(String, String), Node>;

pub fn differences(
    request: &Request,
    cluster: &MigratedCluster,
    against: &Path,
    charts: &Path,
) -> Result<Vec<Difference>> {
    let (here, name) = (
        &request.environment.working_directory,
        against.display().to_string(),
    );
    let bytes = read_file(&absolute(here, against)).map_err(|error| Error::about(&name, error))?;
    let (old, mut new) = (objects(&name, bytes)?, Vec::new());
    if old.is_empty() {
        return Err(Error::about(&name, "it has no objects")
            .help("it should hold the output of `istioctl manifest generate`"));
    }
    for release in &cluster.releases {
        new.extend(render(request, release, &absolute(here, charts))?);
    }
    let [before, after] =
        [old, new].map(|objects| -> Objects { comparable(objects, &cluster.releases).collect() });
    let mut differences = Vec::new();
    for key in before
        .keys()
        .chain(after.keys().filter(|key| !before.contains_key(key)))
    {
        compare(
            &key.0,
            &mut Vec::new(),
            [before.get(key), after.get(key)],
            &mut differences,
        );
    }
    Ok(differences)
}

fn objects(name: &str, bytes: Vec<u8>) -> Result<Vec<Node>> {
    let documents = parse(&Source::new(name, bytes), Dialect::Kubectl)
        .map_err(|error| Error::about(name, error))?;
    Ok(deployed(documents).collect())
}

/// In Istio's source and its release archive, or as `helm pull --untar` leaves it.
fn chart_folder(charts: &Path, role: Role) -> Result<PathBuf> {
    let in_source = match role {
        Role::Pilot => "istio-control/istio-discovery",
        Role::Cni => "istio-cni",
        _ => role.chart(),
    };
    let folders = [
        charts.join(role.chart()),
        charts.join(in_source),
        charts.join("manifests/charts").join(in_source),
    ];
    let found = folders
        .into_iter()
        .find(|folder| matches!(kind_of(&folder.join("Chart.yaml")), Ok(PathKind::File)));
    found.ok_or_else(|| {
        Error::about(
            charts.display(),
            format!("it has no chart `{}`", role.chart()),
        )
        .help("name `manifests/charts` of Istio's release archive")
    })
}

fn render(request: &Request, release: &NewRelease, charts: &Path) -> Result<Vec<Node>> {
    let chart = chart_folder(charts, release.role)?.display().to_string();
    let mut arguments = Vec::from(
        [
            "template",
            &release.name,
            &chart,
            "--namespace",
            &release.namespace,
            "--include-crds",
            "--values",
            "values.yaml",
        ]
        .map(String::from),
    );
    // Helm does not know the cluster's version, and old charts choose their API versions by it.
    arguments.push("--kube-version=1.28.0".into());
    arguments.extend(
        release
            .skips_schema()
            .then(|| "--skip-schema-validation".into()),
    );
    let invocation = Invocation {
        program: "helm".into(),
        arguments,
        folder: TreePath::default(),
        isolated: &ISOLATED,
    };
    let run = || {
        let scratch = request.services.programs.scratch()?;
        scratch.write(
            &TreePath::new("values.yaml"),
            &mut to_block(&release.values).as_bytes(),
        )?;
        scratch.run(&invocation)
    };
    let output = run()
        .map_err(|error| Error::new(format!("for the release {}, helm {error}", release.name)))?;
    let mut objects = objects("the output of helm", output.into())?;
    for object in &mut objects {
        for patch in &release.patches {
            patch_modelled(object, patch);
        }
    }
    objects.extend(release.manifests.clone());
    Ok(objects)
}

fn compare<'a>(
    object: &str,
    path: &mut Vec<&'a str>,
    sides: [Option<&'a Node>; 2],
    found: &mut Vec<Difference>,
) {
    match sides {
        [Some(before), Some(after)] if before.is_map() && after.is_map() => {
            for (key, _) in before.entries().chain(
                after
                    .entries()
                    .filter(|(key, _)| before.entry(key).is_none()),
            ) {
                path.push(key);
                compare(object, path, [before.get(key), after.get(key)], found);
                path.pop();
            }
        }
        [before, after] if before.map(canonical) != after.map(canonical) => {
            // A whole object would drown the report.
            let shown = |side: Option<&Node>| {
                side.map(|node| {
                    if path.is_empty() {
                        "present".into()
                    } else {
                        node.clone()
                    }
                })
            };
            found.push(Difference {
                object: object.into(),
                path: path.join("."),
                before: shown(before),
                after: shown(after),
                stated: false,
            });
        }
        _ => {}
    }
}
