//! An audit that stays in memory, for an editor. The tree is scanned once, and unsaved text is laid over it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::plan::plans_of;
use super::project::Project;
use super::request::Request;
use super::session::Session;
use crate::analysis::{
    Compared, Comparison, Findings, OldSide, Reported, Side, Summary, Task, Tracing,
};
use crate::error::Result;
use crate::files::{CONFIG_NAME, Content, Places, TreePath};
use crate::host::UnsavedFiles;
use crate::install::Install;
use crate::istio::MeshVersion;
use crate::output::Report;
use crate::output::plan::Hovered;
use crate::render::{Root, RootId, Use};
use crate::rules::Mode;
use crate::yaml::{Node, Span};

/// The scan and the findings of one folder, kept between keystrokes.
pub struct CachedAudit {
    session: Session,
    /// The config and the snapshots, wherever they may appear. An edit to one takes a new `CachedAudit`.
    pub settings_files: BTreeSet<PathBuf>,
    git_files: Vec<PathBuf>,
    unsaved: BTreeMap<TreePath, Arc<[u8]>>,
    /// The session's side, with `unsaved` over it.
    side: Arc<Side>,
    /// `None` until all have been judged.
    roots: Option<BTreeMap<RootId, KnownRoot>>,
    /// By file, the findings that belong to no root.
    loose: BTreeMap<TreePath, Findings>,
}

struct KnownRoot {
    findings: Vec<Reported>,
    /// As of the last text that could be read.
    version: Option<MeshVersion>,
}

impl CachedAudit {
    pub fn open(request: &Request) -> Result<Self> {
        let folder = request.paths.first().map(PathBuf::as_path);
        let project = Project::of(request, folder.unwrap_or(Path::new(".")))?;
        let git_files = project
            .repository
            .as_ref()
            .map(|repository| repository.state_files())
            .unwrap_or_default();
        let settings = &request.config.settings;
        let configs = request
            .environment
            .working_directory
            .ancestors()
            .map(|folder| folder.join(CONFIG_NAME));
        let session = Session::audit(request, project)?;
        Ok(Self {
            settings_files: configs
                .chain(settings.snapshot_files().chain(&settings.config).cloned())
                .collect(),
            git_files,
            unsaved: BTreeMap::new(),
            side: Arc::clone(&session.comparison.new),
            roots: None,
            loose: BTreeMap::new(),
            session,
        })
    }

    pub fn places(&self) -> &Places {
        &self.session.analysis.places
    }

    pub fn has_baseline(&self) -> bool {
        self.session.has_baseline
    }

    /// The files whose change on the disk outdates the scan, as far as that can be known without another.
    pub fn watched_files(&self) -> BTreeSet<PathBuf> {
        let roots = self.session.comparison.new.roots.all().iter();
        let inputs = roots.flat_map(|root| root.inputs.files());
        let read = inputs
            .filter(|&(_, how)| how >= Use::Sought)
            .map(|(path, _)| self.places().on_disk(path));
        read.chain(self.settings_files.iter().chain(&self.git_files).cloned())
            .collect()
    }

    /// Judges again the roots that read a file whose text is not what it was at the last call.
    pub fn update(&mut self, unsaved: &UnsavedFiles) -> Result<()> {
        let in_tree = |(file, text): (&PathBuf, &Arc<[u8]>)| {
            Some((self.places().in_tree(file)?, Arc::clone(text)))
        };
        let unsaved: BTreeMap<TreePath, Arc<[u8]>> = unsaved.iter().filter_map(in_tree).collect();
        let mut edited: BTreeSet<TreePath> =
            unsaved.keys().chain(self.unsaved.keys()).cloned().collect();
        edited.retain(|path| unsaved.get(path) != self.unsaved.get(path));
        if edited.is_empty() && self.roots.is_some() {
            return Ok(());
        }
        let amendments = unsaved
            .iter()
            .map(|(path, text)| (path.clone(), Some(Content::Bytes(Arc::clone(text)))));
        let side = Arc::new(self.session.comparison.new.amend(amendments.collect()));
        let before = std::mem::replace(&mut self.side, side);
        self.unsaved = unsaved;

        // If this fails, the next call starts afresh.
        let earlier = self.roots.take();
        let same_roots = before.roots.all().iter().map(|root| &root.id).eq(self
            .side
            .roots
            .all()
            .iter()
            .map(|root| &root.id));
        // A release is judged beside the others of its cluster.
        let edits_release = self
            .side
            .roots
            .all()
            .iter()
            .any(|root| root.has_releases() && root.inputs.among(&edited).next().is_some());
        let is_partial = earlier.is_some() && same_roots && !edits_release;
        let mut scope = self.session.comparison.scope.clone();
        if is_partial {
            let reads_one = |root: &&Root| {
                root.inputs.among(&edited).next().is_some()
                    || root.siblings_in(&edited).next().is_some()
            };
            let readers = before
                .roots
                .all()
                .iter()
                .chain(self.side.roots.all())
                .filter(reads_one);
            scope = readers
                .map(|root| &root.id.file)
                .chain(&edited)
                .cloned()
                .collect();
        }
        let comparison = self.comparison(scope);
        let Compared {
            roots: judged,
            loose,
            summary,
        } = self
            .session
            .judge(&comparison, Tracing::ForFindings, |_, result| {
                let version = result.installs.iter().find_map(|iop| iop.cluster.version);
                let findings = result.findings.reported;
                (result.root, KnownRoot { findings, version })
            })?;
        // Whether a snapshot fits its clusters can be told only from all of them.
        if !is_partial {
            summary.check_snapshots()?;
        }
        let (mut earlier, mut roots) = (earlier.unwrap_or_default(), BTreeMap::new());
        for (root, mut now) in judged
            .into_iter()
            .filter(|(root, _)| root.inputs.lie_in(&self.session.comparison.scope))
        {
            now.version = now
                .version
                .or(earlier.get(&root.id).and_then(|then| then.version));
            roots.insert(root.id.clone(), now);
        }
        earlier.retain(|id, _| is_partial && !comparison.scope.contains(&id.file));
        earlier.extend(roots);
        self.roots = Some(earlier);
        self.loose
            .retain(|file, _| is_partial && !comparison.scope.contains(file));
        self.loose.extend(loose);
        Ok(())
    }

    fn comparison(&self, scope: BTreeSet<TreePath>) -> Comparison {
        let mut comparison = Comparison::new(Task::Audit, Arc::clone(&self.side), scope);
        if self.has_baseline() {
            let saved = &self.session.comparison;
            let edited = self.unsaved.keys().cloned().collect();
            let widen = |old| OldSide::after_edits(old, &saved.new, &self.side, &edited);
            comparison.parents.push(widen(saved.parents.first()));
            comparison
                .parents
                .extend(saved.parents.iter().skip(1).map(|old| widen(Some(old))));
        }
        comparison
    }

    pub fn findings(&self) -> impl Iterator<Item = &Reported> {
        self.roots
            .iter()
            .flatten()
            .flat_map(|(_, root)| &root.findings)
            .chain(self.loose.values().flat_map(|findings| &findings.reported))
    }

    pub fn report(&self) -> Report {
        Report::new(
            self.findings().cloned().collect(),
            Vec::new(),
            Summary::new(Mode::Audit),
        )
    }

    /// That of the first root which reads the file.
    pub fn version_for(&self, path: &TreePath) -> Option<MeshVersion> {
        let roots = self.side.roots.all().iter();
        let mut readers = roots.filter(|root| root.inputs.has(path));
        readers.find_map(|root| self.roots.as_ref()?.get(&root.id)?.version)
    }

    /// The releases that read the file. While its text does not parse, those that read what is saved.
    pub fn releases_reading(&self, path: &TreePath) -> Vec<Install> {
        for side in [&self.side, &self.session.comparison.new] {
            let readers = side.roots.all().iter().filter(|root| root.inputs.has(path));
            let mut installs: Vec<Install> = readers
                .flat_map(|root| side.render(root).installs)
                .map(|one| one.document)
                .collect();
            installs.retain(|install| !install.is_operator());
            if !installs.is_empty() {
                return installs;
            }
        }
        Vec::new()
    }

    /// Whether the scan saw this file, if it lies in the tree at all.
    pub fn has_seen(&self, file: &Path) -> bool {
        let files = self.session.comparison.new.files();
        self.places()
            .in_tree(file)
            .is_none_or(|path| files.scanned(&path).is_some())
    }

    /// Whether some root takes the file for an IstioOperator, or for a part of one.
    pub fn is_about_install(&self, path: &TreePath) -> bool {
        let mut roots = self.side.roots.all().iter();
        roots.any(|root| root.install_files.contains(path))
    }

    /// The plan of each IstioOperator that has a key or a value written at this offset, with that key.
    pub fn plans_at(&self, path: &TreePath, offset: usize) -> Result<Vec<Hovered>> {
        let comparison = self.comparison([path.clone()].into());
        let plans =
            self.session
                .judge(&comparison, Tracing::ForFindings, |analysis, mut result| {
                    let mut settings = Vec::new();
                    for install in &result.installs {
                        let setting = setting_at(install.document(), path, offset);
                        settings.push(setting.map(|node| {
                            (
                                node.origin.key.clone(),
                                install.new.mesh.places_fed_by(node),
                            )
                        }));
                    }
                    let mut hovered = Vec::new();
                    for (plan, setting) in plans_of(analysis, &mut result, Mode::Audit)
                        .into_iter()
                        .zip(settings)
                    {
                        // An edit that a patch overrides is no part of the install.
                        let is_here = |span: Span| {
                            span.path() == path.as_str()
                                && span.source().line_index(offset) + 1 == span.start().line
                        };
                        let masked = plan.changes.iter().find(|change| {
                            change.after.is_some() && change.at.focus().is_some_and(is_here)
                        });
                        let setting =
                            setting.or_else(|| Some((masked?.key.clone(), BTreeSet::new())));
                        hovered.extend(setting.map(|(key, places)| Hovered { plan, key, places }));
                    }
                    hovered
                })?;
        Ok(plans.roots.into_iter().flatten().collect())
    }
}

fn setting_at<'a>(document: &'a Node, path: &TreePath, offset: usize) -> Option<&'a Node> {
    let is_at = |node: &&Node| {
        let value = node.origin.span.clone().filter(|_| !node.is_collection());
        let mut spans = node.origin.label().into_iter().chain(value);
        spans.any(|span| {
            span.path() == path.as_str()
                && (span.range().start..=span.range().end).contains(&offset)
        })
    };
    document.descendants().filter(is_at).last()
}
