use serde_json::Value as Json;

use super::*;
use crate::policy::Policy;
use crate::testing::{VERSIONS, cases, operator, pick, read, write};

/// The key and the underlined text of each ignored edit.
fn edits(old: &str, new: &str, version: &str) -> Vec<(String, String)> {
    let cluster = ClusterContext::new(Policy::standard(), version.parse().ok(), None);
    let [old, new] = [old, new].map(|text| cluster.model(&read(text)));
    let inputs = PlanInputs {
        new: &new,
        parents: &[old],
        shipped: None,
        cluster: &cluster,
        is_fresh: true,
        past_edits: None,
    };
    let plan = Plan::of(&inputs);
    let leaves = plan
        .fields()
        .flat_map(|(_, field)| field.leaves_that(Outcome::Ignored));
    leaves
        .map(|leaf| {
            (
                leaf.at.key.to_string(),
                leaf.at.focus().unwrap().text().into(),
            )
        })
        .collect()
}

/// Changes what has no meaning: the order of lists, and the units of quantities.
fn respell(json: &mut Json) {
    match json {
        Json::Array(items) => items.reverse(),
        Json::String(text) if text.parse::<u8>().is_ok() => *text += "000m",
        Json::String(text) if text.ends_with("Gi") => {
            *text = format!(
                "{}Mi",
                text.trim_end_matches("Gi").parse::<u32>().unwrap() * 1024
            )
        }
        _ => {}
    }
    children(json).into_iter().for_each(respell);
}

fn children(json: &mut Json) -> Vec<&mut Json> {
    match json {
        Json::Array(items) => items.iter_mut().collect(),
        Json::Object(entries) => entries.values_mut().collect(),
        _ => Vec::new(),
    }
}

fn key_leaves(json: &mut Json, in_k8s: bool) -> Vec<&mut Json> {
    match json {
        Json::Object(entries) => entries
            .iter_mut()
            .flat_map(|(key, child)| key_leaves(child, in_k8s || key == "k8s"))
            .collect(),
        Json::Array(items) => items
            .iter_mut()
            .flat_map(|item| key_leaves(item, in_k8s))
            .collect(),
        leaf => in_k8s.then_some(leaf).into_iter().collect(),
    }
}

#[test]
fn writing_a_document_another_way_is_no_edit() {
    for (seed, mut rng) in cases(150) {
        let mut document = operator(&mut rng);
        let old = write(&mut rng, &document);
        respell(&mut document);
        let new = write(&mut rng, &document);
        assert_eq!(
            edits(&old, &new, pick(&mut rng, &VERSIONS)),
            [],
            "seed {seed}\n{old}\n{new}"
        );
    }
}

#[test]
fn changing_one_key_leaf_is_one_edit_at_that_leaf() {
    for (seed, mut rng) in cases(150) {
        let mut document = operator(&mut rng);
        let old = write(&mut rng, &document);
        let mut leaves = key_leaves(&mut document, false);
        *leaves.swap_remove(rng.usize(..leaves.len())) = 77.into();
        let new = write(&mut rng, &document);
        let found = edits(&old, &new, pick(&mut rng, &VERSIONS));
        assert!(
            matches!(&found[..], [(key, text)] if key.contains(".k8s.") && text == "77"),
            "seed {seed}: {found:?}\n{new}"
        );
    }
}

#[test]
fn our_tree_agrees_with_serde_yaml() {
    for (seed, mut rng) in cases(150) {
        let document = operator(&mut rng);
        let text = write(&mut rng, &document);
        assert_eq!(
            read(&text).to_json(),
            serde_yaml::from_str::<Json>(&text).unwrap(),
            "seed {seed}\n{text}"
        );
        assert_eq!(
            read(&crate::yaml::to_block(&read(&text))).to_json(),
            document,
            "seed {seed}\n{text}"
        );
    }
}
