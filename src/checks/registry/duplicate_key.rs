use std::collections::HashSet;

use crate::checks::{Finding, Scene};
use crate::yaml::GhostKind;

pub fn check(scene: &Scene) -> Vec<Finding> {
    scene.each(|subject| {
        // An alias repeats a mapping, and with it its duplicates.
        let mut seen = HashSet::new();
        let ghosts = subject
            .document()
            .descendants()
            .flat_map(|map| map.ghosts().iter().map(move |ghost| (map, ghost)));
        let duplicates = ghosts.filter(move |(_, ghost)| {
            ghost.kind == GhostKind::Duplicate
                && seen.insert(ghost.origin.span.as_ref().map(|span| (span.path(), span.range())))
        });
        duplicates.map(|(map, ghost)| {
            let winner = map.entry(&ghost.key).unwrap_or(map);
            Finding::new(
                &winner.origin.at_label(),
                format!(
                    "`{}` occurs twice: kubectl drops the first, and kustomize refuses the file",
                    ghost.key
                ),
            )
            .label("this one counts")
            .related(&ghost.origin.at_label(), "dropped whole")
            .help("merge the two into one")
        })
    })
}
