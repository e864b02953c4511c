//! The kinds of install, and how to tell one from any other object.

use std::ops::Deref;

use crate::secret;
use crate::yaml::Node;

pub const OPERATOR_KIND: &str = "IstioOperator";

/// What messages call an install whose kind is not known yet.
pub const NOUN: &str = OPERATOR_KIND;

/// The APIs that a cluster has if it runs an install, as Helm's `--api-versions` takes them.
pub const API_VERSIONS: [&str; 2] = [
    "install.istio.io/v1alpha1",
    "install.istio.io/v1alpha1/IstioOperator",
];

/// The keys whose values say which thing is meant. Without them there would be nothing to judge.
pub const NAMING_KEYS: [&str; 8] = [
    "apiVersion",
    "kind",
    "name",
    "namespace",
    "path",
    "profile",
    "revision",
    "tag",
];

/// One installation of Istio, as it is deployed.
///
/// It dereferences to its document. Every node there knows its own key path, so a value can be traced back after
/// any merge.
#[derive(Clone)]
pub enum Install {
    /// An IstioOperator.
    Operator {
        document: Node,
        /// What istioctl makes of the same files from 1.24, if it merges several.
        from_1_24: Option<Node>,
    },
}

/// An [`Install`] without its content. Each rule lists the kinds that it judges.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstallKind {
    Operator,
}

impl InstallKind {
    pub const ALL: &[Self] = &[Self::Operator];

    /// `None` if the object is no install.
    pub fn of(object: &Node) -> Option<Self> {
        is_operator(object).then_some(Self::Operator)
    }
}

impl Install {
    /// `None` if the object is no install.
    pub fn of(object: Node) -> Option<Self> {
        match InstallKind::of(&object)? {
            InstallKind::Operator => Some(Self::operator(object)),
        }
    }

    pub fn operator(document: Node) -> Self {
        Self::Operator {
            document: traceable(document),
            from_1_24: None,
        }
    }

    pub fn kind(&self) -> InstallKind {
        match self {
            Self::Operator { .. } => InstallKind::Operator,
        }
    }

    /// The install as the code before 1.24 reads it, or as the rewritten code does.
    pub fn as_merged(&self, is_rewritten: bool) -> Self {
        match self {
            Self::Operator {
                from_1_24: Some(document),
                ..
            } if is_rewritten => Self::Operator {
                document: document.clone(),
                from_1_24: None,
            },
            _ => self.clone(),
        }
    }
}

impl Deref for Install {
    type Target = Node;

    fn deref(&self) -> &Node {
        match self {
            Self::Operator { document, .. } => document,
        }
    }
}

impl PartialEq for Install {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

pub fn is_install(object: &Node) -> bool {
    InstallKind::of(object).is_some()
}

pub fn is_operator(object: &Node) -> bool {
    object.str_at("kind") == Some(OPERATOR_KIND)
}

/// The `kind` of an object, overlay or patch target, if it says Istiod. People write that, but Kubernetes has no such kind.
pub fn mistaken_kind(object: &Node) -> Option<&Node> {
    let kind = object.get("kind")?;
    kind.as_str()?
        .eq_ignore_ascii_case("istiod")
        .then_some(kind)
}

/// Gives each node its key path, and conceals the values that come from a file which git ignores.
pub(super) fn traceable(mut document: Node) -> Node {
    conceal_ignored(&mut document);
    document.with_keys()
}

fn conceal_ignored(node: &mut Node) {
    if !node.has_any(|inner| inner.origin.is_secret()) {
        return;
    } else if !node.is_collection() {
        *node = secret::conceal(node);
    }
    for (key, child) in node.map_mut().into_iter().flat_map(|map| &mut map.entries) {
        if child.is_collection() || !NAMING_KEYS.contains(&&**key) {
            conceal_ignored(child);
        }
    }
    for item in node.items_mut().into_iter().flatten() {
        conceal_ignored(item);
    }
}
