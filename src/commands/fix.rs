//! `--fix`: applies the respellings that rules offer.

use std::collections::BTreeMap;

use super::Proposal;
use super::proposal::{Rewrite, is_sealed};
use super::run::{Judged, Run};
use crate::error::Result;
use crate::finding::Fix;
use crate::yaml::{Dialect, Node, Position, Source, Splice, parse};

pub fn propose(run: &Run) -> Result<Proposal> {
    let mut proposal = Proposal::default();
    for Judged { session, roots } in run.judge(|_, result| result.findings)?.0 {
        // Keyed by place too, since each root that uses a base repeats its findings.
        let mut by_file: BTreeMap<&str, BTreeMap<Position, &Fix>> = BTreeMap::new();
        for reported in roots.iter().flatten() {
            if let Some(fix) = reported
                .finding
                .remedies
                .iter()
                .find_map(|remedy| remedy.fix.as_ref())
            {
                by_file
                    .entry(&reported.path)
                    .or_default()
                    .insert(reported.start, fix);
            }
        }
        for (path, fixes) in by_file {
            let Some(splice) = fixes
                .values()
                .map(|fix| fix.splice.clone())
                .reduce(Splice::and)
            else {
                continue;
            };
            let edited = splice.apply();
            if is_sealed(splice.source()) {
                proposal.warnings.push(format!(
                    "{path}: not fixed, because SOPS encrypts it or git ignores it"
                ));
            } else if respells_only(&splice, &edited, fixes.len()) {
                proposal.rewrites.push(Rewrite::new(
                    &session.analysis.places,
                    splice.source(),
                    edited,
                ));
                proposal.changes.extend(
                    fixes
                        .iter()
                        .map(|(at, fix)| format!("{path}:{}: {}", at.line, fix.note)),
                );
            } else {
                proposal.warnings.push(format!(
                    "{path}: not fixed, because the edit would change something else as well"
                ));
            }
        }
    }
    Ok(proposal)
}

/// Whether `--fix` would make this edit, were it the only one.
pub fn is_safe(splice: &Splice) -> bool {
    !is_sealed(splice.source()) && respells_only(splice, &splice.apply(), 1)
}

/// Whether the result parses to the same shape, with no more than `count` keys or scalars changed.
fn respells_only(splice: &Splice, edited: &[u8], count: usize) -> bool {
    let tokens = |source| {
        let documents = Node::list(parse(source, Dialect::Kubectl).ok()?);
        let token = |node: &Node| {
            if node.is_collection() {
                node.entries().map(|(key, _)| key.to_string()).collect()
            } else {
                vec![node.to_json().to_string()]
            }
        };
        Some(documents.descendants().flat_map(token).collect::<Vec<_>>())
    };
    let (old, new) = (
        tokens(splice.source()),
        tokens(&Source::new("", edited.to_vec())),
    );
    old.zip(new).is_some_and(|(old, new)| {
        old.len() == new.len() && old.iter().zip(&new).filter(|(a, b)| a != b).count() <= count
    })
}
