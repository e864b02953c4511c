//! Picks the roots to judge, and builds the context of each.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use rayon::prelude::*;

use super::Baseline;
use super::pairing::{Pairing, RenderedRoot, is_affected};
use super::session::Session;
use super::snapshots::{Claim, Snapshots};
use crate::config::Cluster;
use crate::error::Result;
use crate::istio::{Mesh, MeshVersion, Workload};
use crate::live::snapshot::{Snapshot, export_command};
use crate::output::Tally;
use crate::plan::{Model, Plan, PlanInputs, Policy};
use crate::render::{Operator, Rendered, Root, Workspace};
use crate::rules::{IopChange, Mode, RuleContext};

/// One root to judge. It lives as long as `'s`, and what was rendered for it as long as `'r`.
pub struct Case<'s, 'r> {
    pub root: &'s Root,
    pub context: RuleContext<'r>,
    /// The hook audits a file that did not change, but only for errors.
    pub(super) errors_only: bool,
    /// For each parent, and this root's index there.
    history: Option<(&'r [Pairing<'r>], usize)>,
    stage: &'r Stage<'r>,
}

/// What a case adds to the summary.
#[derive(Default)]
pub struct Coverage {
    pub tally: Tally,
    pub files: Vec<Arc<str>>,
    pub claims: Vec<Claim>,
}

/// What all IstioOperators of one root have in common.
struct Stage<'a> {
    session: &'a Session<'a>,
    cluster: Cluster,
    snapshot: Option<Arc<Snapshot>>,
}

/// An IstioOperator's earlier selves.
#[derive(Default)]
struct Past<'a> {
    parents: Vec<&'a Operator>,
    shipped: Option<&'a Operator>,
}

pub fn judge<'s, T: Send>(
    session: &'s Session,
    snapshots: &Snapshots,
    visit: impl Fn(Case<'s, '_>) -> T + Sync,
) -> Result<Vec<(T, Coverage)>> {
    let is_changed =
        |root: &&Root| session.parents.first().is_some_and(|old| is_affected(session, old, root));
    let (changed, unchanged): (Vec<&Root>, Vec<&Root>) =
        session.layout.roots().par_iter().partition(is_changed);
    // All changed roots are paired, in scope or not, since an IstioOperator can move from one to another.
    let changed: Vec<RenderedRoot> =
        changed.into_par_iter().map(|root| (root, root.render(&session.workspace))).collect();
    let parents: Vec<Pairing> =
        session.parents.iter().map(|side| Pairing::new(session, side, &changed)).collect();
    let shipped = session.shipped.as_ref().map(|side| Pairing::new(session, side, &changed));

    let run = |root: &'s Root, rendered: &Rendered, index: Option<usize>| {
        let cluster =
            session.request.settings.cluster(&session.project.root, &root.anchors().collect::<Vec<_>>());
        let live = if rendered.operators.is_empty() { &[][..] } else { &cluster.live };
        let stage = Stage { session, snapshot: snapshots.get(live)?, cluster };
        let iop = |(at, operator): (usize, &Operator)| {
            let Some(index) = index else { return stage.iop(operator, &Past::default(), None) };
            let past = Past {
                parents: parents.iter().filter_map(|pairing| pairing.old_operator((index, at))).collect(),
                shipped: shipped.as_ref().and_then(|pairing| pairing.old_operator((index, at))),
            };
            let old_side_unchecked = parents
                .first()
                .filter(|_| past.parents.is_empty())
                .and_then(|pairing| pairing.gap(index, root, operator));
            IopChange { old_side_unchecked, ..stage.iop(operator, &past, None) }
        };
        let is_audit = session.request.baseline == Baseline::None;
        let mode = if is_audit || index.is_none() { Mode::Audit } else { Mode::Change };
        let iops = rendered.operators.par_iter().enumerate().map(iop).collect();
        let context = context(mode, root, rendered, iops, &session.workspace);
        let coverage = coverage(session, &context);
        let history = index.map(|index| (&parents[..], index));
        Ok((
            visit(Case { root, context, errors_only: !is_audit && index.is_none(), history, stage: &stage }),
            coverage,
        ))
    };

    let scope = &session.project.scope;
    let is_asked_for = |root: &Root| {
        root.reads_any(scope)
            || root.siblings_in(scope).any(|path| session.workspace.files.marks(path).workload)
    };
    let was_asked_for = |root: &Root| {
        session
            .parents
            .first()
            .and_then(|old| old.counterpart(&root.id))
            .is_some_and(|old| old.reads_any(scope))
    };
    let audits_unchanged = matches!(session.request.baseline, Baseline::None | Baseline::Hook(_));
    let of_changed =
        changed.par_iter().enumerate().filter(|(_, (root, _))| is_asked_for(root) || was_asked_for(root));
    let of_unchanged = unchanged.into_par_iter().filter(|root| audits_unchanged && root.reads_any(scope));
    let results: Vec<Result<_>> = of_changed
        .map(|(index, (root, rendered))| run(root, rendered, Some(index)))
        .chain(of_unchanged.map(|root| run(root, &root.render(&session.workspace), None)))
        .collect();
    // Collected in two steps, so that the first failure is the same for any number of threads.
    results.into_iter().collect()
}

impl Stage<'_> {
    /// `modelled_as` gives an old side the new side's version.
    fn iop(&self, operator: &Operator, past: &Past, modelled_as: Option<Option<MeshVersion>>) -> IopChange {
        let own_version = self.cluster.version.or_else(|| Mesh::tagged_version(&operator.document));
        let (version, policy) =
            (modelled_as.unwrap_or(own_version), self.cluster.policy.unwrap_or_else(Policy::standard));
        let model = |operator: &Operator| Model::new(&operator.document, version);
        let (new, parents): (_, Vec<_>) =
            (model(operator), past.parents.iter().copied().map(model).collect());
        let limit = self.session.request.settings.max_snapshot_age;
        let stamp = self.snapshot.as_ref().and_then(|snapshot| snapshot.stamp.as_ref());
        let staleness = stamp
            .and_then(|(time, _)| SystemTime::now().duration_since(*time).ok())
            .filter(|&age| age > limit)
            .map(|age| (age, limit));
        let (shipped, snapshot) = (past.shipped.map(model), self.snapshot.clone());
        let is_fresh = staleness.is_none();
        let plan = Plan::of(&PlanInputs {
            new: &new,
            parents: &parents,
            shipped: shipped.as_ref(),
            snapshot: snapshot.as_deref(),
            is_fresh,
            policy,
            version,
        });
        IopChange {
            new,
            parents,
            old_side_unchecked: None,
            plan,
            policy,
            version,
            own_version,
            snapshot,
            staleness,
        }
    }
}

impl Case<'_, '_> {
    /// The roots that this one was before the change, each audited on its own.
    pub(super) fn old_scenes(&self) -> Vec<RuleContext<'_>> {
        let Some((pairings, index)) = self.history else { return Vec::new() };
        let old_scene = |pairing: &Pairing, (root, rendered), successors: HashMap<usize, usize>| {
            let iop = |(at, operator): (usize, &Operator)| {
                let successor = successors.get(&at).and_then(|&own| self.context.iops.get(own));
                self.stage.iop(operator, &Past::default(), successor.map(|new| new.version))
            };
            let rendered: &Rendered = rendered;
            context(
                Mode::Audit,
                root,
                rendered,
                rendered.operators.iter().enumerate().map(iop).collect(),
                &pairing.side().workspace,
            )
        };
        let roots = pairings.iter().flat_map(|pairing| {
            pairing.old_roots(index, self.context.iops.len()).into_iter().map(move |old| (pairing, old))
        });
        roots
            .map(|(pairing, ((root, rendered), successors))| {
                old_scene(pairing, (*root, rendered), successors)
            })
            .collect()
    }
}

fn context<'a>(
    mode: Mode,
    root: &'a Root,
    rendered: &'a Rendered,
    iops: Vec<IopChange>,
    workspace: &Workspace,
) -> RuleContext<'a> {
    let workloads = iops.iter().flat_map(|iop| &iop.new.mesh.workloads);
    let manifests = root.workloads(
        workspace,
        rendered,
        &workloads.map(|workload| workload.id.name.as_str()).collect::<Vec<_>>(),
    );
    let neighbours = manifests.iter().filter_map(|manifest| Workload::read(manifest, None, None)).collect();
    RuleContext { mode, root, rendered, iops, neighbours }
}

fn coverage(session: &Session, context: &RuleContext) -> Coverage {
    let mut coverage = Coverage::default();
    if !context.iops.is_empty() || !context.rendered.gaps.is_empty() {
        coverage.files = context.root.decisive_inputs().cloned().collect();
    }
    for iop in &context.iops {
        let tally = &mut coverage.tally;
        tally.operators += 1;
        let Some(snapshot) = &iop.snapshot else {
            tally.without_snapshot += 1;
            tally.enforced_blindly += usize::from(iop.plan.is_enforced);
            continue;
        };
        let existing: Vec<_> = iop.plan.workloads.iter().filter(|workload| !workload.is_created).collect();
        let seen = existing.iter().filter(|workload| workload.is_in_snapshot).count();
        tally.unseen_workloads += existing.len() - seen;
        // What a change adds is not in the cluster yet, so its absence says nothing of the snapshot.
        let is_added = context.mode == Mode::Change && iop.parents.is_empty();
        coverage.claims.push(Claim {
            snapshot: Arc::clone(snapshot),
            operator: iop.name(),
            place: session.place(context.root),
            is_matched: (seen > 0 || !(existing.is_empty() || is_added)).then_some(seen > 0),
            export_command: export_command(&iop.namespaces()),
        });
    }
    coverage
}
