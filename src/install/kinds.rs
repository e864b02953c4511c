//! The kinds of install, and how to tell one from any other object.

use std::ops::Deref;

use crate::kube::object::{api_group, qualified_name};
use crate::secret;
use crate::yaml::Node;

/// The charts that Istio publishes.
pub const CHARTS: [&str; 5] = ["base", "istiod", "gateway", "cni", "ztunnel"];

pub const OPERATOR_KIND: &str = "IstioOperator";

pub(super) const SAIL_GROUP: &str = "sailoperator.io";
/// Each kind of the Sail operator, with the chart that it installs.
pub(super) const SAIL_KINDS: [(&str, &str); 3] = [
    ("Istio", "istiod"),
    ("IstioCNI", "cni"),
    ("ZTunnel", "ztunnel"),
];

/// What messages call an install whose kind is not known yet.
pub const NOUN: &str = OPERATOR_KIND;

/// The APIs that a cluster has if it runs an install, as Helm's `--api-versions` takes them.
pub const API_VERSIONS: [&str; 3] = [
    "sailoperator.io/v1",
    "install.istio.io/v1alpha1",
    "install.istio.io/v1alpha1/IstioOperator",
];

/// The keys whose values say which thing is meant. Without them there would be nothing to judge.
const NAMING_KEYS: [&str; 8] = [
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
    /// A release of one of Istio's charts. [`super::Release`] describes the fields.
    Release {
        document: Node,
        used_by_wrapper: Vec<String>,
        is_partial: bool,
        skips_schema: bool,
    },
    /// A resource of the Sail operator, which installs one of those charts.
    Sail { document: Node },
}

/// An [`Install`] without its content. Each rule lists the kinds that it judges.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum InstallKind {
    Operator,
    Release,
    Sail,
}

impl InstallKind {
    pub const ALL: &[Self] = &[Self::Operator, Self::Release, Self::Sail];

    /// `None` if the object is no install.
    pub fn of(object: &Node) -> Option<Self> {
        if is_operator(object) {
            Some(Self::Operator)
        } else {
            sail_chart(object).map(|_| Self::Sail)
        }
    }
}

impl Install {
    /// `None` if the object is no install.
    pub fn of(object: Node) -> Option<Self> {
        Some(match InstallKind::of(&object)? {
            InstallKind::Operator => Self::operator(object),
            _ => Self::Sail {
                document: traceable(object),
            },
        })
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
            Self::Release { .. } => InstallKind::Release,
            Self::Sail { .. } => InstallKind::Sail,
        }
    }

    pub fn is_operator(&self) -> bool {
        self.kind() == InstallKind::Operator
    }

    /// What messages call it.
    pub fn noun(&self) -> &'static str {
        if self.is_operator() {
            OPERATOR_KIND
        } else {
            "release"
        }
    }

    /// The one chart that it installs. `None` for an IstioOperator.
    pub fn chart(&self) -> Option<&'static str> {
        match self {
            Self::Operator { .. } => None,
            Self::Release { .. } => CHARTS
                .into_iter()
                .find(|name| self.str_at("spec.chart") == Some(name)),
            Self::Sail { document } => sail_chart(document),
        }
    }

    /// What tells it from the other installs of a cluster. A wrapper chart's dependencies all have one release name.
    pub fn identity(&self) -> Option<String> {
        let name = qualified_name(self)?;
        Some(
            match self
                .str_at("spec.alias")
                .filter(|_| !self.is_operator())
                .or(self.chart())
            {
                Some(chart) => format!("{name} ({chart})"),
                None => name,
            },
        )
    }

    /// Whether it may be given values that are not known here.
    pub fn is_partial(&self) -> bool {
        matches!(
            self,
            Self::Release {
                is_partial: true,
                ..
            }
        )
    }

    /// The same kind of install with another document, which has its keys already.
    pub fn with_document(&self, other: Node) -> Self {
        let mut install = self.clone();
        match &mut install {
            Self::Operator { .. } => return Self::operator(other),
            Self::Release { document, .. } | Self::Sail { document } => *document = other,
        }
        install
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
            Self::Operator { document, .. }
            | Self::Release { document, .. }
            | Self::Sail { document } => document,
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

fn sail_chart(object: &Node) -> Option<&'static str> {
    let kind = object.str_at("kind")?;
    let (_, chart) = SAIL_KINDS.into_iter().find(|(own, _)| *own == kind)?;
    (api_group(object) == SAIL_GROUP).then_some(chart)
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
    for_each_but_names(node, conceal_ignored);
}

/// Visits each child, apart from the single values that only name something.
pub fn for_each_but_names(node: &mut Node, mut visit: impl FnMut(&mut Node)) {
    for (key, child) in node.entries_mut() {
        if child.is_collection() || !NAMING_KEYS.contains(&&**key) {
            visit(child);
        }
    }
    node.items_mut().into_iter().flatten().for_each(visit);
}
