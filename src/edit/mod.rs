//! Tries edits on a copy of the tree. Every command that writes goes through the one guard here.

mod draft;
mod guard;

pub use draft::{Draft, by_file};
pub use guard::{InstallEdit, Refusal, check};
