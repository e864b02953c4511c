//! How a commit differs from another state of the repository.

use super::listing::{ABSENT_MODE, SUBMODULE_MODE};
use super::repository::{GitState, Repository};
use crate::error::{Error, Result};
use crate::files::{Content, Diff, ReadError, Store, Tree, TreePath, read_within_limit};
use crate::host::Disk;

impl Repository {
    /// For the working tree it leaves out the untracked files, which take a walk of their own.
    pub fn diff(&self, base: &str, state: &GitState) -> Result<Diff> {
        let command = match state {
            GitState::WorkingTree => vec!["diff-index", base],
            GitState::Index => vec!["diff-index", "--cached", base],
            GitState::Commit(commit) => vec!["diff-tree", "-r", base, commit],
        };
        let run = |renames| {
            let format = ["-z", "--raw", "--no-abbrev"];
            let scope = [renames, "--ignore-submodules=untracked", "--"];
            self.run(&[&command[..], &format, &scope].concat())
        };
        // Finding an edited file's old name takes the contents, which a partial clone may lack.
        let listing = run("--find-renames").or_else(|_| run("--find-renames=100%"))?;
        self.read_raw_diff(&listing)
    }

    /// Reads what git prints for `-z --raw --no-abbrev`.
    pub(super) fn read_raw_diff(&self, listing: &str) -> Result<Diff> {
        let (mut diff, mut maybe_unchanged) = (Diff::default(), Vec::new());
        let mut fields = listing.split_terminator('\0');
        while let Some((facts, path)) = fields.next().zip(fields.next()) {
            let facts: Vec<&str> = facts.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old_id, new_id, status] = facts[..] else {
                continue;
            };
            let path = TreePath::new(path);
            let new_path = if status.starts_with('R') {
                fields.next().map(TreePath::new)
            } else {
                None
            };
            let is_on_disk = new_id.bytes().all(|digit| digit == b'0');
            if status == "U" {
                return Err(Error::about(path, "git has an unresolved conflict here")
                    .help("resolve and stage it"));
            } else if new_mode == SUBMODULE_MODE {
                let old = if old_mode == SUBMODULE_MODE && new_path.is_none() {
                    Some(old_id)
                } else {
                    None
                };
                let state = if is_on_disk {
                    GitState::WorkingTree
                } else {
                    GitState::Commit(new_id.into())
                };
                self.add_submodule(&mut diff, new_path.unwrap_or(path), old, &state);
                continue;
            } else if old_mode == SUBMODULE_MODE && new_mode == ABSENT_MODE {
                diff.deleted.insert(path.clone());
                diff.old
                    .insert(path, Some(Content::Unreadable(ReadError::Submodule)));
                continue;
            }
            if status == "M" && is_on_disk {
                maybe_unchanged.push((path.clone(), old_id));
            }
            if let Some(new_path) = new_path {
                diff.old.entry(new_path.clone()).or_insert(None);
                diff.renamed.insert(new_path, path.clone());
            }
            if status.starts_with(['D', 'R']) {
                diff.deleted.insert(path.clone());
            }
            diff.old.insert(path, self.content(old_mode, old_id));
        }
        self.drop_unchanged(&mut diff, &maybe_unchanged);
        Ok(diff)
    }

    /// A bump of a submodule is a change to the files in it, where both commits are at hand.
    fn add_submodule(&self, diff: &mut Diff, path: TreePath, old: Option<&str>, state: &GitState) {
        let inner = self.submodule(&path).and_then(|submodule| {
            let base = old
                .map_or_else(|| submodule.empty_tree(), |id| Ok(id.into()))
                .ok()?;
            submodule.diff(&base, state).ok()
        });
        if let Some(inner) = inner {
            diff.add_nested(&path, inner);
        } else {
            diff.unreadable.insert(path, ReadError::Submodule);
        }
    }

    /// [`Self::diff`], with the untracked files as additions.
    pub fn full_diff(&self, base: &str, state: &GitState) -> Result<Diff> {
        if *state != GitState::WorkingTree {
            return self.diff(base, state);
        }
        let (diff, untracked) = rayon::join(
            || self.diff(base, state),
            || self.run(&["ls-files", "-z", "--others", "--exclude-standard"]),
        );
        let mut diff = diff?;
        diff.add_untracked(untracked?.split_terminator('\0').map(TreePath::new));
        Ok(diff)
    }

    /// Plumbing lists a file whose time changed though its content did not.
    fn drop_unchanged(&self, diff: &mut Diff, suspects: &[(TreePath, &str)]) {
        if suspects.is_empty() {
            return;
        }
        let disk = Disk::new(self.root.clone());
        let without_cr = |bytes: Vec<u8>| bytes.into_iter().filter(|&byte| byte != b'\r');
        let ids: Vec<&str> = suspects.iter().map(|&(_, id)| id).collect();
        self.blobs.read_each(&ids, &mut |index, blob| {
            let path = &suspects[index].0;
            if let (Ok(old), Ok(new)) = (blob.and_then(read_within_limit), disk.read(path))
                && without_cr(old).eq(without_cr(new))
            {
                diff.old.remove(path);
            }
        });
    }
}
