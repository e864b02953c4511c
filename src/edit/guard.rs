//! Makes sure that edited files change only what was meant.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::draft::Draft;
use crate::analysis::{Analysis, Side};
use crate::discover::Roots;
use crate::files::{Content, TreePath};
use crate::install::is_install;
use crate::kube::object::{DeployerKind, qualified_name};
use crate::render::{RenderedInstall, Root, RootKind, Use};
use crate::yaml::Node;

/// Why the edits must not be saved.
pub struct Refusal {
    /// The root that they would harm, as messages name it.
    pub root: String,
    pub cause: String,
}

/// What the edits make of one install.
pub struct InstallEdit<'a> {
    pub root: &'a Root,
    /// Among the installs of the root.
    pub index: usize,
    pub before: &'a RenderedInstall,
    pub after: &'a RenderedInstall,
}

/// Builds every root that reads an edited file, with and without the edits. Each install has to pass
/// `is_as_meant`, and every other object has to stay as it is.
pub fn check(
    analysis: &Analysis,
    original: &Arc<Side>,
    draft: &Draft,
    is_as_meant: impl Fn(InstallEdit) -> bool + Sync,
) -> Result<(), Refusal> {
    if draft.contents.is_empty() {
        return Ok(());
    }
    let before = analysis.with_excluded(original);
    let contents = draft
        .contents
        .iter()
        .map(|(path, bytes)| (path.clone(), Some(Content::Bytes(Arc::clone(bytes)))));
    let guard = Guard {
        after: before.amend(contents.collect()),
        before,
        edited: draft.contents.keys().cloned().collect(),
    };
    // A root with no install can read the same values or patch.
    let [all_before, all_after] = [&*guard.before, &guard.after]
        .map(|side| Roots::discover_with(&side.kustomizer, &|_| true));

    let refusal = |root: &Root, cause| {
        Some(Refusal {
            root: analysis.describe(root),
            cause,
        })
    };
    let operators = guard
        .before
        .roots
        .all()
        .par_iter()
        .find_map_first(|root| refusal(root, guard.check_operators(root, &is_as_meant).err()?));
    let check = |root: &Root| {
        let after = all_after.get(&root.id);
        refusal(root, guard.check_others(root, after).err()?)
    };
    let others = || all_before.all().par_iter().find_map_first(check);
    operators.or_else(others).map_or(Ok(()), Err)
}

struct Guard {
    before: Arc<Side>,
    after: Side,
    edited: BTreeSet<TreePath>,
}

impl Guard {
    fn check_operators(
        &self,
        root: &Root,
        is_as_meant: impl Fn(InstallEdit) -> bool,
    ) -> Result<(), String> {
        if root.inputs.among(&self.edited).next().is_none() {
            return Ok(());
        }
        let before = self.before.render(root);
        let after = self
            .after
            .roots
            .get(&root.id)
            .map(|root| self.after.render(root))
            .unwrap_or_default();
        if before.installs.is_empty() && !before.unchecked.is_empty() {
            return Ok(());
        } else if let Some(failure) = after.unchecked.get(before.unchecked.len()) {
            return Err(format!("it would no longer build: {}", failure.cause));
        }
        let mut pairs = before.installs.iter().zip(&after.installs).enumerate();
        if before.installs.len() != after.installs.len()
            || !pairs.all(|(index, (before, after))| {
                is_as_meant(InstallEdit {
                    root,
                    index,
                    before,
                    after,
                })
            })
        {
            return Err("its IstioOperator would change in a way that was not meant".into());
        }
        Ok(())
    }

    fn check_others(&self, root: &Root, after: Option<&Root>) -> Result<(), String> {
        // One file may define many Flux or Argo CD objects, and an edit to one of them leaves the rest alone.
        let is_own_definition =
            |path| matches!(root.kind, RootKind::Flux | RootKind::Argo) && path == &root.id.file;
        let reads_an_edit = root
            .inputs
            .among(&self.edited)
            .any(|(path, how)| how > Use::Context && !is_own_definition(path));
        if !reads_an_edit && after.is_some_and(|after| after.definition == root.definition) {
            return Ok(());
        }
        let before = match root.all_objects(&self.before.kustomizer, &self.edited) {
            Ok(objects) => objects,
            // What is broken deploys nothing, and the edit may be what mends it.
            Err(failure) if failure.kind.is_broken() => return Ok(()),
            Err(gap) => {
                return Err(format!(
                    "it reads the same file, and cannot be built here: {}",
                    gap.cause
                ));
            }
        };
        let after = after
            .ok_or("it would no longer be deployed")?
            .all_objects(&self.after.kustomizer, &self.edited);
        let after =
            after.map_err(|failure| format!("it would no longer build: {}", failure.cause))?;

        let [before, after] = [before, after].map(|mut objects| {
            objects.retain(|object| !self.is_checked_elsewhere(object));
            objects
        });
        for index in 0..before.len().max(after.len()) {
            if let Some(object) = before.get(index).or(after.get(index))
                && before.get(index) != after.get(index)
            {
                let kind = object.str_at("kind").unwrap_or("object");
                return Err(format!(
                    "the {kind} {} would change too",
                    qualified_name(object).unwrap_or_default()
                ));
            }
        }
        Ok(())
    }

    /// A Flux or Argo CD object that is edited is a root itself, and what it deploys is compared.
    fn is_checked_elsewhere(&self, object: &Node) -> bool {
        let is_edited = || {
            object
                .origin
                .path()
                .is_some_and(|path| self.edited.contains(path))
        };
        is_install(object) || (DeployerKind::of(object).is_some() && is_edited())
    }
}
