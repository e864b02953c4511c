//! What became of the edits that the operator ignored.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::Serialize;

use crate::analysis::result::RootName;
use crate::files::Commit;
use crate::istio::{Field, Leaf, LeafPath};
use crate::kube::WorkloadId;
use crate::yaml::Node;

/// The answer to `--since`.
#[derive(Clone, Default)]
pub struct History {
    /// Oldest first.
    pub edits: Vec<IgnoredEdit>,
    pub commits: usize,
    /// The commits that touch an install, and leave it in a state that cannot be judged.
    pub unjudged_commits: usize,
    pub newest_unjudged: Option<Arc<Commit>>,
    /// The roots that cannot be judged today.
    pub unjudged_roots: usize,
}

/// One commit's edit to one field, in one cluster.
#[derive(Clone)]
pub struct IgnoredEdit {
    pub commit: Arc<Commit>,
    /// How many commits are newer.
    pub(super) depth: usize,
    /// If the commit accepted it.
    pub reason: Option<String>,
    /// As it is called today.
    pub root: Option<RootName>,
    /// Its name, else the root's, else the file's.
    pub cluster: String,
    pub operator: Option<String>,
    pub workload: WorkloadId,
    pub field: Field,
    pub before: Option<Node>,
    pub after: Option<Node>,
    pub leaves: Vec<IgnoredLeaf>,
}

/// One value of such an edit.
#[derive(Clone)]
pub struct IgnoredLeaf {
    pub path: LeafPath,
    pub before: Option<Leaf>,
    pub after: Option<Leaf>,
    pub fate: EditStatus,
}

/// What became of an ignored edit, from the most settled to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EditStatus {
    /// A later commit edited the value again.
    Superseded,
    /// The annotation has been on since, the workload was removed or created anew, or a snapshot shows the value.
    Applied,
    /// Its commit accepted it, and no snapshot says otherwise.
    Accepted,
    Pending,
}

impl EditStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Superseded => "superseded",
            Self::Applied => "applied",
            Self::Accepted => "accepted",
            Self::Pending => "pending",
        }
    }

    /// Whether today's snapshot can still change it.
    pub(super) fn is_open(self) -> bool {
        self >= Self::Accepted
    }
}

impl IgnoredEdit {
    /// That of its least settled leaf.
    pub fn fate(&self) -> EditStatus {
        let leaves = self.leaves.iter();
        leaves
            .map(|leaf| leaf.fate)
            .max()
            .unwrap_or(EditStatus::Pending)
    }
}

impl History {
    /// For the history of another repository.
    pub fn add(&mut self, other: Self) {
        self.edits.extend(other.edits);
        self.commits += other.commits;
        self.unjudged_commits += other.unjudged_commits;
        self.newest_unjudged = self.newest_unjudged.take().or(other.newest_unjudged);
        self.unjudged_roots += other.unjudged_roots;
    }

    pub(super) fn sort(&mut self) {
        fn order(edit: &IgnoredEdit) -> impl Ord + use<'_> {
            let place = (&edit.cluster, &edit.root, &edit.operator, &edit.workload);
            (Reverse(edit.depth), place, edit.field.name())
        }
        self.edits.sort_by(|a, b| order(a).cmp(&order(b)));
    }
}
