//! One project's sides, opened and ready to be compared.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::{iter, thread};

use super::baseline::{GitChange, GitHistory, copy_diff};
use super::project::Project;
use super::request::{Baseline, Request};
use super::{hook, when};
use crate::analysis::{
    Analysis, Compared, Comparison, HistoryQuery, KnownEdits, OldSide, RootResult, Side, Tracing,
    resizes,
};
use crate::error::{Error, Result};
use crate::files::{Cache, Diff, LogEntry, ReadError, Selection, TrackedFile, Tree, TreePath};
use crate::host::{Disk, GitState, Repository, absolute, kind_of};
use crate::istio::load_tables;
use crate::plan::PastEdits;
use crate::prefilter::{Prefilter, may_have_unstaged_edits, may_matter};
use crate::rules::Mode;

/// The sides of one project, with their analysis.
pub struct Session {
    pub analysis: Analysis,
    pub comparison: Comparison,
    pub has_baseline: bool,
    /// What lies behind the old side, or with none behind the new one.
    pub past: Option<GitHistory>,
    /// What git's history has answered, so that an editor does not ask again on each keystroke.
    answers: Cache<Arc<PastEdits>, HistoryQuery>,
}

impl Session {
    /// `None` if the change cannot concern any IstioOperator.
    pub fn open(request: &Request, mut project: Project) -> Result<Option<Self>> {
        let change = match (&request.baseline, &project.repository) {
            (Baseline::Copy(older), _) => {
                return Self::against_copy(request, project, older).map(Some);
            }
            (Baseline::Audit, _) | (_, None) => return Self::audit(request, project).map(Some),
            (Baseline::Since { when, head }, Some(repository)) => {
                let head = repository.commit(head.as_deref().unwrap_or("HEAD"))?;
                let history = GitHistory::behind(repository, &head);
                return Self::with_past(request, &project, history, when).map(Some);
            }
            (Baseline::Staged, Some(repository)) => GitChange {
                named: project.scope.clone(),
                ..GitChange::staged(repository)?
            },
            (Baseline::Revision { base, head }, Some(repository)) => GitChange {
                named: project.scope.clone(),
                ..GitChange::since(repository, base, head.as_deref())?
            },
            (Baseline::Hook, Some(repository)) => hook::change(
                repository,
                request.environment.hook_range.as_ref(),
                &mut project.scope,
            )?,
        };
        Self::against_git(request, &project, change)
    }

    /// What `keep` takes of each root's result. Git's history is read only when a plan depends on it.
    pub fn judge<'c, T: Send>(
        &self,
        comparison: &'c Comparison,
        tracing: Tracing,
        keep: impl Fn(&Analysis, RootResult<'c, '_>) -> T + Sync,
    ) -> Result<Compared<T>> {
        let ask = self
            .past
            .as_ref()
            .map(|past| move |queries| self.ask_history(past, comparison, queries));
        let ask = ask.as_ref().map(|ask| (tracing, ask as _));
        self.analysis
            .compare(comparison, ask, |result| keep(&self.analysis, result))
    }

    fn ask_history(
        &self,
        past: &GitHistory,
        comparison: &Comparison,
        queries: Vec<HistoryQuery>,
    ) -> Result<KnownEdits> {
        let mut edits = KnownEdits::new();
        let unanswered: Vec<_> = queries
            .iter()
            .filter(|query| self.answers.get(query).is_none())
            .cloned()
            .collect();
        if !unanswered.is_empty() {
            edits = self
                .analysis
                .past_edits(comparison, unanswered, past.log()?)?;
        }
        for query in queries {
            let answer = self
                .answers
                .get_or_make(&query, || edits.remove(&query.install).unwrap_or_default());
            edits.insert(query.install, answer);
        }
        Ok(edits)
    }

    pub fn audit(request: &Request, project: Project) -> Result<Self> {
        let selection = selection(request, &project, project.scope.clone(), &Diff::default());
        let Some(repository) = &project.repository else {
            return Self::scan(request, &project, project.tree_on_disk(), selection);
        };
        let disk = Arc::new(Disk::stamping(project.places.tree.clone()));
        // git is asked while the scan runs.
        let (session, staged) = thread::scope(|scope| {
            let staged = scope.spawn(|| {
                let head = repository.find_commit("HEAD")?;
                let tracked = repository.tracked(&GitState::Index).ok()?;
                Some((repository.is_staged(&head), head, tracked))
            });
            (
                Self::scan(request, &project, disk.clone(), selection),
                staged.join(),
            )
        });
        let mut session = session?;
        // An audit needs no git, so without a working one there is just no baseline.
        let Ok(Some((is_head_staged, head, tracked))) = staged else {
            return Ok(session);
        };
        let files = session.comparison.new.files();
        let unscanned = files.unscanned(&tracked);
        let is_clean = || !may_have_unstaged_edits(&tracked, disk.stamp_with(&unscanned));
        let diff = if is_head_staged && is_clean() {
            Ok(Diff::default())
        } else {
            repository.full_diff(&head, &GitState::WorkingTree)
        };
        session.add_hidden_files(repository, &unscanned);
        if let Ok(diff) = diff {
            session.past = Some(GitHistory::behind(repository, &head));
            let change = GitChange {
                is_uncommitted: true,
                ..GitChange::new(head, GitState::WorkingTree, diff)
            };
            session.has_baseline = change.diff.is_empty()
                || session.add_git_sides(request, repository, change).is_ok();
        }
        Ok(session)
    }

    fn with_past(
        request: &Request,
        project: &Project,
        past: GitHistory,
        when: &str,
    ) -> Result<Self> {
        let since = when::resolve(&past.repository, when, request.environment.now)?;
        let tree = past.repository.tree(&GitState::Commit(past.head.clone()))?;
        let nothing = Diff::default();
        check_scope(project, &*tree, &nothing)?;
        let selection = selection(request, project, project.scope.clone(), &nothing);
        Ok(Self {
            past: Some(GitHistory { since, ..past }),
            ..Self::scan(request, project, tree, selection)?
        })
    }

    fn against_copy(request: &Request, project: Project, older: &Path) -> Result<Self> {
        let diff = copy_diff(&project, older)?;
        let selection = selection(request, &project, project.scope.clone(), &diff);
        let mut session = Self::scan(request, &project, project.tree_on_disk(), selection)?;
        session.add_old_entries(&diff);
        let old = OldSide::from_diff(&session.comparison.new, diff);
        // A renderer that failed earlier in the pipe leaves nothing, and its status is lost.
        if project.is_empty_stream() && !old.side.roots.all().is_empty() {
            return Err(
                Error::new("the input is empty, but the baseline has an IstioOperator")
                    .help("check that the command before the pipe succeeds"),
            );
        }
        session.comparison.parents.push(old);
        Ok(Self {
            has_baseline: true,
            ..session
        })
    }

    fn against_git(
        request: &Request,
        project: &Project,
        change: GitChange,
    ) -> Result<Option<Self>> {
        let Some(repository) = &project.repository else {
            return Ok(None);
        };
        let tree = repository.tree(&change.state)?;
        check_scope(project, &*tree, &change.diff)?;
        check_required_files(request, project, &*tree)?;
        let is_input = |path: &TreePath| {
            (change.named.contains(path) && !path.is_manifest())
                || request.config.names_as_input(&project.places, path)
        };
        let needs_roots = request.needs_roots
            || !request.config.settings.chosen.is_empty()
            || !change.also_audited.is_empty()
            || change.diff.old.keys().any(is_input);
        let tracked = || repository.tracked(&change.state);
        let prefilter = request.environment.prefilter;
        if !needs_roots && !may_matter(prefilter, &change.diff, &*tree, tracked, resizes)? {
            return Ok(None);
        }
        // Git tracks the changed files even if `.gitignore` covers them.
        let mut named = change.named.clone();
        let changed = change.diff.old.keys();
        named.extend(changed.filter(|path| path.is_manifest()).cloned());
        let selection = selection(request, project, named, &change.diff);
        let mut session = if change.state == GitState::WorkingTree {
            let mut session =
                repository.while_listing(|| Self::scan(request, project, tree, selection))?;
            let tracked = repository.tracked(&GitState::Index)?;
            let unscanned = session.comparison.new.files().unscanned(&tracked);
            session.add_hidden_files(repository, &unscanned);
            session
        } else {
            Self::scan(request, project, tree, selection)?
        };
        session.past = Some(GitHistory::behind(repository, &change.base));
        session.add_git_sides(request, repository, change)?;
        Ok(Some(Self {
            has_baseline: true,
            ..session
        }))
    }

    /// An entry of `layers` or `helm` that the change removes counts for both sides.
    fn add_old_entries(&mut self, diff: &Diff) {
        if let Some(side) = self.comparison.new.with_entries_of(&diff.old) {
            self.comparison.new = Arc::new(side);
        }
    }

    fn add_hidden_files(&mut self, repository: &Repository, unscanned: &[&TrackedFile]) {
        let new = &self.comparison.new;
        let hidden = repository.hidden_files(unscanned, new.files().selection());
        if !hidden.is_empty() {
            self.comparison.new = Arc::new(new.amend(hidden));
        }
    }

    fn scan(
        request: &Request,
        project: &Project,
        tree: Arc<dyn Tree>,
        selection: Selection,
    ) -> Result<Self> {
        check_required_files(request, project, &*tree)?;
        // Nothing waits for this thread, so a tree without an install is no slower.
        let _ = thread::Builder::new().spawn(load_tables);
        let (config, places) = (&request.config, &project.places);
        let mut options = config.render_options(places, absolute);
        // The config in use is the one on disk, and a revision has its own entries.
        if let Some((path, read)) = options
            .config
            .as_ref()
            .filter(|_| !request.baseline.reads_disk())
            && let Some(mut own) = tree.read(path).ok().and_then(read)
        {
            own.add_missing(&options.listed, |path| tree.entry(path).is_some());
            options.listed = own;
        }
        if project.repository.is_some() {
            let top = places.tree.clone();
            let ask_git = move || {
                Repository::around(&top, Prefilter::On)
                    .map(|repository| repository.remote_urls())
                    .unwrap_or_default()
            };
            options.remote_urls = Some(LazyLock::new(Box::new(ask_git)));
        }
        let analysis = Analysis {
            places: places.clone(),
            settings: Arc::clone(&config.settings),
            options: Arc::new(options),
            prefilter: request.environment.prefilter,
            services: request.services.clone(),
        };
        let new = Arc::new(analysis.open(tree, selection));
        let session = Self {
            analysis,
            comparison: Comparison::new(request.task(), new, project.scope.clone()),
            has_baseline: false,
            past: None,
            answers: Cache::default(),
        };
        if request.baseline.mode() == Mode::Audit {
            let is_needed = |path: &TreePath| {
                path.is_covered_by(&project.scope)
                    || project.scope.iter().any(|asked| asked.is_within(path))
            };
            session.refuse_unreadable(&session.comparison.new, is_needed)?;
        }
        Ok(session)
    }

    fn add_git_sides(
        &mut self,
        request: &Request,
        repository: &Repository,
        change: GitChange,
    ) -> Result<()> {
        let (other_parents, shipped) = rayon::join(
            || change.other_parents(repository, &request.environment.merge_heads),
            || change.shipped(repository),
        );
        self.add_old_entries(&change.diff);
        let new = &self.comparison.new;
        let changed: BTreeSet<TreePath> = change.diff.old.keys().cloned().collect();
        let old = OldSide::from_diff(new, change.diff);
        for side in [new, &old.side] {
            self.refuse_unreadable(side, |path| path.is_manifest() && changed.contains(path))?;
        }
        self.comparison.shipped = shipped?.map(|diff| OldSide::from_diff(new, diff));
        self.comparison.parents = iter::once(old)
            .chain(
                other_parents?
                    .into_iter()
                    .map(|diff| OldSide::from_diff(new, diff)),
            )
            .collect();
        self.comparison.also_audited = change.also_audited;
        Ok(())
    }

    fn refuse_unreadable(&self, side: &Side, is_needed: impl Fn(&TreePath) -> bool) -> Result<()> {
        let Some((path, error)) = side.files().unreadable().find(|(path, error)| {
            is_needed(path) && !matches!(error, ReadError::Submodule | ReadError::GarbledName)
        }) else {
            return Ok(());
        };
        let refusal = Error::about(self.analysis.places.shown(path), error);
        if *error == ReadError::NotFetched && self.comparison.task.mode() == Mode::Audit {
            return Err(refusal.help(LogEntry::IF_PARTIAL));
        } else if *error == ReadError::NotFetched {
            return Err(refusal.help(
                "iop-lint never fetches: in a partial clone, run `git diff` on the same revisions first",
            ));
        }
        Err(refusal)
    }
}

/// Each path that was asked about must be in the tree, in the change or on the disk.
fn check_scope(project: &Project, tree: &dyn Tree, diff: &Diff) -> Result<()> {
    let scope = project.scope.iter();
    for path in scope.filter(|path| !path.is_top() && !diff.covers(path)) {
        if tree.entry(path).is_none() && kind_of(&project.places.on_disk(path)).is_err() {
            return Err(Error::about(project.places.shown(path), ReadError::Missing));
        }
    }
    Ok(())
}

/// The config is the one on disk, and the tree may be a revision, so a file in either will do.
fn check_required_files(request: &Request, project: &Project, tree: &dyn Tree) -> Result<()> {
    let exists = |location: &PathBuf| {
        kind_of(location).is_ok()
            || project
                .places
                .in_tree(location)
                .is_some_and(|path| tree.entry(&path).is_some())
    };
    match request
        .config
        .required
        .iter()
        .find(|required| !required.locations.iter().any(exists))
    {
        Some(missing) => Err(missing.if_missing.clone()),
        None => Ok(()),
    }
}
/// What the scan takes: the manifests, `named`, and all that changed but prose.
fn selection(
    request: &Request,
    project: &Project,
    named: BTreeSet<TreePath>,
    diff: &Diff,
) -> Selection {
    let is_text = |path: &&TreePath| !path.is_manifest() && !path.is_prose() && !path.is_archive();
    Selection {
        audited: if request.baseline.mode() == Mode::Audit {
            project.scope.clone()
        } else {
            BTreeSet::new()
        },
        named,
        texts: diff.old.keys().filter(is_text).cloned().collect(),
        is_ignored: project
            .is_ignored(request.environment.prefilter)
            .filter(|_| request.baseline.reads_disk()),
        progress: Arc::clone(&request.progress),
        ..request.config.selection(&project.places)
    }
}
