//! Tells from git's index file which files on disk were not edited since they were staged.
//!
//! git tells the same from the same record of times and sizes, but has to look each file up again,
//! which adds a third to an audit. The scan has each file open anyway. The format is in git's
//! `Documentation/gitformat-index.adoc`; for any but its plainest form, git is asked after all.

use std::io::Read;

use super::index::Prefilter;
use crate::files::{Stamp, TrackedFile, TreePath};

const ENTRY_HEAD: usize = 62;
const CHECKSUM: usize = 20;
const ID_START: usize = 40;
/// The bits of an entry's flags above this length mean something else.
const MAX_NAME: usize = 0xfff;
/// A damaged index may claim any number of entries.
const MAX_RESERVED: usize = 1 << 20;

/// One file in git's index.
pub struct IndexEntry<'a> {
    pub path: TreePath,
    pub mode: u32,
    /// Of its blob.
    pub id: &'a [u8],
    /// That of the file on disk when it was staged, unless it proves nothing.
    pub stamp: Option<Stamp>,
}

/// What is kept of git's index.
pub struct Index<T> {
    pub files: Vec<T>,
    /// The id of the tree that a commit of it would have, if git has worked that out.
    pub tree: Option<Vec<u8>>,
}

/// With what `keep` takes of each entry. The index was last written at `written`, in seconds and nanoseconds.
pub fn read_index<T>(
    prefilter: Prefilter,
    mut index: impl Read,
    written: [u32; 2],
    keep: impl Fn(IndexEntry) -> T,
) -> Option<Index<T>> {
    let mut header = [0; 12];
    index.read_exact(&mut header).ok()?;
    if prefilter == Prefilter::Off || !header.starts_with(b"DIRC\0\0\0\x02") {
        return None;
    }
    let count = usize::try_from(word(&header, 2)?).ok()?;
    let mut files = Vec::with_capacity(count.min(MAX_RESERVED));
    let (mut head, mut padded) = ([0; ENTRY_HEAD], Vec::new());
    for _ in 0..count {
        index.read_exact(&mut head).ok()?;
        // The flags hold only the name's length, unless there is a conflict or the ids are not SHA-1.
        let length = usize::from(u16::from_be_bytes(*head.last_chunk()?));
        padded.resize(
            (ENTRY_HEAD + length + 1).next_multiple_of(8) - ENTRY_HEAD,
            0,
        );
        index.read_exact(&mut padded).ok()?;
        if !(1..MAX_NAME).contains(&length) || memchr::memchr(0, &padded) != Some(length) {
            return None;
        }
        let changed = [word(&head, 0)?, word(&head, 1)?];
        let modified = [word(&head, 2)?, word(&head, 3)?];
        // A file that was staged in the instant of its last edit may have been edited again in that instant.
        let stamp = if modified < written {
            Some(Stamp::new(changed, modified, word(&head, 9)?))
        } else {
            None
        };
        files.push(keep(IndexEntry {
            path: TreePath::new(str::from_utf8(&padded[..length]).ok()?),
            mode: word(&head, 6)?,
            id: &head[ID_START..ID_START + CHECKSUM],
            stamp,
        }));
    }
    let mut extensions = Vec::new();
    index.read_to_end(&mut extensions).ok()?;
    let mut rest = &extensions[..];
    let mut tree = None;
    while rest.len() > CHECKSUM {
        // An extension whose name is in lower case changes what the entries mean.
        if !rest[0].is_ascii_uppercase() {
            return None;
        }
        let length = usize::try_from(word(rest, 1)?).ok()?;
        let (content, after) = rest.get(8..)?.split_at_checked(length)?;
        if rest.starts_with(b"TREE") {
            tree = top_tree(content).map(Vec::from);
        }
        rest = after;
    }
    Some(Index { files, tree })
}

/// The first entry of the extension `TREE` is the top's. A count of -1 says that its id is out of date.
fn top_tree(extension: &[u8]) -> Option<&[u8]> {
    let counts = extension.strip_prefix(b"\0")?;
    let id = counts.get(memchr::memchr(b'\n', counts)? + 1..)?;
    id.get(..CHECKSUM).filter(|_| !counts.starts_with(b"-"))
}

fn word(bytes: &[u8], index: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(4 * index..)?.first_chunk()?))
}

/// `on_disk` is the present stamp of all the tracked files together.
pub fn may_have_unstaged_edits(tracked: &[TrackedFile], on_disk: Stamp) -> bool {
    tracked
        .iter()
        .try_fold(Stamp::default(), |sum, file| Some(sum + file.stamp?))
        != Some(on_disk)
}
