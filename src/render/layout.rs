//! Finds the roots that can reach an IstioOperator, and the files that each of them reads.
//!
//! A JSON patch never names the kind, so no text search can find it: only this index of inputs can.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use rayon::prelude::*;

use super::dead_end::is_dead_end;
use super::helm::Release;
use super::recipe::Kustomization;
use super::root::{Part, Root, RootId, RootKind};
use super::workspace::Workspace;
use super::{argo, flux};
use crate::kube::object;
use crate::source::paths;
use crate::yaml::Dialect;

pub struct Layout {
    /// Sorted by id.
    roots: Vec<Root>,
}

impl Layout {
    pub fn of(workspace: &Workspace) -> Self {
        let deployers: Vec<&Arc<str>> =
            workspace.files.notable().filter(|(_, marks)| marks.deployer).map(|(path, _)| path).collect();
        let mut roots: Vec<Root> =
            deployers.into_par_iter().flat_map_iter(|path| roots_in(workspace, path)).collect();
        let graph = Graph::new(workspace, &roots);
        roots.extend(graph.unused_kustomizations(&roots));
        roots.extend(unused_charts(workspace, &roots));

        let reaching = graph.reaching_subjects();
        roots.retain(|root| {
            root.names_operator || root.parts.iter().any(|part| graph.reaches_subject(part, &reaching))
        });
        let owned: Vec<Vec<Arc<str>>> = roots.par_iter_mut().map(|root| graph.record_inputs(root)).collect();
        roots.extend(plain_files(workspace, &owned.iter().flatten().collect()));
        roots.sort_by(|a, b| a.id.cmp(&b.id));
        Self { roots }
    }

    pub fn roots(&self) -> &[Root] {
        &self.roots
    }

    pub fn get(&self, id: &RootId) -> Option<&Root> {
        self.roots.get(self.roots.binary_search_by(|root| root.id.cmp(id)).ok()?)
    }
}

/// The roots that the Flux and Argo CD objects in one file define.
fn roots_in(workspace: &Workspace, path: &Arc<str>) -> Vec<Root> {
    let documents = workspace.documents(path, Dialect::Kubectl).unwrap_or_default();
    let mut roots: Vec<Root> = object::deployed(documents)
        .filter_map(|object| {
            match (object.str_at("apiVersion")?.split('/').next()?, object.str_at("kind")?) {
                ("kustomize.toolkit.fluxcd.io", "Kustomization") => {
                    flux::kustomization(workspace, path, &object)
                }
                ("helm.toolkit.fluxcd.io", "HelmRelease") => flux::helm_release(workspace, path, &object),
                ("argoproj.io", "Application") => Some(argo::application(workspace, path, &object)),
                ("argoproj.io", "ApplicationSet") => argo::application_set(workspace, path, &object),
                _ => None,
            }
        })
        .collect();
    // One file may define the same name for several clusters.
    let mut uses: HashMap<String, usize> = HashMap::new();
    for root in &mut roots {
        let count = uses.entry(root.id.object.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            root.id.object = format!("{} #{count}", root.id.object);
        }
    }
    roots
}

/// Each part, and the parts that it stands in for.
fn flatten<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Vec<&'a Part> {
    let with_inner =
        |part: &'a Part| if let Part::Unbuilt(_, inner) = part { flatten(inner) } else { vec![part] };
    parts.into_iter().flat_map(with_inner).collect()
}

fn recipes_of(roots: &[Root]) -> impl Iterator<Item = &Arc<Kustomization>> {
    let parts = flatten(roots.iter().flat_map(|root| &root.parts));
    parts
        .into_iter()
        .filter_map(|part| if let Part::Kustomize(recipe, _) = part { Some(recipe) } else { None })
}

/// Every kustomization that may matter, by its file.
struct Graph<'a> {
    workspace: &'a Workspace,
    recipes: BTreeMap<Arc<str>, Arc<Kustomization>>,
}

impl<'a> Graph<'a> {
    fn new(workspace: &'a Workspace, deployers: &[Root]) -> Self {
        let files = &workspace.files;
        let all: Vec<_> =
            files.notable().map(|(path, _)| path).filter(|path| paths::is_kustomization(path)).collect();
        let scanned: Vec<_> = all.into_par_iter().filter(|path| !is_dead_end(files, path)).collect();
        let mut pending: Vec<Arc<str>> = scanned
            .into_iter()
            .chain(recipes_of(deployers).flat_map(|recipe| recipe.bases()))
            .cloned()
            .collect();
        let mut recipes = BTreeMap::new();
        // Later rounds bring in the bases that were left out, such as excluded ones and dead ends.
        while !pending.is_empty() {
            let read: Vec<Arc<Kustomization>> =
                pending.par_iter().map(|file| workspace.recipe(file)).collect();
            recipes.extend(pending.into_iter().zip(read.iter().cloned()));
            pending = read
                .iter()
                .flat_map(|recipe| recipe.bases())
                .filter(|base| !recipes.contains_key(*base))
                .cloned()
                .collect();
            pending.sort();
            pending.dedup();
        }
        recipes.retain(|_, recipe| !recipe.is_foreign());
        Self { workspace, recipes }
    }

    /// Adds the kustomizations below `start` to `seen`, and returns those that were new.
    fn descend<'b>(
        &'b self,
        start: &'b Kustomization,
        seen: &mut HashSet<&'b str>,
    ) -> Vec<&'b Kustomization> {
        seen.extend(start.file.as_deref());
        let (mut found, mut next) = (vec![start], 0);
        while let Some(&recipe) = found.get(next) {
            found.extend(
                recipe
                    .bases()
                    .filter(|base| seen.insert(base))
                    .filter_map(|base| self.recipes.get(base).map(Arc::as_ref)),
            );
            next += 1;
        }
        found
    }

    fn unused_kustomizations(&self, deployers: &[Root]) -> Vec<Root> {
        let mut reached = HashSet::new();
        recipes_of(deployers).for_each(|recipe| drop(self.descend(recipe, &mut reached)));
        let bases: HashSet<&Arc<str>> = self.recipes.values().flat_map(|recipe| recipe.bases()).collect();
        let is_listed = |recipe: &Kustomization| self.workspace.options.roots.contains(&recipe.folder);
        let (tops, rest): (Vec<_>, Vec<_>) =
            self.recipes.iter().partition(|(file, recipe)| !bases.contains(file) || is_listed(recipe));
        // What is still unreached after the tops lies on a cycle, and its build will say so.
        let unused = tops.into_iter().chain(rest).filter(|(file, recipe)| {
            let is_root = !reached.contains(&***file) || is_listed(recipe);
            self.descend(recipe, &mut reached);
            is_root
        });
        let root = |(file, recipe): (&Arc<str>, &Arc<Kustomization>)| {
            Root::new(
                RootKind::Kustomization,
                file,
                String::new(),
                vec![Part::Kustomize(Arc::clone(recipe), None)],
            )
        };
        unused.map(root).collect()
    }

    fn is_subject(&self, path: &str) -> bool {
        self.workspace.files.marks(path).is_subject()
    }

    /// The kustomizations that read a file which mentions an IstioOperator, directly or through their bases.
    fn reaching_subjects(&self) -> HashSet<&str> {
        let mut users: HashMap<&str, Vec<&str>> = HashMap::new();
        for (file, recipe) in &self.recipes {
            recipe.bases().for_each(|base| users.entry(base).or_default().push(file));
        }
        let direct =
            self.recipes.par_iter().filter(|(_, recipe)| recipe.files().any(|path| self.is_subject(path)));
        let mut pending: Vec<&str> = direct.map(|(file, _)| &**file).collect();
        let mut reaching = HashSet::new();
        while let Some(file) = pending.pop() {
            if reaching.insert(file) {
                pending.extend(users.get(file).into_iter().flatten());
            }
        }
        reaching
    }

    fn reaches_subject(&self, part: &Part, reaching: &HashSet<&str>) -> bool {
        match part {
            Part::Files(files) => files.iter().any(|path| self.is_subject(path)),
            Part::Kustomize(recipe, _) => match &recipe.file {
                Some(file) if self.recipes.get(file).is_some_and(|own| Arc::ptr_eq(own, recipe)) => {
                    reaching.contains(&**file)
                }
                _ => {
                    recipe.files().any(|path| self.is_subject(path))
                        || recipe.bases().any(|base| reaching.contains(&**base))
                }
            },
            Part::Helm(release) => release.sources(&self.workspace.files).any(|path| self.is_subject(path)),
            Part::Unbuilt(_, parts) => parts.iter().any(|part| self.reaches_subject(part, reaching)),
        }
    }

    /// Returns the files with IstioOperators that the root takes over, which are then no manifests of their own.
    fn record_inputs(&self, root: &mut Root) -> Vec<Arc<str>> {
        let (mut owned, mut others, mut seen) = (Vec::new(), vec![Arc::clone(&root.id.file)], HashSet::new());
        let mut resources: HashSet<&Arc<str>> = HashSet::new();
        for part in flatten(&root.parts) {
            match part {
                Part::Files(files) => {
                    owned.extend_from_slice(files);
                    resources.extend(files);
                }
                Part::Kustomize(recipe, _) => {
                    for recipe in self.descend(recipe, &mut seen) {
                        owned.extend(recipe.files().cloned());
                        others.extend(recipe.data_files().cloned());
                        resources.extend(recipe.resource_files());
                    }
                }
                Part::Helm(release) => {
                    owned.extend(release.sources(&self.workspace.files).cloned());
                    root.input_folders.push(release.chart.clone());
                }
                Part::Unbuilt(..) => {}
            }
        }
        others.extend_from_slice(&owned);
        others.sort();
        others.dedup();
        root.decisive_inputs = others
            .iter()
            .filter(|path| !resources.contains(path) || self.is_subject(path))
            .cloned()
            .collect();
        root.inputs = others;
        owned.retain(|path| self.is_subject(path));
        owned
    }
}

/// Each use of a chart in the config, and with its default values each chart that nothing uses.
fn unused_charts(workspace: &Workspace, deployers: &[Root]) -> Vec<Root> {
    let files = &workspace.files;
    let root = |release: Release, object: String| {
        Root::new(
            RootKind::Chart,
            &paths::child(&release.chart, paths::CHART_NAME).into(),
            object,
            vec![Part::Helm(release)],
        )
    };
    let mut roots: Vec<Root> = (workspace.options.charts.iter())
        .map(|listed| root(Release::with_files(&listed.chart, &listed.values), listed.values.join(", ")))
        .collect();
    let parts = flatten(deployers.iter().chain(&roots).flat_map(|root| &root.parts));
    let used: HashSet<String> = parts
        .into_iter()
        .filter_map(|part| if let Part::Helm(release) = part { Some(release.chart.clone()) } else { None })
        .collect();
    let manifests = files.notable().filter(|(path, _)| paths::file_name(path) == paths::CHART_NAME);
    let charts: HashSet<&str> = manifests.map(|(path, _)| paths::parent(path)).collect();
    let is_subchart = |chart: &str| {
        paths::ancestors(chart)
            .any(|outer| charts.contains(outer) && paths::is_within(chart, &paths::child(outer, "charts")))
    };
    let unused = charts.iter().filter(|chart| !used.contains(**chart) && !is_subchart(chart));
    roots.extend(unused.map(|chart| root(Release::with_files(chart, &[]), String::new())));
    roots
}

fn plain_files(workspace: &Workspace, owned: &HashSet<&Arc<str>>) -> Vec<Root> {
    let subjects = workspace.files.notable().filter(|(_, marks)| marks.is_subject());
    let root = |(path, _): (&Arc<str>, _)| {
        // A link within the tree is read at its target, which is where an edit shows.
        let real = workspace.files.real_path(path);
        let mut inputs = vec![Arc::clone(path), Arc::clone(&real)];
        inputs.sort();
        let is_free = !owned.contains(path) && !owned.contains(&real);
        is_free.then(|| Root {
            inputs,
            decisive_inputs: vec![Arc::clone(&real)],
            ..Root::new(RootKind::File, path, String::new(), vec![Part::Files(vec![real])])
        })
    };
    subjects.filter_map(root).collect()
}
