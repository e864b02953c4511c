//! `--fix`: applies the respellings that rules offer.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::Proposal;
use super::proposal::{Rewrite, is_sealed};
use super::run::{Judged, Run};
use crate::analysis::{Reported, Tracing};
use crate::edit::{self, Draft, InstallEdit, Refusal};
use crate::error::Result;
use crate::finding::Fix;
use crate::yaml::{Dialect, Node, Position, Source, Span, Splice, diff, parse, parse_rendered};

pub fn propose(run: &Run) -> Result<Proposal> {
    let mut proposal = Proposal::default();
    for Judged { session, roots, .. } in run
        .judge(Tracing::ForFindings, |_, result| result.findings.reported)?
        .0
    {
        let (splices, changes) = safe_splices(roots.iter().flatten(), &mut proposal.warnings);
        let (analysis, side) = (&session.analysis, &session.comparison.new);
        let draft = Draft::of(side).with(splices.iter().cloned());
        let mut edits = Respellings::new();
        for splice in &splices {
            let own = splice.edits().iter().cloned().collect();
            edits.insert(splice.source().path(), own);
        }
        let is_as_meant = |InstallEdit { before, after, .. }: InstallEdit| {
            diff::differences(&respelt(&before.document, &edits), &after.document).is_empty()
        };
        if let Err(Refusal { root, cause }) = edit::check(analysis, side, &draft, is_as_meant) {
            proposal
                .warnings
                .push(format!("{root}: nothing was fixed, because {cause}"));
            return Ok(Proposal {
                warnings: proposal.warnings,
                ..Proposal::default()
            });
        }
        proposal.rewrites.extend(
            splices
                .iter()
                .map(|splice| Rewrite::new(&analysis.places, splice.source(), splice.apply())),
        );
        proposal.changes.extend(changes);
    }
    Ok(proposal)
}

/// One splice for each file that can be fixed, and a line for each fix.
fn safe_splices<'a>(
    findings: impl Iterator<Item = &'a Reported>,
    warnings: &mut Vec<String>,
) -> (Vec<Splice>, Vec<String>) {
    // Keyed by place too, since each root that uses a base repeats its findings.
    let mut by_file: BTreeMap<&str, BTreeMap<Position, &Fix>> = BTreeMap::new();
    for reported in findings {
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
    let (mut splices, mut changes) = (Vec::new(), Vec::new());
    for (path, fixes) in by_file {
        let Some(splice) = fixes
            .values()
            .map(|fix| fix.splice.clone())
            .reduce(Splice::and)
        else {
            continue;
        };
        if is_sealed(splice.source()) {
            warnings.push(format!(
                "{path}: not fixed, because SOPS encrypts it or git ignores it"
            ));
        } else if respells_only(&splice, &splice.apply(), fixes.len()) {
            changes.extend(
                fixes
                    .iter()
                    .map(|(at, fix)| format!("{path}:{}: {}", at.line, fix.note)),
            );
            splices.push(splice);
        } else {
            warnings.push(format!(
                "{path}: not fixed, because the edit would change something else as well"
            ));
        }
    }
    (splices, changes)
}

/// The new text, by the file and the place of the key or value that it replaces.
type Respellings<'a> = HashMap<&'a str, HashMap<Range<usize>, String>>;

/// What the fixes are meant to make of a rendered tree.
fn respelt(node: &Node, edits: &Respellings) -> Node {
    let edit_of = |span: Option<Span>| {
        let span = span?;
        let text = edits.get(span.path())?.get(&span.range())?;
        parse_rendered(text, &span, Dialect::Kubectl).ok()?.pop()
    };
    if node.is_list() {
        return Node::list(node.items().iter().map(|item| respelt(item, edits)));
    } else if !node.is_map() {
        return edit_of(node.origin.span.clone()).unwrap_or_else(|| node.clone());
    }
    let mut map = Node::empty_map();
    for (key, child) in node.entries() {
        match edit_of(child.origin.label())
            .as_ref()
            .and_then(Node::as_str)
        {
            // A patch sets the key under its right name, and goes on winning.
            Some(name) if node.entry(name).is_some() => {}
            name => *map.slot(name.unwrap_or(key)) = respelt(child, edits),
        }
    }
    map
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
    let old = tokens(splice.source());
    let new = tokens(&Source::new("", edited.to_vec()));
    old.zip(new).is_some_and(|(old, new)| {
        old.len() == new.len() && old.iter().zip(&new).filter(|(a, b)| a != b).count() <= count
    })
}
