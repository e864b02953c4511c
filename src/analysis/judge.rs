//! Picks the roots to judge, and plans and checks each.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::comparison::Comparison;
use super::findings::{drop_known, report, run_rules};
use super::pairing::{IopPlace, Pairing, RenderedRoot};
use super::result::RootResult;
use super::settings::Cluster;
use super::side::Side;
use super::state::Analysis;
use super::summary::Summary;
use crate::error::Result;
use crate::finding::Severity;
use crate::istio::{Mesh, MeshVersion, Workload};
use crate::live::snapshot::Snapshot;
use crate::plan::{Model, Plan, PlanInputs, Policy};
use crate::render::{RenderedIop, Root, Use};
use crate::rules::{IopChange, Mode, RuleContext};

impl Analysis {
    /// Judges the roots in parallel, and returns what `keep` takes of each one's result. The rest is
    /// freed at once, so memory does not grow with the number of roots.
    pub fn compare<'c, T: Send>(
        &self,
        comparison: &'c Comparison,
        keep: impl Fn(RootResult<'c, '_>) -> T + Sync,
    ) -> Result<(Vec<T>, Summary)> {
        let new = &*comparison.new;
        let (mut touched, untouched): (Vec<&Root>, Vec<&Root>) = new
            .roots
            .all()
            .par_iter()
            .partition(|root| comparison.touches(root));
        touched.extend(comparison.strays());
        // All touched roots are paired, in scope or not, since an IstioOperator can move from one to another.
        let touched: Vec<RenderedRoot> = touched
            .into_par_iter()
            .map(|root| RenderedRoot::of(new, root))
            .collect();
        let parents: Vec<Pairing> = comparison
            .parents
            .iter()
            .map(|old| Pairing::new(new, old, &touched))
            .collect();
        let shipped = comparison
            .shipped
            .as_ref()
            .map(|old| Pairing::new(new, old, &touched));

        let judge = |new: &RenderedRoot<'c>, past: Option<Past>| {
            let (result, summary) = RootJudge::new(self, comparison, new)?.judge(new, past);
            let read = if new.rendered.is_empty() {
                None
            } else {
                Some(new.root)
            };
            Ok((keep(result), summary, read))
        };
        let of_touched = touched
            .par_iter()
            .enumerate()
            .filter(|(_, new)| comparison.asks_about(new.root));
        let of_untouched = untouched
            .into_par_iter()
            .filter(|root| comparison.audits(root));
        let outcomes: Vec<Result<_>> = of_touched
            .map(|(index, new)| {
                judge(
                    new,
                    Some(Past {
                        index,
                        parents: &parents,
                        shipped: shipped.as_ref(),
                    }),
                )
            })
            .chain(of_untouched.map(|root| judge(&RenderedRoot::of(new, root), None)))
            .collect();

        let (mut kept, mut summary, mut files) =
            (Vec::new(), Summary::new(comparison.mode), HashSet::new());
        // In order, so that the first failure is the same for any number of threads.
        for outcome in outcomes {
            let (one, covered, read) = outcome?;
            kept.push(one);
            summary.add(covered);
            files.extend(
                read.iter()
                    .flat_map(|root| root.inputs.files())
                    .filter(|&(_, how)| how == Use::Read),
            );
        }
        summary.files = files.len();
        if comparison.mode == Mode::Change {
            let unreadable = new.workspace().files.unreadable();
            summary.tally.unreadable_files =
                unreadable.filter(|(path, _)| path.is_manifest()).count();
        }
        Ok((kept, summary))
    }
}

/// Where to find the old sides of a root that the change touches.
#[derive(Clone, Copy)]
struct Past<'a> {
    /// Among the touched roots.
    index: usize,
    parents: &'a [Pairing<'a>],
    shipped: Option<&'a Pairing<'a>>,
}

/// What all IstioOperators of one root have in common.
struct RootJudge<'a> {
    analysis: &'a Analysis,
    comparison: &'a Comparison,
    cluster: Cluster,
    snapshot: Option<Arc<Snapshot>>,
}

impl<'a> RootJudge<'a> {
    fn new(analysis: &'a Analysis, comparison: &'a Comparison, new: &RenderedRoot) -> Result<Self> {
        let cluster = analysis.settings.cluster(&analysis.places, new.root);
        let is_needed = !cluster.live.is_empty() && !new.rendered.iops.is_empty();
        let snapshot = if is_needed {
            Some(analysis.services.snapshots.get(&cluster.live)?)
        } else {
            None
        };
        Ok(Self {
            analysis,
            comparison,
            cluster,
            snapshot,
        })
    }

    fn judge<'c, 'r>(
        &self,
        new: &'r RenderedRoot<'c>,
        past: Option<Past>,
    ) -> (RootResult<'c, 'r>, Summary) {
        let mode = if past.is_some() {
            self.comparison.mode
        } else {
            Mode::Audit
        };
        let iops = (0..new.rendered.iops.len())
            .into_par_iter()
            .map(|at| self.with_past(new, at, past))
            .collect();
        let context = context(mode, &self.comparison.new, new, iops);

        let mut found = run_rules(&self.analysis.settings, &context);
        if let (Mode::Change, Some(past)) = (mode, past) {
            drop_known(&self.analysis.settings, &mut found, || {
                self.old_contexts(&context, past)
            });
        }
        // A change does not fail over the warnings of a root that it leaves alone.
        let mildest = if mode == self.comparison.mode {
            Severity::Warning
        } else {
            Severity::Error
        };
        let (findings, suppressed) =
            report(self.analysis, self.comparison, new.root, found, mildest);

        let mut summary = Summary::new(mode);
        summary.tally.suppressed = suppressed;
        if mode != self.comparison.mode {
            summary.tally.only_audited = context.iops.len();
        }
        for iop in &context.iops {
            summary.count(iop, || self.analysis.describe(new.root));
        }
        (
            RootResult {
                root: new.root,
                rendered: &new.rendered,
                iops: context.iops,
                findings,
            },
            summary,
        )
    }

    fn with_past(&self, new: &RenderedRoot, at: usize, past: Option<Past>) -> IopChange {
        let iop = &new.rendered.iops[at];
        let version = self.version_of(iop);
        let Some(past) = past else {
            return self.plan(iop, &[], None, version);
        };
        let place = IopPlace {
            root: past.index,
            iop: at,
        };
        let parents: Vec<&RenderedIop> = past
            .parents
            .iter()
            .filter_map(|pairing| pairing.old_iop(place))
            .collect();
        let mut change = self.plan(
            iop,
            &parents,
            past.shipped.and_then(|pairing| pairing.old_iop(place)),
            version,
        );
        if let (Some(pairing), true) = (past.parents.first(), parents.is_empty()) {
            change.old_side_unchecked = pairing.obstacle(past.index, iop);
        }
        change
    }

    fn version_of(&self, iop: &RenderedIop) -> Option<MeshVersion> {
        self.cluster
            .version
            .or_else(|| Mesh::tagged_version(&iop.document))
    }

    /// Every side is modelled as `version`.
    fn plan(
        &self,
        iop: &RenderedIop,
        parents: &[&RenderedIop],
        shipped: Option<&RenderedIop>,
        version: Option<MeshVersion>,
    ) -> IopChange {
        let model = |iop: &RenderedIop| Model::new(&iop.document, version);
        let (new, shipped) = (model(iop), shipped.map(model));
        let parents: Vec<Model> = parents.iter().copied().map(model).collect();
        let (policy, staleness) = (
            self.cluster.policy.unwrap_or_else(Policy::standard),
            self.staleness(),
        );
        let plan = Plan::of(&PlanInputs {
            new: &new,
            parents: &parents,
            shipped: shipped.as_ref(),
            snapshot: self.snapshot.as_deref(),
            is_fresh: staleness.is_none(),
            policy,
            version,
        });
        let (own_version, snapshot) = (self.version_of(iop), self.snapshot.clone());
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

    fn staleness(&self) -> Option<(Duration, Duration)> {
        let (taken, _) = self.snapshot.as_ref()?.stamp.as_ref()?;
        let age = self.analysis.services.now.duration_since(*taken).ok()?;
        let limit = self.analysis.settings.max_snapshot_age;
        (age > limit).then_some((age, limit))
    }

    /// The roots that this one was before the change, each audited on its own.
    fn old_contexts<'p>(&self, new: &RuleContext, past: Past<'p>) -> Vec<RuleContext<'p>> {
        let mut contexts = Vec::new();
        for pairing in past.parents {
            for (old, successors) in pairing.old_roots(past.index, new.iops.len()) {
                let mut iops = Vec::new();
                for (at, iop) in old.rendered.iops.iter().enumerate() {
                    let version = successors
                        .get(&at)
                        .map_or_else(|| self.version_of(iop), |&own| new.iops[own].version);
                    iops.push(self.plan(iop, &[], None, version));
                }
                contexts.push(context(Mode::Audit, pairing.side(), old, iops));
            }
        }
        contexts
    }
}

fn context<'a>(
    mode: Mode,
    side: &Side,
    rendered_root: &'a RenderedRoot,
    iops: Vec<IopChange>,
) -> RuleContext<'a> {
    let RenderedRoot { root, rendered } = rendered_root;
    let workloads = iops.iter().flat_map(|iop| &iop.new.mesh.workloads);
    let names: Vec<&str> = workloads
        .map(|workload| workload.id.name.as_str())
        .collect();
    let manifests = root.neighbours(&side.kustomizer, rendered, &names);
    let neighbours = manifests
        .iter()
        .filter_map(|manifest| Workload::read(manifest, None, None))
        .collect();
    RuleContext {
        mode,
        root,
        rendered,
        iops,
        neighbours,
    }
}
