//! What makes two findings the same, and the fingerprint that programs store.
//!
//! An identity holds no line and no wording, so it survives a moved key, a reworded message or a
//! new parser.

use sha2::{Digest, Sha256};

use super::comments::CommentFault;
use super::wording::spelt_out;
use crate::istio::{Field, LeafPath};
use crate::kube::WorkloadId;
use crate::plan::{LeafPlan, Live};
use crate::render::{Unchecked, UncheckedKind};
use crate::secret;
use crate::yaml::{KeyPath, Node};

/// The facts by which two findings count as the same.
#[derive(PartialEq, Eq, Hash)]
pub struct Identity {
    pub rule: &'static str,
    /// The IstioOperator's namespace and name.
    pub operator: Option<String>,
    pub workload: Option<WorkloadId>,
    pub field: Option<Field>,
    pub key: KeyPath,
    pub offending: OffendingValue,
}

/// The value at fault.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum OffendingValue {
    /// The key says it all.
    #[default]
    Nothing,
    Leaves(Vec<LeafValues>),
    /// One value, in flow style.
    Value(String),
    /// A whole subtree, as JSON.
    Tree(serde_json::Value),
    /// The kind and name that an overlay aims at, in flow style.
    OverlayTarget {
        kind: String,
        name: Option<String>,
    },
    /// What two writers give one leaf, in canonical form.
    Writers {
        manifest: String,
        iop: Option<String>,
    },
    /// The file that could not be judged, and the text in it that is the obstacle.
    Unchecked {
        kind: UncheckedKind,
        file: String,
        obstacle: Option<String>,
    },
    OldSide,
    MalformedComment(CommentFault),
    UnknownRule(String),
}

/// Git's value and the cluster's at one leaf, in canonical form.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LeafValues {
    path: LeafPath,
    wanted: Option<String>,
    live: Option<String>,
}

impl OffendingValue {
    pub fn value(node: &Node) -> Self {
        Self::Value(spelt_out(node))
    }

    pub fn tree(node: &Node) -> Self {
        Self::Tree(node.to_json())
    }

    pub fn unchecked(unchecked: &Unchecked) -> Self {
        // Where in a file the parser gives up is the parser's own business.
        let is_whole_file =
            unchecked.kind.is_invalid() || unchecked.kind == UncheckedKind::Template;
        let obstacle = if is_whole_file || unchecked.at.source().is_secret() {
            None
        } else {
            Some(unchecked.at.text().into())
        };
        Self::Unchecked {
            kind: unchecked.kind,
            file: unchecked.at.path().into(),
            obstacle,
        }
    }

    pub(super) fn leaves(leaves: &[&LeafPlan]) -> Self {
        let mut all = Vec::new();
        for leaf in leaves {
            let live = if let Live::Other(found) = &leaf.live {
                found.as_ref()
            } else {
                None
            };
            let [wanted, live] =
                [leaf.after.as_ref(), live].map(|leaf| Some(leaf?.canonical().into()));
            all.push(LeafValues {
                path: leaf.path.clone(),
                wanted,
                live,
            });
        }
        all.sort();
        Self::Leaves(all)
    }

    /// The form that is hashed. It is part of the promise that fingerprints never change, so none of
    /// the strings here may be reworded.
    fn encoded(&self) -> String {
        let or_empty = |text: &Option<String>| text.clone().unwrap_or_default();
        match self {
            Self::Nothing => String::new(),
            Self::Leaves(leaves) => {
                let encode = |leaf: &LeafValues| {
                    let (wanted, live) = (or_empty(&leaf.wanted), or_empty(&leaf.live));
                    format!("{}={wanted}/{live}", leaf.path.join("."))
                };
                let mut parts: Vec<String> = leaves.iter().map(encode).collect();
                parts.sort();
                parts.join(";")
            }
            Self::Value(text) => clipped(text),
            Self::Tree(json) => json.to_string(),
            Self::OverlayTarget { kind, name } => {
                format!(
                    "{} {}",
                    clipped(kind),
                    clipped(name.as_deref().unwrap_or("with no name"))
                )
            }
            Self::Writers { manifest, iop } => format!("{manifest}/{}", or_empty(iop)),
            Self::Unchecked {
                kind,
                file,
                obstacle,
            } => {
                format!("{}\0{file}\0{}", kind.id(), or_empty(obstacle))
            }
            Self::OldSide => "old side".into(),
            Self::MalformedComment(CommentFault::NoRules) => "no-rules".into(),
            Self::MalformedComment(CommentFault::Placeholder) => "placeholder".into(),
            Self::MalformedComment(CommentFault::NoReason) => "no-reason".into(),
            Self::MalformedComment(CommentFault::NoClusters) => "no-clusters".into(),
            Self::MalformedComment(CommentFault::UnknownVerb) => "unknown-verb".into(),
            Self::UnknownRule(id) => format!("unknown-rule\0{id}"),
        }
    }
}

/// Released fingerprints hash only the start of a long value.
fn clipped(text: &str) -> String {
    match text.char_indices().nth(72) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}

impl Identity {
    /// `root_file` defines the root, from the top of the repository, and `root_object` tells apart
    /// the roots of that file.
    pub fn fingerprint(&self, root_file: &str, root_object: &str) -> String {
        let workload = self
            .workload
            .as_ref()
            .map(|id| format!("{}/{id}", id.namespace));
        let parts = [
            root_file,
            root_object,
            self.rule,
            self.operator.as_deref().unwrap_or_default(),
            workload.as_deref().unwrap_or_default(),
            self.field.map_or("", Field::name),
            &self.key.to_string(),
            &self.offending.encoded(),
        ];
        format!(
            "{:.32x}",
            Sha256::digest(&*secret::shown(&parts.join("\0")))
        )
    }
}
