//! The one place that writes to a user's files.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::interrupt;

/// A file's content as it was judged, and what is to take its place.
pub struct Replacement<'a> {
    pub path: &'a Path,
    pub old: &'a [u8],
    pub new: &'a [u8],
}

/// Why nothing was written, with the index of the replacement at fault.
#[derive(Debug)]
pub enum WriteError {
    Changed(usize),
    Io(usize, io::Error),
}

/// Carries out all of the replacements in order, or none. A file may be replaced more than once.
///
/// Every new content, and a copy of every old one, is on the disk before the first file is touched. What
/// is left is renames, each of which is atomic, so a process that is killed has done some first ones whole.
pub fn replace_files(replacements: &[Replacement]) -> Result<(), WriteError> {
    replace_with(replacements, &mut |draft, path| fs::rename(draft, path))
}

/// Creates all of these files, with their folders, or none. A file that exists is an error.
pub fn create_files(files: &[(PathBuf, &str)]) -> Result<(), (usize, io::Error)> {
    let _uninterrupted = interrupt::defer();
    let mut made: Vec<&Path> = Vec::new();
    for (index, (path, content)) in files.iter().enumerate() {
        if let Err(error) = create(path, content, &mut made) {
            for path in made.into_iter().rev() {
                let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
            }
            return Err((index, error));
        }
    }
    Ok(())
}

fn create<'a>(path: &'a Path, content: &str, made: &mut Vec<&'a Path>) -> io::Result<()> {
    let missing: Vec<&Path> = path
        .ancestors()
        .skip(1)
        .take_while(|folder| !folder.exists())
        .collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        made.push(folder);
    }
    let mut file = File::create_new(path)?;
    made.push(path);
    file.write_all(content.as_bytes())
}

/// For a report.
pub fn write_file(path: &Path, content: &str) -> io::Result<()> {
    fs::write(path, content)
}

/// Leaves what is no regular file alone, such as `/dev/stdout`.
pub fn remove_file(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path)? {
        metadata if metadata.is_file() => fs::remove_file(path),
        // A link stays, and its target is emptied.
        _ if path.is_file() => fs::write(path, ""),
        _ => Ok(()),
    }
}

fn replace_with(
    replacements: &[Replacement],
    rename: &mut dyn FnMut(&Path, &Path) -> io::Result<()>,
) -> Result<(), WriteError> {
    let mut paths = Vec::new();
    for (index, replacement) in replacements.iter().enumerate() {
        // A link stays a link, and its target is what changes.
        paths.push(
            replacement
                .path
                .canonicalize()
                .map_err(|_| WriteError::Changed(index))?,
        );
    }
    let _locks = lock_folders(&paths);
    let _uninterrupted = interrupt::defer();
    let (mut drafts, mut seen) = (Vec::new(), BTreeSet::new());
    for (index, (replacement, path)) in replacements.iter().zip(&paths).enumerate() {
        if seen.insert(path)
            && !(path.is_file() && fs::read(path).is_ok_and(|bytes| bytes == replacement.old))
        {
            return Err(WriteError::Changed(index));
        }
        let draft = |content| draft(path, content).map_err(|error| WriteError::Io(index, error));
        drafts.push((draft(replacement.new)?, draft(replacement.old)?));
    }
    for (index, ((new, _), path)) in drafts.iter().zip(&paths).enumerate() {
        if let Err(error) = rename(new, path) {
            // Newest first, so that stopping halfway leaves a state that the way forward passes too.
            for ((_, old), path) in drafts.iter().zip(&paths).take(index).rev() {
                rename(old, path).map_err(|second| {
                    let cause = format!(
                        "{error}; and {} could not be restored: {second}",
                        path.display()
                    );
                    WriteError::Io(index, io::Error::other(cause))
                })?;
            }
            return Err(WriteError::Io(index, error));
        }
    }
    Ok(())
}

/// A file beside `path` with its owner and mode, which is removed unless it is renamed.
fn draft(path: &Path, content: &[u8]) -> io::Result<TempPath> {
    let mut draft = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(content)?;
    let metadata = fs::metadata(path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(draft.as_file(), Some(metadata.uid()), Some(metadata.gid()))
            .map_err(|error| io::Error::other(format!("its owner cannot be kept: {error}")))?;
    }
    draft.as_file().set_permissions(metadata.permissions())?;
    draft.as_file().sync_all()?;
    Ok(draft.into_temp_path())
}

/// Waits for any other iop-lint that is writing there. The lock is on the folder that holds them all, since
/// a file is replaced and would take its lock with it, and on each folder above that in shared mode, so that
/// two runs meet whichever folder is the wider. Where there are no locks, the check of the content remains.
fn lock_folders(paths: &[PathBuf]) -> Vec<File> {
    let holds_all = |folder: &&Path| paths.iter().all(|path| path.starts_with(folder));
    let mut folders: Vec<&Path> = paths
        .iter()
        .take(1)
        .flat_map(|first| first.ancestors().skip(1))
        .filter(holds_all)
        .collect();
    // From the top, so that two runs cannot each hold what the other waits for.
    folders.reverse();
    let mut locks = Vec::new();
    for (index, folder) in folders.iter().enumerate() {
        locks.extend(File::open(folder).inspect(|file| lock(file, index + 1 == folders.len())));
    }
    locks
}

#[cfg(unix)]
fn lock(folder: &File, is_exclusive: bool) {
    use rustix::fs::{FlockOperation, flock};
    let _ = flock(
        folder,
        if is_exclusive {
            FlockOperation::LockExclusive
        } else {
            FlockOperation::LockShared
        },
    );
}

#[cfg(not(unix))]
fn lock(_: &File, _: bool) {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cases;

    #[test]
    fn a_file_that_changed_meanwhile_stops_every_write() {
        let folder = tempfile::tempdir().unwrap();
        let [ours, theirs] = ["ours", "theirs"].map(|name| folder.path().join(name));
        fs::write(&ours, "judged").unwrap();
        fs::write(&theirs, "edited").unwrap();
        let replacements = [&ours, &theirs].map(|path| Replacement {
            path,
            old: b"judged",
            new: b"new",
        });
        assert!(matches!(
            replace_files(&replacements),
            Err(WriteError::Changed(1))
        ));
        assert_eq!(fs::read(&ours).unwrap(), b"judged");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2);
    }

    #[test]
    fn a_failure_at_any_step_restores_every_file_and_a_kill_leaves_a_whole_prefix() {
        for (seed, mut rng) in cases(20) {
            let folder = tempfile::tempdir().unwrap();
            let paths: Vec<PathBuf> = (0..3)
                .map(|index| folder.path().join(index.to_string()))
                .collect();
            let mut states = vec![vec![String::from("first"); 3]];
            let order: Vec<usize> = (0..rng.usize(1..6)).map(|_| rng.usize(..3)).collect();
            for (step, &file) in order.iter().enumerate() {
                states.push(states[step].clone());
                states[step + 1][file] = format!("step {step}");
            }
            let replacement = |(step, &file): (usize, &usize)| Replacement {
                path: &paths[file],
                old: states[step][file].as_bytes(),
                new: states[step + 1][file].as_bytes(),
            };
            let replacements: Vec<Replacement> =
                order.iter().enumerate().map(replacement).collect();
            let on_disk = || {
                paths
                    .iter()
                    .map(|path| fs::read_to_string(path).unwrap())
                    .collect::<Vec<_>>()
            };
            for failing in 0..=order.len() {
                paths
                    .iter()
                    .for_each(|path| fs::write(path, "first").unwrap());
                let mut calls = 0..;
                let outcome = replace_with(&replacements, &mut |draft, path| {
                    // This is what a kill at this moment would leave.
                    assert!(states.contains(&on_disk()), "seed {seed}");
                    if calls.next() == Some(failing) {
                        Err(io::Error::other("full"))
                    } else {
                        fs::rename(draft, path)
                    }
                });
                let expected = if failing < order.len() {
                    0
                } else {
                    order.len()
                };
                assert_eq!(
                    (outcome.is_ok(), &on_disk()),
                    (expected > 0, &states[expected]),
                    "seed {seed}"
                );
                assert_eq!(
                    fs::read_dir(folder.path()).unwrap().count(),
                    3,
                    "seed {seed}"
                );
            }
        }
    }
}
