//! Picks the roots to judge, and plans and checks each.

use std::collections::HashSet;

use rayon::prelude::*;

use super::comparison::Comparison;
use super::dead_overrides;
use super::departures::{Pruned, broken_roots, pruned};
use super::findings::{
    Found, add_newly_shown, drop_known, drop_warnings, keep_for_upgrade, report, run_rules,
};
use super::pairing::{InstallIndex, Pairing, RenderedRoot};
use super::planner::{Before, Planner};
use super::question::Question;
use super::refresh::{is_refreshed, old_snapshot};
use super::result::{InstallKey, RootResult};
use super::side::Side;
use super::state::Analysis;
use super::summary::Summary;
use crate::error::Result;
use crate::istio::{MeshVersion, Workload};
use crate::plan::{Outcome, PastEdits, Plan, PlanInputs, Site};
use crate::policy::{Policy, PolicyChoice};
use crate::render::{Rendered, RenderedInstall, Root, Use};
use crate::rules::{InstallChange, Mode, Rule, RuleContext};
use crate::yaml::Node;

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
        touched.extend(
            comparison
                .dead_overrides
                .get_or_init(|| dead_overrides::find(self, comparison)),
        );
        // All touched roots are paired, in scope or not, since an install can move from one to another.
        let mut touched: Vec<RenderedRoot> = touched
            .into_par_iter()
            .map(|root| RenderedRoot::of(new, root))
            .collect();
        touched.extend(broken_roots(comparison));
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
            let planner = Planner {
                is_past: comparison.is_past,
                ..Planner::new(self, new)?
            };
            let (result, summary) = RootJudge {
                analysis: self,
                comparison,
                planner,
            }
            .judge(new, past)?;
            let read = if new.rendered.is_empty() {
                None
            } else {
                Some(new.root)
            };
            Ok((keep(result), summary, read))
        };
        let of_touched = touched.par_iter().enumerate().filter(|(_, new)| {
            comparison.asks_about(new.root) || is_refreshed(self, comparison, new.root)
        });
        let of_untouched = untouched
            .into_par_iter()
            .filter(|root| comparison.audits(root) || is_refreshed(self, comparison, root));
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
        if let Some(pairing) = parents.first().filter(|_| !comparison.is_past) {
            for pruned in pruned(comparison, pairing, &touched) {
                // While merging, the other parent may have deleted it already.
                if comparison
                    .parents
                    .iter()
                    .all(|old| old.side.roots.get(&pruned.root.id).is_some())
                {
                    kept.push(self.judge_pruned(comparison, pruned, &mut summary, &keep)?);
                }
            }
        }
        if comparison.mode == Mode::Change {
            let unreadable = new.workspace().files.unreadable();
            summary.tally.unreadable_files =
                unreadable.filter(|(path, _)| path.is_manifest()).count();
        }
        Ok((kept, summary))
    }

    fn judge_pruned<'c, T>(
        &self,
        comparison: &Comparison,
        Pruned { root, iop, pruning }: Pruned<'c>,
        summary: &mut Summary,
        keep: impl Fn(RootResult<'c, '_>) -> T,
    ) -> Result<T> {
        let mut old = RenderedRoot {
            root,
            rendered: Rendered::default(),
        };
        old.rendered.installs.push(iop);
        let (planner, iop) = (Planner::new(self, &old)?, &old.rendered.installs[0]);
        let context = RuleContext {
            installs: vec![planner.change(planner.site(root, iop, None), iop, &Before::default())],
            pruning: Some(pruning),
            ..RuleContext::new(comparison.mode, root, &old.rendered)
        };
        let found = run_rules(&self.settings, &context, |rule| rule.id == "mesh-removed");
        let sorted = report(self, comparison, root, found);
        summary.tally.operators += 1;
        summary.tally.suppressed += sorted.suppressed;
        Ok(keep(RootResult {
            root,
            rendered: &Rendered::default(),
            installs: Vec::new(),
            formerly: Vec::new(),
            findings: sorted.reported,
            accepted: sorted.accepted,
            hidden: sorted.hidden,
        }))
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

/// What all installs of one root have in common.
struct RootJudge<'a> {
    analysis: &'a Analysis,
    comparison: &'a Comparison,
    planner: Planner<'a>,
}

impl RootJudge<'_> {
    fn judge<'c, 'r>(
        &self,
        new: &'r RenderedRoot<'c>,
        past: Option<Past>,
    ) -> Result<(RootResult<'c, 'r>, Summary)> {
        let is_only_refreshed = past.is_none() && !self.comparison.audits(new.root);
        let mode = if past.is_some() || is_only_refreshed {
            self.comparison.mode
        } else {
            Mode::Audit
        };
        let (context, mut found) = match self.analysis.settings.upgrade_to {
            Some(version) if !self.comparison.is_past => self.find_for_upgrade(new, version)?,
            _ if is_only_refreshed => (self.context_of(mode, new, None), Vec::new()),
            _ => self.find(mode, new, past),
        };
        // A change does not fail over the warnings of a root that it leaves alone.
        if mode != self.comparison.mode {
            drop_warnings(&mut found);
        }
        if is_refreshed(self.analysis, self.comparison, new.root) {
            self.add_console_edits(new, past, &mut found);
        }
        let sorted = report(self.analysis, self.comparison, new.root, found);

        let mut summary = Summary::new(mode);
        summary.tally.suppressed = sorted.suppressed;
        if mode != self.comparison.mode {
            summary.tally.only_audited = context.installs.len();
        }
        let of_policy = sorted
            .reported
            .iter()
            .filter(|one| one.rule.needs_key_fields() || one.finding.rests_on_policy);
        let by_policy: HashSet<usize> = of_policy.filter_map(|one| one.finding.iop).collect();
        let mut formerly = Vec::new();
        for (index, iop) in context.installs.iter().enumerate() {
            summary.count(iop, || self.analysis.describe(new.root));
            summary.note_policy(iop, || {
                policy_decides(iop, mode, by_policy.contains(&index))
            });
            summary.questions.extend(Question::about(
                iop,
                new.root,
                index,
                self.comparison.traces_drift || iop.upgrade.is_some(),
            ));
            formerly.push(past.and_then(|past| {
                past.parents.first()?.old_key(InstallIndex {
                    root: past.index,
                    iop: index,
                })
            }));
        }
        Ok((
            RootResult {
                root: new.root,
                rendered: &new.rendered,
                installs: context.installs,
                formerly,
                findings: sorted.reported,
                accepted: sorted.accepted,
                hidden: sorted.hidden,
            },
            summary,
        ))
    }

    fn find<'r>(
        &self,
        mode: Mode,
        new: &'r RenderedRoot,
        past: Option<Past>,
    ) -> (RuleContext<'r>, Vec<Found>) {
        let context = self.context_of(mode, new, past);
        if self.comparison.is_past {
            let found = run_rules(&self.analysis.settings, &context, Rule::bears_on_history);
            return (context, found);
        }
        let mut found = run_rules(&self.analysis.settings, &context, |_| true);
        if let (Mode::Change, Some(past)) = (mode, past) {
            drop_known(&self.analysis.settings, &mut found, || {
                self.old_contexts(&context, past)
            });
        }
        (context, found)
    }

    /// Audits the root with the old snapshot and with the new one.
    fn add_console_edits(&self, new: &RenderedRoot, past: Option<Past>, found: &mut Vec<Found>) {
        let planner = Planner {
            snapshot: old_snapshot(self.analysis, self.comparison, new.root),
            cluster: self.planner.cluster.clone(),
            ..self.planner
        };
        let [now, before] = [self, &RootJudge { planner, ..*self }]
            .map(|judge| judge.context_of(Mode::Audit, new, past));
        add_newly_shown(&self.analysis.settings, found, now, before);
    }

    fn find_for_upgrade<'r>(
        &self,
        new: &'r RenderedRoot,
        to: MeshVersion,
    ) -> Result<(RuleContext<'r>, Vec<Found>)> {
        let installs = new.rendered.installs.iter().enumerate();
        let installs = installs.map(|(index, iop)| {
            self.planner
                .upgrade(new.root, iop, to, self.past_edits(new.root, index))
        });
        let upgraded = context(
            Mode::Audit,
            &self.comparison.new,
            new,
            installs.collect::<Result<_>>()?,
        );
        let mut found = run_rules(&self.analysis.settings, &upgraded, |_| true);
        keep_for_upgrade(
            &self.analysis.settings,
            &mut found,
            self.context_of(Mode::Audit, new, None),
        );
        Ok((upgraded, found))
    }

    fn context_of<'r>(
        &self,
        mode: Mode,
        new: &'r RenderedRoot,
        past: Option<Past>,
    ) -> RuleContext<'r> {
        let installs = (0..new.rendered.installs.len())
            .into_par_iter()
            .map(|at| self.with_past(new, at, past));
        if self.comparison.is_past {
            // No rule that judges the past looks at the neighbours, and finding them takes parsing.
            return RuleContext {
                installs: installs.collect(),
                ..RuleContext::new(mode, new.root, &new.rendered)
            };
        }
        RuleContext {
            was_sound: past.is_some_and(|past| {
                past.parents
                    .iter()
                    .all(|pairing| pairing.was_sound(past.index))
                    && !past.parents.is_empty()
            }),
            ..context(mode, &self.comparison.new, new, installs.collect())
        }
    }

    fn with_past(&self, new: &RenderedRoot, at: usize, past: Option<Past>) -> InstallChange {
        let iop = &new.rendered.installs[at];
        let key = || InstallKey {
            root: new.root.id.clone(),
            index: at,
        };
        let edits = self.past_edits(new.root, at);
        let Some(past) = past else {
            return self.planner.change(
                self.planner.site(new.root, iop, None),
                iop,
                &Before {
                    edits,
                    ..Before::default()
                },
            );
        };
        let place = InstallIndex {
            root: past.index,
            iop: at,
        };
        let parents: Vec<&RenderedInstall> = past
            .parents
            .iter()
            .filter_map(|pairing| pairing.old_install(place))
            .collect();
        let shipped = past.shipped.and_then(|pairing| pairing.old_install(place));
        let olds: Vec<&Node> = parents.iter().map(|old| &*old.document).collect();
        let elsewhere =
            PolicyChoice::infer(&olds, &[]).or(self.comparison.policies_today.get(&key()));
        let mut change = self.planner.change(
            self.planner.site(new.root, iop, Some(&elsewhere)),
            iop,
            &Before {
                parents,
                shipped,
                edits,
            },
        );
        if let (Some(pairing), true) = (past.parents.first(), change.parents.is_empty()) {
            change.old_side_unchecked = pairing.obstacle(past.index, iop);
        }
        change
    }

    fn past_edits(&self, root: &Root, index: usize) -> Option<&PastEdits> {
        self.comparison.past_edits.get()?.get(&InstallKey {
            root: root.id.clone(),
            index,
        })
    }

    /// The roots that this one was before the change, each audited on its own.
    fn old_contexts<'p>(&self, new: &RuleContext, past: Past<'p>) -> Vec<RuleContext<'p>> {
        let mut contexts = Vec::new();
        for pairing in past.parents {
            for (old, successors) in pairing.old_roots(past.index, new.installs.len()) {
                let mut installs = Vec::new();
                for (at, iop) in old.rendered.installs.iter().enumerate() {
                    let own = self.planner.site(old.root, iop, None);
                    let site = match successors.get(&at) {
                        Some(&successor) => Site {
                            is_synced: own.is_synced,
                            ..new.installs[successor].site.clone()
                        },
                        None => own,
                    };
                    installs.push(self.planner.change(site, iop, &Before::default()));
                }
                contexts.push(context(Mode::Audit, pairing.side(), old, installs));
            }
        }
        contexts
    }
}

/// Whether another policy would give other findings. `has_finding` says that one of them rests on this policy.
fn policy_decides(iop: &InstallChange, mode: Mode, has_finding: bool) -> bool {
    if has_finding || iop.site.policy.has_key_fields() {
        return has_finding;
    }
    let site = Site {
        policy: Policy::standard(),
        ..iop.site.clone()
    };
    let plan = Plan::of(&PlanInputs {
        new: &iop.new,
        parents: &iop.parents,
        shipped: None,
        site: &site,
        is_fresh: iop.staleness.is_none(),
        past_edits: None,
    });
    plan.fields().any(|(_, field)| match field.outcome {
        Outcome::Ignored => true,
        Outcome::Drifted | Outcome::Unenforced => mode == Mode::Audit || iop.parents.is_empty(),
        _ => false,
    })
}

fn context<'a>(
    mode: Mode,
    side: &Side,
    rendered_root: &'a RenderedRoot,
    installs: Vec<InstallChange>,
) -> RuleContext<'a> {
    let RenderedRoot { root, rendered } = rendered_root;
    let workloads = installs.iter().flat_map(|iop| &iop.new.mesh.workloads);
    let names: Vec<&str> = workloads
        .map(|workload| workload.id.name.as_str())
        .collect();
    let manifests = root.neighbours(&side.kustomizer, rendered, &names);
    let neighbours = manifests
        .iter()
        .filter_map(|manifest| Workload::read(manifest, None, None))
        .collect();
    RuleContext {
        installs,
        neighbours,
        ..RuleContext::new(mode, root, rendered)
    }
}
