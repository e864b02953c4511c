//! Up to 1.13 the protobuf definitions also accept `replica_count` for `replicaCount`.

use crate::yaml::Node;

/// The value of a field under either of its spellings.
pub fn field<'a>(parent: &'a Node, name: &str) -> Option<&'a Node> {
    let respelt = || {
        parent
            .entries()
            .find(|(key, node)| is_snake_case_of(key, name) && !node.is_null())
    };
    parent.get(name).or_else(|| respelt().map(|(_, node)| node))
}

fn is_snake_case_of(key: &str, name: &str) -> bool {
    let spelt = name.chars().flat_map(|letter| {
        letter
            .is_uppercase()
            .then_some('_')
            .into_iter()
            .chain(letter.to_lowercase())
    });
    key.contains('_') && spelt.eq(key.chars())
}
