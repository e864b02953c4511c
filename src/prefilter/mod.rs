//! Every shortcut that skips work, under one contract: **a shortcut never changes the answer.**
//!
//! Each answers "may this matter?" from bytes alone. It may say yes wrongly, which costs time, and
//! must never say no wrongly. Callers decide what a file really holds by parsing it.
//! `IOP_LINT_NO_PREFILTER=1` makes every answer yes, and `tests/cli/properties/prefilter.rs` compares the two.
//! A shortcut stays only while `bench/compare.py` shows that it pays.

mod change;
mod commit;
mod git_index;
mod hints;
mod index;
mod kustomization;
mod names;
mod watched;

pub use change::may_matter;
pub use commit::Replaced;
pub use git_index::{IndexEntry, may_have_unstaged_edits, read_index};
pub use index::{IndexedFiles, Prefilter};
pub use kustomization::{COPYING_KEYS, may_lead_anywhere};
pub use names::NameFilter;
pub use watched::Watched;
