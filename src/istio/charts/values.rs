//! The values that a chart's templates see (`zzz_profile.yaml` and `zzy_descope_legacy.yaml` among those templates).

use crate::istio::component::Role;
use crate::istio::facts::{Choice, IstioRelease};
use crate::istio::tables::{ChartTable, Place, Reads, was_ever_default};
use crate::kube::template::{is_placeholder, is_truthy};
use crate::yaml::Node;
use crate::yaml::merge::merge;

/// One of Istio's charts, with the name, namespace and values that it is installed with.
pub struct ChartRelease {
    pub role: Role,
    /// That of the Helm release, or of the operator's component.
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
        lay(
            &mut values,
            chart.defaults_key().and_then(|key| given.get(key)),
        );
        for (choice, name) in chosen(&given, release) {
            let bundle = bundle(choice, name, release)
                .map(|bundle| bundle.map_origins(&|_| name.origin.as_cause()));
            lay(&mut values, bundle.as_ref());
            if chart.copies_global() && release.is_rewritten() {
                lay(
                    &mut values,
                    bundle.as_ref().and_then(|bundle| bundle.get("global")),
                );
            }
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

    /// With no values, to ask what the chart reads and what its defaults are.
    pub fn bare(role: Role, release: &'static IstioRelease) -> Self {
        Self::new(role, "", "", release, Vec::new())
    }

    pub fn table(&self) -> &'static ChartTable {
        self.release.table(self.role)
    }

    /// Where the templates look for the values of their own workload.
    pub fn own_prefix(&self) -> &'static str {
        if matches!(self.role, Role::Ztunnel | Role::Gateway) || self.copied_prefix().is_some() {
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
        match self.role {
            Role::Ztunnel => self.release.is_from(22, 4),
            Role::Gateway => self.release.is_from(24, 3),
            _ => false,
        }
    }

    /// The key that its `values.yaml` has everything under, so that a profile can come between that and the user's values.
    pub fn defaults_key(&self) -> Option<&'static str> {
        match self.release.version.minor_number() {
            24.. => Some("_internal_defaults_do_not_set"),
            21.. => Some("defaults"),
            _ => None,
        }
    }

    /// The keys whose entries the templates see at the top.
    pub fn copied_keys(&self) -> impl Iterator<Item = &'static str> + use<> {
        [
            self.copied_prefix(),
            self.copies_global().then_some("global"),
            self.defaults_key(),
        ]
        .into_iter()
        .flatten()
    }

    /// For a value that is given under one of those keys, the keys at which the templates see its copy.
    fn copy_of<'k>(&self, keys: &'k [&'k str]) -> Option<&'k [&'k str]> {
        let (first, rest) = keys.split_first()?;
        self.copied_keys().any(|key| key == *first).then_some(rest)
    }

    /// The keys of a path as [`Self::get`] takes it.
    fn keys_of<'p>(&self, path: &'p str) -> impl Iterator<Item = &'p str> + use<'p> {
        let prefix = path.starts_with('.').then(|| self.own_prefix());
        let parts = prefix.into_iter().chain([path]);
        parts
            .flat_map(|part| part.split(['.']))
            .filter(|key| !key.is_empty())
    }

    /// Whether a template uses the value that is given at these keys, or something in it.
    pub fn takes(&self, keys: &[&str]) -> bool {
        let is_read = |keys: &[&str]| {
            let mut reads = &self.table().reads;
            for key in keys {
                match reads.below.get(key) {
                    Some(below) if below.prints.is_empty() => reads = below,
                    below => return below.is_some(),
                }
            }
            true
        };
        is_read(keys) || self.copy_of(keys).is_some_and(is_read)
    }

    /// Whether the value at these keys goes into the pods that istiod injects.
    pub fn is_injected(&self, keys: &[&str]) -> bool {
        let mut reads = &self.table().reads;
        for key in keys {
            let Some(below) = reads.below.get(key) else {
                return false;
            };
            if below
                .prints
                .iter()
                .chain(&below.tests)
                .any(Place::is_injected)
            {
                return true;
            }
            reads = below;
        }
        false
    }

    /// Whether the templates only ask whether the value at these keys is set, and never print it.
    pub fn only_tests(&self, keys: &[&str]) -> bool {
        let start = usize::from(keys.first().copied() == self.copied_prefix());
        let reads = self.table().reads.at(keys.iter().copied().skip(start));
        reads.is_some_and(|reads| reads.prints.is_empty() && !reads.tests.is_empty())
    }

    /// Whether the value that the templates see at these keys lies at or below a path as [`Self::get`] takes it.
    pub fn is_at_or_below(&self, keys: &[&str], path: &str) -> bool {
        let mut keys = keys.iter();
        self.keys_of(path).all(|key| keys.next() == Some(&key))
    }

    /// From 1.28 a chart renders no disruption budget unless the values ask for several pods.
    pub(super) fn allows_budget(&self, fewest: Option<&Node>) -> bool {
        let is_several = |count: &Node| {
            is_placeholder(count)
                || count.text().and_then(|text| text.parse::<u64>().ok()) > Some(1)
        };
        !self.release.is_since(28) || fewest.is_some_and(is_several)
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
        self.reads_at(path).is_some()
    }

    /// Where the templates print the value at such a path.
    pub fn printed_at(&self, path: &str) -> &'static [Place] {
        self.reads_at(path).map_or(&[], |reads| &reads.prints)
    }

    fn reads_at(&self, path: &str) -> Option<&'static Reads> {
        self.table().reads.at(self.keys_of(path))
    }

    /// What the templates see of a value that is given at these keys.
    pub fn seen_at(&self, keys: &[&str]) -> Option<&Node> {
        let copy = self
            .copy_of(keys)
            .and_then(|keys| self.values.entry_at(keys));
        copy.or_else(|| self.values.entry_at(keys))
    }

    /// The chart's default for a value that is given at these keys.
    pub fn default_at(&self, keys: &[&str]) -> Option<&'static Node> {
        let (defaults, (first, rest)) = (&self.table().defaults, keys.split_first()?);
        let is_copied =
            self.copy_of(keys).is_some() || (*first == "ztunnel" && self.role == Role::Ztunnel);
        let copy = || defaults.entry_at(rest).filter(|_| is_copied);
        defaults.entry_at(keys).or_else(copy)
    }

    /// Whether a value that is given at these keys comes from the `values.yaml` of another release.
    pub fn is_former_default(&self, keys: &[&str], value: &Node) -> bool {
        let start =
            usize::from(matches!(keys.first(), Some(&key) if Some(key) == self.defaults_key()));
        was_ever_default(self.role, &keys[start..].join("."), value)
    }

    /// The keys that the templates read under these keys, in order.
    pub fn keys_at(&self, keys: &[&str]) -> Vec<&'static str> {
        let mut names = Vec::new();
        for keys in self.copy_of(keys).into_iter().chain([keys]) {
            let reads = self.table().reads.at(keys.iter().copied());
            names.extend(reads.iter().flat_map(|reads| reads.below.keys()));
        }
        names.extend(self.copied_prefix().filter(|_| keys.is_empty()));
        names.sort_unstable();
        names.dedup();
        names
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
