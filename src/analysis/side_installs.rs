//! Every install of one side, by cluster and by file.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use crate::files::Cache;
use crate::install::Install;
use crate::istio::{Mesh, MeshVersion};
use crate::render::RootId;
use crate::yaml::Node;

/// It is made when a rule first asks, which most runs never do.
#[derive(Default)]
pub struct SideInstalls {
    all: Vec<Entry>,
    by_cluster: HashMap<String, Vec<usize>>,
    /// By the files that their values are written in.
    by_file: HashMap<String, Vec<usize>>,
    istiods: usize,
    operators: usize,
    /// By file, the settings there that some release uses.
    used: Cache<Arc<HashSet<SettingPlace>>, String>,
}

/// One install, which is modelled when somebody asks.
pub struct Entry {
    pub root: RootId,
    install: Install,
    version: Option<MeshVersion>,
    mesh: OnceLock<Mesh>,
}

/// An offset, and a key, since all the values in a program's output have one offset.
type SettingPlace = (usize, Option<String>);

fn place_of(setting: &Node) -> Option<(&str, SettingPlace)> {
    let (path, range) = setting.origin.place()?;
    let key = setting.origin.key.last_key().map(String::from);
    Some((path, (range.start, key)))
}

impl Entry {
    pub fn mesh(&self) -> &Mesh {
        self.mesh
            .get_or_init(|| Mesh::of(&self.install, self.version))
    }
}

impl SideInstalls {
    pub fn add(
        &mut self,
        cluster: &str,
        root: RootId,
        install: Install,
        version: Option<MeshVersion>,
    ) {
        let index = self.all.len();
        self.by_cluster
            .entry(cluster.into())
            .or_default()
            .push(index);
        self.istiods += usize::from(install.chart() == Some("istiod"));
        self.operators += usize::from(install.is_operator());
        let values = install.at("spec.values").filter(|_| !install.is_operator());
        let nodes = values.into_iter().flat_map(Node::descendants);
        let files: HashSet<&str> = nodes.filter_map(|node| node.origin.path()).collect();
        for file in files {
            self.by_file.entry(file.into()).or_default().push(index);
        }
        self.all.push(Entry {
            root,
            install,
            version,
            mesh: OnceLock::new(),
        });
    }

    /// A repository with one istiod is one cluster, however it is laid out.
    pub fn in_cluster(&self, cluster: &str) -> Vec<&Entry> {
        if self.istiods == 1 {
            return self.all.iter().collect();
        }
        let indices = self.by_cluster.get(cluster).into_iter().flatten();
        indices.map(|&index| &self.all[index]).collect()
    }

    /// The releases in the cluster of an IstioOperator of the side `old`.
    pub fn successors<'a>(&self, cluster: &str, old: impl FnOnce() -> &'a Self) -> Vec<&Entry> {
        let is_release = |entry: &&Entry| !entry.install.is_operator();
        let own = self.by_cluster.get(cluster).into_iter().flatten();
        if self.operators < self.all.len() && self.istiods <= 1 && old().operators == 1 {
            return self.all.iter().filter(is_release).collect();
        }
        own.map(|&index| &self.all[index])
            .filter(is_release)
            .collect()
    }

    /// Whether the text of this setting is passed to several releases, of which one uses it.
    pub fn is_used_by_any(&self, setting: &Node) -> bool {
        let Some((file, place)) = place_of(setting) else {
            return false;
        };
        let readers = self.by_file.get(file).map_or(&[][..], Vec::as_slice);
        if readers.len() < 2 {
            return false;
        }
        let used = self.used.get_or_make(&file.to_owned(), || {
            let mut used = HashSet::new();
            for mesh in readers.iter().map(|&index| self.all[index].mesh()) {
                let fed = mesh
                    .settings()
                    .into_iter()
                    .filter(|one| mesh.effects().feeds(one));
                used.extend(
                    fed.filter_map(place_of)
                        .filter(|(own, _)| *own == file)
                        .map(|(_, place)| place),
                );
            }
            Arc::new(used)
        });
        used.contains(&place)
    }
}
