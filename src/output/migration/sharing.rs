//! What all clusters of a fleet share is written once.

use super::layout::{BASE, Files, MigratedCluster, kustomization, texts};
use crate::istio::migration::NewRelease;
use crate::yaml::{Node, to_commented_block};

/// The objects of one cluster, each with the name of its file.
pub type Objects = Vec<(String, Node)>;

/// What two mappings have in common.
pub fn common(one: &Node, other: &Node) -> Node {
    let shared = one
        .entries()
        .filter_map(|(key, own)| match other.entry(key)? {
            theirs if theirs == own => Some((key.clone(), own.clone())),
            theirs if theirs.is_map() && own.is_map() => {
                Some((key.clone(), common(own, theirs))).filter(|(_, part)| !part.is_empty())
            }
            _ => None,
        });
    Node::map(shared).with_origin(one.origin.clone())
}

/// What a mapping has beyond a part of it.
pub fn beyond(whole: &Node, part: &Node) -> Node {
    let rest = whole
        .entries()
        .filter_map(|(key, own)| match part.entry(key) {
            Some(shared) if shared == own => None,
            Some(shared) => Some((key.clone(), beyond(own, shared))),
            None => Some((key.clone(), own.clone())),
        });
    Node::map(rest)
}

/// The releases that every cluster of a fleet has, and has alike.
pub fn identical(clusters: &[MigratedCluster]) -> Vec<&NewRelease> {
    let [first, others @ ..] = clusters else {
        return Vec::new();
    };
    first
        .published()
        .filter(|release| {
            !others.is_empty() && others.iter().all(|other| other.releases.contains(release))
        })
        .collect()
}

fn identity(object: &Node) -> Node {
    Node::map(
        ["apiVersion", "kind", "metadata"]
            .into_iter()
            .filter_map(|key| Some((key, object.get(key)?.clone()))),
    )
}

/// A kustomization for each cluster. In a fleet, it patches a base that has the objects which all clusters have.
pub fn kustomizations(clusters: &[MigratedCluster], objects: &[Objects]) -> Files {
    let mut shared = if objects.len() > 1 {
        objects[0].clone()
    } else {
        Vec::new()
    };
    for own in objects {
        shared.retain_mut(|(name, object)| {
            let same = own
                .iter()
                .find(|(other, theirs)| other == name && identity(theirs) == identity(object));
            same.map(|(_, theirs)| *object = common(object, theirs))
                .is_some()
        });
    }
    let mut files = Files::new();
    for (name, object) in &shared {
        files.insert(format!("{BASE}{name}"), to_commented_block(object));
    }
    if !shared.is_empty() {
        files.insert(
            format!("{BASE}kustomization.yaml"),
            kustomization(Node::present([(
                "resources",
                texts(shared.iter().map(|(name, _)| name)),
            )])),
        );
    }
    for (cluster, own) in clusters.iter().zip(objects) {
        let (mut resources, mut patches) = (
            Vec::from_iter((!shared.is_empty()).then_some("../base")),
            Vec::new(),
        );
        for (name, object) in own {
            let mut written = object.clone();
            match shared.iter().find(|(other, _)| other == name) {
                Some((_, base)) if base == object => continue,
                Some((_, base)) => {
                    written = identity(object);
                    crate::yaml::merge::merge(&mut written, &beyond(object, base));
                    patches.push(Node::map([("path", Node::from(name.as_str()))]));
                }
                None => resources.push(name),
            }
            files.insert(
                format!("{}{name}", cluster.folder),
                to_commented_block(&written),
            );
        }
        let parts = Node::map(
            [("resources", texts(resources))]
                .into_iter()
                .chain((!patches.is_empty()).then(|| ("patches", Node::list(patches)))),
        );
        files.insert(
            format!("{}kustomization.yaml", cluster.folder),
            kustomization(parts),
        );
        files.extend(cluster.unpublished_files());
    }
    files
}
