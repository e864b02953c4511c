//! A tree of files: the working tree, the index, a revision, a folder or a stream.
//!
//! Everything after this module treats them alike. It knows nothing of Istio, and does no I/O of its
//! own: `host` supplies the trees that do.

mod cache;
mod commit;
mod content;
mod diff;
mod globs;
mod layer;
mod path;
mod places;
mod scanned;
mod shared_cache;
mod summaries;
mod tracked;
mod tree;

pub use cache::Cache;
pub use commit::{Commit, FindRenames, LogEntry};
pub use content::{Amendments, Content, Store, VisitStored};
pub use diff::Diff;
pub use globs::Globs;
pub use layer::Layer;
pub use path::{
    CHART_NAME, CONFIG_NAME, KUSTOMIZATION_NAMES, SOURCE_IGNORE_NAME, TreePath, relative_path,
};
pub use places::Places;
pub use scanned::Files;
pub use shared_cache::SharedCache;
pub use summaries::{FileSummary, ScannedFile};
pub use tracked::{Stamp, TrackedFile};
pub use tree::{
    Entry, IsIgnored, Located, MAX_FILE_BYTES, Progress, ReadError, Selection, Tree, Visit,
    follow_links, read_into, read_within_limit,
};
