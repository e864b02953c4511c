//! The other objects that a Flux or Argo CD object refers to, and whether a URL is this repository's.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::deployment::{Deployed, Deployment, Lookup};
use super::flux::Listing;
use super::inputs::Use;
use super::kustomize::{self, BuildFilter, Kustomizer, Resource};
use super::name_index::NameIndex;
use super::workspace::Workspace;
use crate::files::{Cache, TreePath};
use crate::kube::object::{config_data, is_flux_source, is_git_source};
use crate::kube::template::may_be_placeholder;
use crate::prefilter::may_lead_anywhere;
use crate::yaml::{Dialect, Node};

/// What is known of the whole tree.
pub struct Catalog<'a> {
    /// The Flux sources, as they are written.
    sources: Vec<Resource>,
    own_urls: BTreeSet<String>,
    /// The Flux and Argo CD objects too.
    objects: &'a [Resource],
    is_url_used: OnceLock<bool>,
    /// The files of ConfigMaps and Secrets.
    configs: OnceLock<NameIndex>,
    /// By name, the kustomizations that generate one.
    generated: OnceLock<HashMap<String, BTreeSet<TreePath>>>,
    /// By the address of a ConfigMap or Secret, its data. The object is kept too, so that no other gets its address.
    data: Cache<(Node, Node), usize>,
    /// By folder and `spec.ignore`. A Flux object is looked at as it is written, and again as it is deployed.
    pub(super) listings: Cache<Arc<Listing>, (TreePath, String)>,
}

/// What a Flux or Argo CD object can refer to.
pub struct DeployerContext<'a> {
    pub workspace: &'a Workspace,
    pub kustomizer: &'a Kustomizer,
    pub catalog: &'a Catalog<'a>,
    /// The builds above the object, nearest first, and then all those of its cluster.
    pub builds: [&'a [Arc<Deployed>]; 2],
    /// The file of the outermost object that deploys it, or its own.
    pub home: &'a TreePath,
}

impl<'a> Catalog<'a> {
    /// `objects` are all those in the files that have Flux or Argo CD objects.
    pub fn new(objects: &'a [Resource], remote_urls: &[String]) -> Self {
        let sources: Vec<Resource> = objects
            .iter()
            .filter(|one| is_flux_source(&one.object))
            .cloned()
            .collect();
        let bootstrap = sources
            .iter()
            .filter(|one| one.object.str_at("metadata.name") == Some("flux-system"));
        let urls = remote_urls
            .iter()
            .map(String::as_str)
            .chain(bootstrap.filter_map(|one| one.object.str_at("spec.url")));
        Self {
            own_urls: urls.filter_map(normalised).collect(),
            sources,
            objects,
            is_url_used: OnceLock::new(),
            configs: OnceLock::new(),
            generated: OnceLock::new(),
            data: Cache::default(),
            listings: Cache::default(),
        }
    }

    /// [`config_data`], worked out once. Most Flux Kustomizations of a cluster take their variables from the same few objects.
    pub fn data_of(&self, config: &Node) -> Node {
        let address = config
            .as_map()
            .map_or(0, |map| std::ptr::from_ref(map).addr());
        self.data
            .get_or_make(&address, || (config.clone(), config_data(config)))
            .1
    }

    /// Whether some source has exactly one of our URLs. If none has, this may be a fork or a mirror.
    fn is_url_used(&self) -> bool {
        let has_own_url = |node: &Node| {
            let url = node.str_at("repoURL").or(node.str_at("url"));
            url.and_then(normalised)
                .is_some_and(|url| self.own_urls.contains(&url))
        };
        let search = || {
            self.objects
                .iter()
                .any(|one| one.object.has_any(has_own_url))
        };
        *self.is_url_used.get_or_init(search)
    }

    /// `None` if that cannot be told.
    pub fn is_ours(&self, url: &str) -> Option<bool> {
        let url = normalised(url)?;
        let name = |url: &str| url.rsplit('/').next().map(String::from);
        if self.own_urls.contains(&url) {
            return Some(true);
        }
        let may_be_fork =
            self.own_urls.iter().any(|own| name(own) == name(&url)) && !self.is_url_used();
        // A mirror on another host keeps the owner and the name.
        let path = |url: &str| url.split_once('/').map(|(_, path)| path.to_owned());
        let may_be_mirror = self.own_urls.iter().any(|own| path(own) == path(&url));
        if self.own_urls.is_empty() || may_be_fork || may_be_mirror {
            None
        } else {
            Some(false)
        }
    }
}

/// `host/owner/name`, whatever the protocol; `None` for a local path or a placeholder.
fn normalised(url: &str) -> Option<String> {
    let rest = match url.split_once("://") {
        _ if may_be_placeholder(url) => return None,
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.to_owned(),
        None => url
            .split_once(':')
            .map(|(host, path)| format!("{host}/{path}"))?,
    };
    let (authority, path) = rest.split_once('/')?;
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let (host, path) = (
        host.to_lowercase(),
        path.trim_matches('/')
            .trim_end_matches(".git")
            .to_lowercase(),
    );
    // Azure DevOps and Bitbucket Server spell one repository differently for ssh and for https.
    let path = path.trim_start_matches("scm/").replace("/_git/", "/");
    Some(
        match host
            .trim_start_matches("ssh.")
            .trim_start_matches("vs-ssh.")
        {
            "dev.azure.com" | "visualstudio.com" => {
                format!("dev.azure.com/{}", path.trim_start_matches("v3/"))
            }
            host => match host.strip_suffix(".visualstudio.com") {
                Some(owner) => format!(
                    "dev.azure.com/{owner}/{}",
                    path.trim_start_matches("defaultcollection/")
                ),
                None => format!("{host}/{path}"),
            },
        },
    )
}

impl DeployerContext<'_> {
    /// The object that `reference` names by `kind`, `name` and `namespace`, on behalf of `user`. What the
    /// answer rests on is recorded in `deployment`.
    pub fn find(
        &self,
        user: &Node,
        reference: &Node,
        default_kind: &str,
        deployment: &mut Deployment,
    ) -> Lookup {
        let lookup = self.search(user, reference, default_kind, deployment);
        deployment.lookups.push(lookup.clone());
        lookup
    }

    fn search(
        &self,
        user: &Node,
        reference: &Node,
        default_kind: &str,
        deployment: &mut Deployment,
    ) -> Lookup {
        let kind = reference.str_at("kind").unwrap_or(default_kind);
        let name = reference.text_at("name").unwrap_or_default();
        let namespace = reference
            .str_at("namespace")
            .or(user.str_at("metadata.namespace"));
        let is_meant = |resource: &&Resource| {
            let is_in = |namespace| {
                let own = resource.object.str_at("metadata.namespace");
                own.is_none_or(|own| own == namespace)
            };
            resource.object.str_at("kind") == Some(kind)
                && resource.names().any(|own| own == name)
                && namespace.is_none_or(is_in)
        };
        deployment.sought_names.push(name.to_string());
        for build in self.builds.into_iter().flatten() {
            if let Some(found) = build.named(&name).find(is_meant) {
                deployment
                    .sought_names
                    .extend(found.names().map(String::from));
                deployment.context.push(Arc::clone(build));
                deployment.definition.push(found.object.clone());
                return Lookup::Found(found.object.clone());
            }
        }
        deployment.not_above.push((kind.into(), name.to_string()));
        let written = if matches!(kind, "ConfigMap" | "Secret") {
            &self.configs_named(&name, deployment)
        } else {
            &self.catalog.sources
        };
        let candidates: Vec<&Resource> = written.iter().filter(is_meant).collect();
        for candidate in &candidates {
            deployment.inputs.add(&candidate.file, Use::Context);
            deployment.definition.push(candidate.object.clone());
        }
        // Clusters often each have one of the same name, each in its own folder.
        let nearness = |one: &Resource| {
            one.file
                .ancestors()
                .filter(|folder| self.home.is_within(&TreePath::new(folder)))
                .count()
        };
        let nearest = candidates.iter().map(|one| nearness(one)).max();
        let mut best = candidates
            .iter()
            .filter(|one| Some(nearness(one)) == nearest)
            .map(|one| &one.object);
        match best.next() {
            Some(first) if best.all(|other| other == first) => Lookup::Found(first.clone()),
            Some(_) => Lookup::Ambiguous,
            None => Lookup::Missing,
        }
    }

    /// The ConfigMaps and Secrets that may have this name, written or generated anywhere in the tree.
    fn configs_named(&self, name: &str, deployment: &mut Deployment) -> Vec<Resource> {
        let (workspace, mut found) = (&self.kustomizer.workspace, Vec::new());
        let objects = |file: &TreePath| {
            workspace
                .deployer_settings(file, Dialect::Kustomize)
                .into_iter()
        };
        let configs = self.catalog.configs.get_or_init(|| {
            let mut paths = workspace.files.config_candidates();
            paths.retain(|path| path.is_manifest());
            NameIndex::new(&workspace.files, paths, objects)
        });
        for file in configs.candidates(&[name]) {
            found.extend(objects(&file).map(|object| Resource::new(object, &file)));
        }
        let generated = self
            .catalog
            .generated
            .get_or_init(|| generators_by_name(self.kustomizer));
        for file in generated.get(name).into_iter().flatten() {
            let kustomization = self.kustomizer.kustomization(file);
            deployment
                .inputs
                .extend_as(&kustomization.inputs, Use::Context);
            let built = kustomize::build(self.kustomizer, &kustomization, BuildFilter::Deployers)
                .unwrap_or_default();
            found.extend(
                built
                    .resources
                    .into_iter()
                    .filter(|resource| resource.file == *file),
            );
        }
        found
    }

    /// The GitRepository that a `sourceRef` names, with its revision and its fields noted. Null if it is not found.
    pub fn git_source(&self, user: &Node, reference: &Node, deployment: &mut Deployment) -> Node {
        let Some(source) = self.git_repository(user, reference, deployment) else {
            return Node::default();
        };
        // Of several, this one counts (`api/v1/gitrepository_types.go` in fluxcd/source-controller).
        let revision = ["commit", "name", "semver", "tag", "branch"]
            .iter()
            .find_map(|key| source.at("spec.ref")?.get(key));
        deployment
            .choice
            .add_revision(revision, source.get("spec").unwrap_or(&source));
        deployment.note_source(&source);
        source
    }

    /// Whether a Flux `sourceRef` is this repository; `None` if that cannot be told.
    pub fn is_our_source(
        &self,
        user: &Node,
        reference: &Node,
        deployment: &mut Deployment,
    ) -> Option<bool> {
        if reference.str_at("name") == Some("flux-system") {
            return Some(true);
        }
        let source = self.git_repository(user, reference, deployment)?;
        self.catalog.is_ours(source.str_at("spec.url")?)
    }

    fn git_repository(
        &self,
        user: &Node,
        reference: &Node,
        deployment: &mut Deployment,
    ) -> Option<Node> {
        match self.find(user, reference, "GitRepository", deployment) {
            Lookup::Found(source) if is_git_source(&source) => Some(source),
            _ => None,
        }
    }
}

fn generators_by_name(kustomizer: &Kustomizer) -> HashMap<String, BTreeSet<TreePath>> {
    let files = &kustomizer.workspace.files;
    let mut generated: HashMap<String, BTreeSet<TreePath>> = HashMap::new();
    for file in files.find(&TreePath::default(), |file| file.path.is_kustomization()) {
        if may_lead_anywhere(files, file) {
            for name in kustomizer
                .kustomization(file)
                .generators
                .iter()
                .filter_map(|generator| generator.name())
            {
                generated
                    .entry(name.into())
                    .or_default()
                    .insert(file.clone());
            }
        }
    }
    generated
}
