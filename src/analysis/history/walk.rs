//! Steps from each side to the one before, and keeps track of which install is which.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::{mem, thread};

use super::fate::History;
use super::lineage::{CommitEffect, InstallHistory, RootLabels, TodaysPlace};
use super::relevant::{RelevantCommit, RelevantCommits};
use crate::analysis::compare::Compared;
use crate::analysis::comparison::{Comparison, Task};
use crate::analysis::findings::Found;
use crate::analysis::reporter::Reporter;
use crate::analysis::result::{Findings, InstallKey, Reported, RootResult};
use crate::analysis::side::{OldSide, Side};
use crate::analysis::state::Analysis;
use crate::analysis::suppressions::Suppression;
use crate::error::Result;
use crate::files::{Commit, LogEntry, ReadError, TreePath};
use crate::finding::OffendingValue;
use crate::policy::PolicyChoice;
use crate::render::{Root, RootId, Use};
use crate::rules::{IGNORED_EDIT, InstallChange, ignored_edit};

/// By install of one side, the lineages that pass through it. A file that moves under
/// kustomize can become several.
type Followed = BTreeMap<InstallKey, Vec<usize>>;

/// The state of a walk back through the commits.
pub struct Walk<'a> {
    analysis: &'a Analysis,
    scope: &'a BTreeSet<TreePath>,
    /// The oldest side so far.
    side: Arc<Side>,
    followed: Followed,
    /// Whether to start a lineage for an install that does not last until today.
    follows_vanished: bool,
    /// Picks the roots whose commits are judged.
    pub is_watched: fn(&Root) -> bool,
    /// The roots of `side` that become one that cannot be judged today.
    doubted: HashSet<RootId>,
    /// The steps that wait for a side on which some install can be judged again.
    waiting: Vec<Step>,
    pub lineages: Vec<InstallHistory>,
    /// With its counts of commits, and no edits yet.
    pub history: History,
    /// Whether the clone lacks a file that some commit replaced.
    pub is_incomplete: bool,
}

/// From one commit's side to an older one.
struct Step {
    /// With its depth; `None` for the change that is being checked.
    commit: Option<(Arc<Commit>, usize)>,
    new: Arc<Side>,
    followed: Followed,
    changed: BTreeSet<TreePath>,
    renamed: HashMap<TreePath, TreePath>,
    unreadable: BTreeMap<TreePath, ReadError>,
    /// Whether it has been judged against a newer side already.
    is_repeat: bool,
}

impl<'a> Walk<'a> {
    pub fn new(analysis: &'a Analysis, start: &'a Comparison) -> Self {
        Self {
            analysis,
            scope: &start.scope,
            side: Arc::clone(&start.new),
            followed: Followed::new(),
            follows_vanished: false,
            is_watched: |_| true,
            doubted: HashSet::new(),
            waiting: Vec::new(),
            lineages: Vec::new(),
            history: History::default(),
            is_incomplete: false,
        }
    }

    pub fn follow(&mut self, key: InstallKey, names: Option<RootLabels>, policy: PolicyChoice) {
        self.followed.insert(key.clone(), vec![self.lineages.len()]);
        self.lineages
            .push(InstallHistory::new(TodaysPlace::At(key), names, policy));
    }

    pub fn follow_vanished(&mut self) {
        self.follows_vanished = true;
        // The list of ignored edits has no use for Helm releases, since no operator stands in their way.
        self.is_watched = |root| !root.gives_only_releases;
    }

    pub fn doubt(&mut self, root: &Root) {
        self.doubted.insert(root.id.clone());
        self.history.unjudged_roots += usize::from(root.inputs.lie_in(self.scope));
    }

    pub fn through(&mut self, log: impl Iterator<Item = Result<LogEntry>> + Send) -> Result<()> {
        thread::scope(|scope| {
            let relevant =
                RelevantCommits::read(scope, log, Arc::clone(&self.side), self.is_watched);
            // From outside rayon's threads, each small step would be handed to one of them and waited for.
            rayon::scope(|_| self.through_relevant(relevant))
        })
    }

    fn through_relevant(&mut self, mut relevant: RelevantCommits) -> Result<()> {
        if !self.has_more_to_learn() {
            return Ok(());
        }
        let (mut next, mut has_judged) = (relevant.next_from(&self.side), false);
        while self.has_more_to_learn()
            && let Some(current) = next?
        {
            // A clone that lacks even the newest of an install's old files has no history to speak of.
            if !has_judged {
                refuse_unfetched(&self.side, &current.old, &current.commit)?;
            }
            has_judged |= !current.is_incomplete;
            // The next side rests only on this one, and not on what the commit is found to do.
            let side = Arc::clone(&current.old.side);
            let judged;
            (next, judged) = rayon::join(|| relevant.next_from(&side), || self.step_over(current));
            judged?;
        }
        self.history.commits = relevant.count;
        Ok(())
    }

    fn has_more_to_learn(&self) -> bool {
        self.follows_vanished || !self.followed.is_empty() || !self.waiting.is_empty()
    }

    fn step_over(&mut self, mut relevant: RelevantCommit) -> Result<()> {
        if let Some(renamed) = relevant.find_renames.and_then(|find| find()) {
            relevant.old.renamed = renamed;
        }
        let (commit, unjudged) = (relevant.commit, self.history.unjudged_commits);
        self.side = relevant.new;
        self.step(&relevant.old, Some((Arc::clone(&commit), relevant.depth)))?;
        if relevant.is_incomplete {
            self.is_incomplete = true;
            self.history.unjudged_commits = unjudged + 1;
            self.history.newest_unjudged.get_or_insert(commit);
        }
        Ok(())
    }

    /// `commit` is the commit with its depth, or `None` for the change that is being checked.
    pub fn step(&mut self, old: &OldSide, commit: Option<(Arc<Commit>, usize)>) -> Result<()> {
        let mut steps = mem::take(&mut self.waiting);
        steps.push(Step {
            commit,
            new: Arc::clone(&self.side),
            followed: mem::take(&mut self.followed),
            changed: BTreeSet::new(),
            renamed: HashMap::new(),
            unreadable: old.unreadable.clone(),
            is_repeat: false,
        });
        for mut step in steps {
            step.reach_back_to(old);
            self.judge(step, &old.side)?;
        }
        self.doubted = doubted_before(&self.doubted, &self.side, old);
        self.side = Arc::clone(&old.side);
        Ok(())
    }

    fn judge(&mut self, mut step: Step, old: &Arc<Side>) -> Result<()> {
        let mut comparison = step.comparison(old);
        let mut policies = HashMap::new();
        for root in comparison.roots() {
            for (key, lineages) in step.followed.range(InstallKey::all_of(&root.id)) {
                let first = lineages.first().map(|&first| &self.lineages[first]);
                policies.extend(first.map(|first| (key.clone(), first.policy.clone())));
            }
        }
        comparison.policies_today = policies;
        let Compared { roots, loose, .. } = self.analysis.compare(&comparison, None, |result| {
            self.effects_of(&comparison, result)
        })?;
        let has_stray = |(path, findings): (&TreePath, &Findings)| {
            path.is_covered_by(self.scope) && !findings.gaps.is_empty()
        };
        if let Some((commit, _)) = &step.commit
            && !step.is_repeat
            && (roots.iter().any(|&(_, is_unjudged)| is_unjudged) || loose.iter().any(has_stray))
        {
            self.history.unjudged_commits += 1;
            self.history
                .newest_unjudged
                .get_or_insert_with(|| Arc::clone(commit));
        }

        let mut still_waiting = Followed::new();
        for effect in roots.into_iter().flat_map(|(effects, _)| effects) {
            let lineages = match step.followed.remove(&effect.key) {
                Some(lineages) => lineages,
                None if self.follows_vanished && !step.is_repeat => {
                    vec![self.start_vanished(&effect)]
                }
                None => continue,
            };
            for &index in &lineages {
                self.lineages[index].record(&effect, step.commit.as_ref());
            }
            if let Some(key) = effect.formerly {
                self.followed.entry(key).or_default().extend(lineages);
            } else if effect.is_waiting {
                still_waiting.insert(effect.key, lineages);
            }
        }
        let rest = mem::replace(&mut step.followed, still_waiting);
        self.follow_unchanged(rest, &step.new, &comparison.parents[0]);
        if !step.followed.is_empty() {
            self.waiting.push(Step {
                is_repeat: true,
                ..step
            });
        }
        Ok(())
    }

    /// For the installs in the roots that a step leaves alone.
    fn follow_unchanged(&mut self, mut installs: Followed, new: &Side, old: &OldSide) {
        // With the same roots all keys stay, so the many are kept and the few others are added to them.
        if old.shares_roots_with(new) && installs.len() > self.followed.len() {
            mem::swap(&mut installs, &mut self.followed);
        }
        for (key, lineages) in installs {
            if let Some(root) = old.counterpart(&key.root) {
                let root = root.id.clone();
                let followed = self.followed.entry(InstallKey { root, ..key });
                followed.or_default().extend(lineages);
            }
        }
    }

    fn start_vanished(&mut self, effect: &CommitEffect) -> usize {
        let today = if self.doubted.contains(&effect.key.root) {
            TodaysPlace::Unjudged
        } else {
            TodaysPlace::Removed
        };
        self.lineages.push(InstallHistory::new(
            today,
            effect.names.clone(),
            PolicyChoice::default(),
        ));
        self.lineages.len() - 1
    }

    /// Also says whether something in the root could not be judged.
    fn effects_of(&self, comparison: &Comparison, result: RootResult) -> (Vec<CommitEffect>, bool) {
        let names = RootLabels::of(self.analysis, result.root, self.scope);
        let mut effects = Vec::new();
        for (index, (iop, formerly)) in result.installs.into_iter().zip(result.formerly).enumerate()
        {
            let ignored = self.ignored_edits(comparison, result.root, index, &iop);
            effects.push(CommitEffect {
                key: InstallKey {
                    root: result.root.id.clone(),
                    index,
                },
                formerly,
                is_waiting: iop.old_side_unchecked.is_some(),
                names: names.clone(),
                old: iop.parents.into_iter().next().map(|parent| parent.document),
                plan: iop.plan,
                ignored,
            });
        }
        let mut gaps = result.findings.gaps.iter();
        let is_unjudged = gaps.any(|gap| gap.finding.offending != OffendingValue::OldSide);
        (
            effects,
            is_unjudged && names.is_some() && (self.is_watched)(result.root),
        )
    }

    /// From the plan, so that neither the config nor an `ignore` comment hides one. Each has the reason if it was accepted.
    fn ignored_edits(
        &self,
        comparison: &Comparison,
        root: &Root,
        index: usize,
        install: &InstallChange,
    ) -> Vec<(Reported, Option<String>)> {
        let (mut reporter, mut ignored) = (None, Vec::new());
        for (workload, field) in install.plan.fields() {
            let Some(mut finding) = ignored_edit::finding(install, workload, field) else {
                continue;
            };
            finding.iop = Some(index);
            let reporter =
                reporter.get_or_insert_with(|| Reporter::of_root(self.analysis, comparison, root));
            let settings = &self.analysis.settings;
            match reporter.place(Found::new(settings, &IGNORED_EDIT, finding, install.name())) {
                Some((one, Some(Suppression::Accepted(why)))) => ignored.push((one, Some(why))),
                Some((one, _)) => ignored.push((one, None)),
                None => {}
            }
        }
        ignored
    }
}

impl Step {
    /// Adds what one more commit changed and renamed.
    fn reach_back_to(&mut self, old: &OldSide) {
        self.changed.extend(old.changed.iter().cloned());
        let mut further = old.renamed.clone();
        for path in self.renamed.values_mut() {
            if let Some(older) = further.remove(path) {
                *path = older;
            }
        }
        for (path, older) in further {
            self.renamed.entry(path).or_insert(older);
        }
    }

    fn comparison(&self, old: &Arc<Side>) -> Comparison {
        let scope = if self.is_repeat {
            let followed = self.followed.keys();
            followed.map(|key| key.root.file.clone()).collect()
        } else {
            [TreePath::default()].into()
        };
        let mut old = OldSide::new(Arc::clone(old), self.changed.clone(), self.renamed.clone());
        old.unreadable.clone_from(&self.unreadable);
        let mut comparison = Comparison::new(Task::PastCommit, Arc::clone(&self.new), scope);
        comparison.parents.push(old);
        comparison
    }
}

/// The roots of the old side that become the doubted ones. One that is new may have replaced any that went.
fn doubted_before(doubted: &HashSet<RootId>, new: &Side, old: &OldSide) -> HashSet<RootId> {
    let mut before = HashSet::new();
    for id in doubted {
        match old.counterpart(id) {
            Some(root) => before.extend([root.id.clone()]),
            None => before.extend(old.gone_roots(new).iter().map(|root| root.id.clone())),
        }
    }
    before
}

fn refuse_unfetched(new: &Side, old: &OldSide, commit: &Commit) -> Result<()> {
    let files = old.side.files();
    for root in old.side.roots.all().iter().chain(new.roots.all()) {
        for (path, _) in root
            .inputs
            .among(&old.changed)
            .filter(|&(_, how)| how == Use::Read)
        {
            if files.read(path) == Err(ReadError::NotFetched) {
                return Err(LogEntry::lacks(path, commit));
            }
        }
    }
    Ok(())
}
