//! The values that a chart's templates see (`zzz_profile.yaml` and `zzy_descope_legacy.yaml` among those templates).

use crate::istio::component::Role;
use crate::istio::facts::{Choice, IstioRelease};
use crate::istio::merge::merge;
use crate::istio::tables::ChartTable;
use crate::kube::template::is_truthy;
use crate::yaml::Node;

/// One of Istio's charts, with the name, namespace and values that it is installed with.
pub struct ChartRelease {
    pub role: Role,
    /// The name of its workload, before any revision.
    pub name: String,
    pub namespace: String,
    pub release: &'static IstioRelease,
    /// The values that it is given. Later ones win.
    pub layers: Vec<Node>,
    /// Those over its defaults and bundles.
    pub values: Node,
    /// The part of that which is about its own workload.
    own: Node,
}

impl ChartRelease {
    pub fn new(
        role: Role,
        name: &str,
        namespace: &str,
        release: &'static IstioRelease,
        layers: Vec<Node>,
    ) -> Self {
        let mut given = Node::empty_map();
        for layer in &layers {
            lay(&mut given, Some(layer));
        }
        let mut chart = Self {
            role,
            name: name.into(),
            namespace: namespace.into(),
            release,
            layers,
            values: release.table(role).defaults.clone(),
            own: Node::default(),
        };
        let mut values = chart.values.clone();
        for (choice, name) in chosen(&given, release) {
            let bundle = bundle(choice, name, release);
            lay(
                &mut values,
                bundle
                    .map(|bundle| bundle.map_origins(&|_| name.origin.as_cause()))
                    .as_ref(),
            );
        }
        if chart.copies_global() {
            lay(&mut values, given.get("global"));
        }
        merge(&mut values, &given);
        if let Some(own) = chart
            .copied_prefix()
            .and_then(|prefix| values.get(prefix))
            .cloned()
        {
            lay(&mut values, Some(&own));
        }
        chart.own = match chart.own_prefix() {
            "" => values.clone(),
            prefix => values.at(prefix).cloned().unwrap_or_default(),
        };
        Self { values, ..chart }
    }

    pub fn table(&self) -> &'static ChartTable {
        self.release.table(self.role)
    }

    /// Where the templates look for the values of their own workload.
    pub fn own_prefix(&self) -> &'static str {
        if self.role == Role::Ztunnel || self.copied_prefix().is_some() {
            ""
        } else {
            self.role.values_path()
        }
    }

    /// The prefix that the chart has dropped. What stands under it is copied to the top, and wins there.
    pub fn copied_prefix(&self) -> Option<&'static str> {
        (matches!(self.role, Role::Pilot | Role::Cni) && self.release.is_rewritten())
            .then(|| self.role.key())
    }

    /// Whether `global.x` stands for `x` too.
    pub fn copies_global(&self) -> bool {
        self.role == Role::Ztunnel && self.release.is_from(22, 4)
    }

    /// A path that starts with a dot is read under the component's own values, as in the tables of
    /// `rules/istio/`: for an old istiod, `.resources` is `pilot.resources`.
    pub fn get(&self, path: &str) -> Option<&Node> {
        match path.strip_prefix('.') {
            Some(path) => self.own.at(path),
            None => self.values.at(path),
        }
    }

    /// Whether some template uses the value at such a path.
    pub fn reads(&self, path: &str) -> bool {
        let prefix = if path.starts_with('.') {
            self.own_prefix()
        } else {
            ""
        };
        self.table()
            .reads
            .at(prefix)
            .and_then(|reads| reads.at(path))
            .is_some()
    }

    /// The chart's default for a value that is given at these keys.
    pub fn default_at(&self, keys: &[&str]) -> Option<&'static Node> {
        let keys = match keys {
            [first, rest @ ..]
                if Some(*first) == self.copied_prefix()
                    || (*first == "ztunnel" && self.role == Role::Ztunnel) =>
            {
                rest
            }
            _ => keys,
        };
        keys.iter()
            .try_fold(&self.table().defaults, |node, key| node.entry(key))
    }

    /// The value, if a template's `if` would take it.
    pub fn truthy(&self, path: &str) -> Option<&Node> {
        self.get(path).filter(|value| is_truthy(value))
    }

    pub fn first_truthy<S: AsRef<str>>(&self, paths: &[S]) -> Option<&Node> {
        paths.iter().find_map(|path| self.truthy(path.as_ref()))
    }

    pub fn revision(&self) -> Option<&Node> {
        self.truthy("revision")
    }

    /// `name`, with the revision as a suffix if there is one.
    pub fn revisioned(&self, name: &str) -> String {
        match self.revision().and_then(Node::text) {
            Some(revision) => format!("{name}-{revision}"),
            None => name.into(),
        }
    }
}

/// The choices that these values make, each with the value that makes it, in the order in which they are applied.
pub fn chosen<'a>(values: &'a Node, release: &IstioRelease) -> Vec<(&'static Choice, &'a Node)> {
    let mut all: Vec<(&Choice, &Node)> = Vec::new();
    for choice in release.choices() {
        if let Some(name) = values.at(&choice.path).filter(|name| is_truthy(name))
            && all.iter().all(|(other, _)| other.prefix != choice.prefix)
        {
            all.push((choice, name));
        }
    }
    all
}

pub fn bundle(
    choice: &Choice,
    name: &Node,
    release: &'static IstioRelease,
) -> Option<&'static Node> {
    release
        .bundles
        .get(&format!("{}{}", choice.prefix, name.spelling()?))
}

/// Values that are not a mapping are left out.
fn lay(base: &mut Node, over: Option<&Node>) {
    if let Some(over) = over.filter(|over| over.is_map()) {
        merge(base, over);
    }
}
