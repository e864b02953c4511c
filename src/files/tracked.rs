//! The files that git knows of.

use std::hash::BuildHasher;
use std::ops::Add;

use super::path::TreePath;

/// A file that git tracks.
#[derive(Clone)]
pub struct TrackedFile {
    pub path: TreePath,
    pub is_link: bool,
    /// As it was when the file was staged, if that is known.
    pub stamp: Option<Stamp>,
    /// Its object's id, if a sparse checkout keeps it off the disk.
    pub left_out: Option<Box<str>>,
}

/// A hash of a file's times and size, which any edit alters. That of many files is the sum of theirs.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Stamp(u64);

impl Add for Stamp {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0))
    }
}

impl Stamp {
    /// The times are seconds and nanoseconds. All are cut to 32 bits, as git cuts them.
    pub fn new(changed: [u32; 2], modified: [u32; 2], size: u32) -> Self {
        Self(foldhash::quality::FixedState::default().hash_one((changed, modified, size)))
    }
}
