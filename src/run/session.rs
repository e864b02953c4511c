//! One project, scanned, with its old sides.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use super::project::{Extent, Project};
use super::sides::{self, GitChange};
use super::{Baseline, Request, gate};
use crate::error::{Error, Result};
use crate::output::{self, RootName};
use crate::render::{Layout, Root, RootId, Workspace};
use crate::source::{Amendments, Diff, Files, Repository, Selection, Side, Tree, paths};

pub struct Session<'a> {
    pub request: &'a Request,
    pub project: Project,
    pub workspace: Workspace,
    pub layout: Layout,
    pub baseline: output::Baseline,
    /// The old side, and while merging the other parent.
    pub(super) parents: Vec<OldSide>,
    pub(super) shipped: Option<OldSide>,
    filter: Filter,
    /// The top of the work tree. A tree that is not a whole repository may still lie in one.
    top: Option<PathBuf>,
}

pub struct OldSide {
    pub workspace: Workspace,
    pub layout: Layout,
    pub changed: BTreeSet<String>,
    /// From the new path to the old.
    renamed: HashMap<String, String>,
}

impl OldSide {
    pub fn path_of<'a>(&'a self, new_path: &'a str) -> &'a str {
        self.renamed.get(new_path).map_or(new_path, String::as_str)
    }

    /// The same root on this side.
    pub fn counterpart(&self, id: &RootId) -> Option<&Root> {
        self.layout.get(id).or_else(|| {
            self.layout.get(&RootId { file: self.renamed.get(&*id.file)?.as_str().into(), ..id.clone() })
        })
    }
}

/// Which files a scan takes.
struct Filter {
    snapshots: Vec<String>,
    /// Sorted.
    named: Vec<String>,
}

impl Filter {
    fn new(request: &Request, project: &Project, diff: Option<&Diff>) -> Self {
        // The hook is given every staged file, and a README that mentions IstioOperator is no manifest.
        let is_hook = matches!(request.baseline, Baseline::Hook(_));
        let given = project.scope.iter().filter(|path| !is_hook || paths::is_manifest(path));
        // Git tracks these even if `.gitignore` covers them.
        let changed =
            diff.into_iter().flat_map(|diff| diff.old.keys()).filter(|path| paths::is_manifest(path));
        let named: BTreeSet<&String> = given.chain(changed).collect();
        let snapshots =
            request.settings.snapshots().map(|path| paths::relative(&project.root, path)).collect();
        Self { snapshots, named: named.into_iter().cloned().collect() }
    }

    fn with<T>(&self, request: &Request, project: &Project, scan: impl FnOnce(&Selection) -> T) -> T {
        let skip = |path: &str| {
            (matches!(project.extent, Extent::Shallow) && project.root.join(path).is_dir())
                || self.snapshots.iter().any(|snapshot| snapshot == path)
                || request.settings.is_excluded(&project.root, path)
        };
        scan(&Selection { skip: &skip, named: &self.named, progress: &request.progress })
    }
}

impl<'a> Session<'a> {
    /// `None` if the change cannot concern any IstioOperator.
    pub(super) fn open(request: &'a Request, mut project: Project) -> Result<Option<Self>> {
        let change = GitChange::of(request, &mut project)?;
        let tree = match change.as_ref().zip(project.repository.as_ref()) {
            Some((change, repository)) => repository.tree(&change.side)?,
            None => sides::tree_on_disk(&project),
        };
        if let Some(change) = &change
            && !is_worth_a_scan(request, &project, change, &*tree)?
        {
            return Ok(None);
        }
        let filter = Filter::new(request, &project, change.as_ref().map(|change| &change.diff));
        let files = filter.with(request, &project, |selection| Files::scan(tree, selection));
        let is_needed = |path: &str| {
            paths::is_covered(path, &project.scope)
                || project.scope.iter().any(|asked| paths::is_within(asked, path))
        };
        if let Some((path, error)) = files.unreadable().find(|(path, _)| is_needed(path)) {
            project.repository.iter().try_for_each(|repository| repository.ensure_complete())?;
            return Err(Error::about(paths::relative(&request.cwd, &project.root.join(path)), error));
        }
        let workspace = Workspace::new(files, Arc::new(request.settings.render_options(&project.root)));
        let layout = Layout::of(&workspace);
        let baseline = output::Baseline::Change;
        let top = Repository::around(&project.root).map(|repository| repository.root().into());
        let mut session = Self {
            request,
            project,
            workspace,
            layout,
            baseline,
            parents: Vec::new(),
            shipped: None,
            filter,
            top,
        };
        match (change, &request.baseline) {
            (Some(change), _) => session.add_git_sides(change)?,
            (None, Baseline::Copy(older)) => {
                session.parents.push(session.old_side(sides::copy_diff(request, &session.project, older)?))
            }
            // An audit needs no git, so without a working one there is just no baseline.
            (None, _) => session.baseline = session.add_uncommitted().unwrap_or(output::Baseline::None),
        }
        Ok(Some(session))
    }

    fn add_git_sides(&mut self, change: GitChange) -> Result<()> {
        let Some(repository) = &self.project.repository else { return Ok(()) };
        let baseline = &self.request.baseline;
        let (other, shipped) = rayon::join(
            || change.other_parent(repository, baseline),
            || change.shipped(repository, baseline),
        );
        self.shipped = shipped?.map(|diff| self.old_side(diff));
        self.parents = std::iter::once(change.diff).chain(other?).map(|diff| self.old_side(diff)).collect();
        Ok(())
    }

    fn add_uncommitted(&mut self) -> Option<output::Baseline> {
        let repository = self.project.repository.as_ref()?;
        let head = repository.find_commit("HEAD")?;
        let roots = self.layout.roots().iter().filter(|root| root.reads_any(&self.project.scope));
        let inputs: BTreeSet<&str> = roots.flat_map(Root::decisive_inputs).map(|path| &**path).collect();
        let contents =
            inputs.into_iter().map(|path| (path, self.workspace.files.read(path).unwrap_or_default()));
        let is_committed = repository.has_files(&head, contents);
        // Any file of a chart can change its output, so those are not worth listing.
        if self.request.settings.run_helm || !is_committed {
            let diff = repository.diff(&head, &Side::WorkingTree).ok()?;
            self.add_git_sides(GitChange { base: head, side: Side::WorkingTree, diff }).ok()?;
        }
        Some(output::Baseline::Uncommitted)
    }

    fn old_side(&self, diff: Diff) -> OldSide {
        let changed = diff.old.keys().cloned().collect();
        let workspace = self.amended(diff.old);
        OldSide { layout: Layout::of(&workspace), workspace, changed, renamed: diff.renamed }
    }

    /// The new side with some files replaced.
    pub fn amended(&self, amendments: Amendments) -> Workspace {
        self.filter.with(self.request, &self.project, |selection| self.workspace.amend(amendments, selection))
    }

    /// A path of the tree, from the working directory.
    pub fn shown(&self, path: &str) -> String {
        let shown = match self.project.root == self.request.cwd {
            true => path.into(),
            false => paths::relative(&self.request.cwd, &self.project.root.join(path)),
        };
        if shown.is_empty() { ".".into() } else { shown }
    }

    /// A path of the tree, from the top of the repository if there is one.
    pub(super) fn repository_path(&self, path: &str) -> String {
        match &self.top {
            Some(_) if self.project.repository.is_some() => path.into(),
            Some(top) => paths::relative(top, &self.project.root.join(path)),
            None => self.shown(path),
        }
    }

    /// Its name, or for a plain file its path.
    pub fn place(&self, root: &Root) -> String {
        self.root_name(root).map_or_else(|| self.shown(&root.id.file), |name| name.to_string())
    }

    pub fn root_name(&self, root: &Root) -> Option<RootName> {
        root.path().map(|path| RootName { path: self.shown(path), object: root.id.object.clone() })
    }
}

fn is_worth_a_scan(
    request: &Request,
    project: &Project,
    change: &GitChange,
    tree: &dyn Tree,
) -> Result<bool> {
    let Some(repository) = &project.repository else { return Ok(true) };
    let mut untouched =
        project.scope.iter().filter(|path| !path.is_empty() && !change.diff.old.contains_key(*path));
    if let Some(missing) =
        untouched.clone().find(|path| tree.entry(path).is_none() && !project.root.join(path).exists())
    {
        return Err(Error::about(
            paths::relative(&request.cwd, &project.root.join(missing)),
            "it does not exist",
        ));
    }
    // The hook audits the files that it is given and that did not change, and a file named outright may have any name.
    let is_hook = matches!(request.baseline, Baseline::Hook(_));
    let is_odd = |path: &String| !is_hook && change.diff.old.contains_key(path) && !paths::is_manifest(path);
    if (is_hook && untouched.next().is_some()) || project.scope.iter().any(is_odd) {
        return Ok(true);
    }
    let can_matter = gate::can_matter(&change.diff, tree, || repository.tracked(&change.side))?;
    repository.ensure_complete()?;
    Ok(can_matter)
}
