//! Whether a commit has some files as they are on disk, told without a diff of the whole working tree.

use std::collections::BTreeMap;

use super::blobs::Blobs;
use super::git::SUBMODULE_MODE;
use super::read_within_limit;

/// What is wanted of one object: each path below it, with its content. A file's own path is empty.
type Wanted<'a> = Vec<(&'a str, Vec<u8>)>;

/// Descends one level at a time, so that each folder is read once. Given `COMMIT:PATH`, git would
/// read every folder on the way again for each file, which takes four times as long.
pub(super) fn has_files(blobs: &Blobs, commit: &str, files: Wanted) -> bool {
    let id_bytes = commit.len() / 2;
    let mut level = vec![(format!("{commit}^{{tree}}"), files)];
    let mut all_same = true;
    while all_same && !level.is_empty() {
        let (ids, mut wanted): (Vec<String>, Vec<Wanted>) = level.drain(..).unzip();
        let requests: Vec<(usize, &str)> = ids.iter().map(String::as_str).enumerate().collect();
        blobs.read_each(&requests, |index, object| {
            let stored = object.ok().and_then(|object| read_within_limit(object).ok());
            let below = stored.and_then(|stored| match std::mem::take(&mut wanted[index]) {
                file if file.len() == 1 && file[0].0.is_empty() => (file[0].1 == stored).then(Vec::new),
                files => children(&stored, id_bytes, files),
            });
            all_same &= below.is_some();
            level.extend(below.into_iter().flatten());
        });
    }
    all_same
}

/// The id of each entry that the files lie in. `None` if the tree lacks one.
fn children<'a>(tree: &[u8], id_bytes: usize, files: Wanted<'a>) -> Option<Vec<(String, Wanted<'a>)>> {
    let mut by_name: BTreeMap<&[u8], Wanted> = BTreeMap::new();
    for (path, content) in files {
        let (name, rest) = path.split_once('/').unwrap_or((path, ""));
        by_name.entry(name.as_bytes()).or_default().push((rest, content));
    }
    let (mut found, mut rest) = (Vec::new(), tree);
    // An entry is "MODE NAME", a zero byte, and the id in binary.
    while !by_name.is_empty() {
        let (heading, after) = rest.split_at(memchr::memchr(0, rest)?);
        let (mode, name) = heading.split_at(memchr::memchr(b' ', heading)?);
        let id;
        (id, rest) = after.get(1..)?.split_at_checked(id_bytes)?;
        // A submodule's commit is in another repository.
        if let Some(files) = by_name.remove(name.get(1..)?).filter(|_| mode != SUBMODULE_MODE.as_bytes()) {
            found.push((hexadecimal(id), files));
        }
    }
    Some(found)
}

pub fn hexadecimal(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}
