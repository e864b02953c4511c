//! What may stand at each path of an IstioOperator's `spec`, on one version or on any.
//!
//! Start at [`SchemaPath::of_spec`], and step down with [`SchemaPath::under`] and [`SchemaPath::item`].

mod table;
#[cfg(test)]
mod tests;
mod value_type;

pub use table::{Minors, habit};
pub use value_type::ValueType;

use std::collections::{HashSet, VecDeque};

use smallvec::{SmallVec, smallvec};

use crate::istio::{ChartRelease, MeshVersion, Role, modelled_as};
use crate::yaml::Node;
use table::Definition;

/// The values that a chart which reads them prints as they are.
pub const PRINTED_AS_IS: [&str; 17] = [
    ".affinity",
    ".autoscaleBehavior",
    ".autoscaling.autoscaleBehavior",
    ".containerSecurityContext",
    ".lifecycle",
    ".nodeSelector",
    ".podAnnotations",
    ".podDisruptionBudget",
    ".readinessProbe",
    ".resources",
    ".securityContext",
    ".service.ports",
    ".strategy",
    ".tolerations",
    ".topologySpreadConstraints",
    ".updateStrategy",
    ".volumeMounts",
];

/// One path in the schema.
#[derive(Clone)]
pub struct SchemaPath {
    /// Its type on each version that is possible. A known version has just one.
    types: Types,
    /// The version to go by where those disagree.
    presumed: Minors,
}

/// A value that is not of its place's type.
pub struct TypeMismatch {
    pub expected: ValueType,
    /// False if another version that is possible would take it.
    pub is_certain: bool,
}

/// A path is made for every key of an install, and seldom has more than two.
type Types = SmallVec<[(Minors, ValueType); 2]>;

impl SchemaPath {
    pub fn of_spec(version: Option<MeshVersion>) -> Self {
        let presumed = Minors::of(version.unwrap_or_else(|| modelled_as(None)));
        let possible = version.map_or(Minors::ALL, Minors::of);
        Self {
            types: smallvec![(possible, ValueType::named("spec.IstioOperatorSpec"))],
            presumed,
        }
    }

    /// The top of a Kubernetes object of a kind that the charts render, as the newest Kubernetes has it.
    pub fn of_object(kind: &str) -> Option<Self> {
        let (name, _) =
            table::sections().find(|(name, _)| name.strip_prefix("kube.") == Some(kind))?;
        let newest = Minors::of(MeshVersion::minor(u32::MAX));
        Some(Self {
            types: smallvec![(newest, ValueType::named(name))],
            presumed: newest,
        })
    }

    /// For a value that a chart prints as it is, into the mesh config or into such an object.
    pub fn of_value(chart: &ChartRelease, keys: &[&str]) -> Option<Self> {
        if keys == ["meshConfig"] && chart.role == Role::Pilot {
            return Self::of_spec(Some(chart.release.version)).under("meshConfig");
        }
        let own = keys
            .strip_prefix(&[chart.role.key()])
            .unwrap_or(keys)
            .join(".");
        let path = PRINTED_AS_IS.into_iter().find(|path| path[1..] == own)?;
        let step = |place: Self, key: &str| place.item().unwrap_or(place).under(key);
        chart.printed_at(path).iter().find_map(|place| {
            place
                .path
                .split('.')
                .try_fold(Self::of_object(&place.kind)?, step)
        })
    }

    fn with(&self, types: Types) -> Option<Self> {
        (!types.is_empty()).then_some(Self {
            types,
            presumed: self.presumed,
        })
    }

    /// The type on the presumed version, else on the first that has this place.
    pub fn value_type(&self) -> ValueType {
        let mut types = self.types.iter();
        let presumed = types.find(|(minors, _)| minors.shared_with(self.presumed).is_some());
        presumed
            .or(self.types.first())
            .map_or(ValueType::Any, |&(_, value_type)| value_type)
    }

    /// `None` if the key is unknown here.
    pub fn under(&self, key: &str) -> Option<Self> {
        let mut types = Types::new();
        for &(minors, value_type) in &self.types {
            for field in value_type.definitions() {
                if (field.name == key || field.alias == Some(key))
                    && field.type_name != "-"
                    && let Some(shared) = field.minors.shared_with(minors)
                {
                    types.push((shared, ValueType::named(field.type_name)));
                }
            }
        }
        // That some version takes any key here does not make this one right.
        if !types.is_empty() || self.takes_any_key() {
            for &(minors, value_type) in &self.types {
                match value_type {
                    ValueType::Any => types.push((minors, value_type)),
                    ValueType::Map(values) => types.push((minors, ValueType::named(values))),
                    _ => {}
                }
            }
        }
        self.with(types)
    }

    /// `None` if this is no list.
    pub fn item(&self) -> Option<Self> {
        let of_item = |&(minors, value_type): &(Minors, ValueType)| match value_type {
            ValueType::Any => Some((minors, value_type)),
            ValueType::List(items) => Some((minors, ValueType::named(items))),
            _ => None,
        };
        self.with(self.types.iter().filter_map(of_item).collect())
    }

    /// Whether every key in the node, at any depth, may stand where it does.
    pub fn knows_keys_of(&self, node: &Node) -> bool {
        node.entries().all(|(key, child)| {
            self.under(key)
                .is_some_and(|place| place.knows_keys_of(child))
        }) && node
            .items()
            .iter()
            .all(|item| self.item().is_some_and(|place| place.knows_keys_of(item)))
    }

    fn takes_any_key(&self) -> bool {
        matches!(self.value_type(), ValueType::Any | ValueType::Map(_))
    }

    /// Whether every version that is possible has a fixed set of keys here.
    pub fn is_always_closed(&self) -> bool {
        self.types
            .iter()
            .all(|(_, value_type)| !matches!(value_type, ValueType::Any | ValueType::Map(_)))
    }

    /// The keys of a struct or the values of an enum, in order.
    pub fn names(&self) -> Vec<&'static str> {
        let mut names: Vec<&str> = self
            .definitions()
            .filter(|(_, shared)| shared.is_some())
            .map(|(one, _)| one.name)
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The versions on which this struct has the key, or this enum the value, whichever version is in use.
    pub fn versions_with(&self, name: &str) -> Option<Minors> {
        self.definitions()
            .filter(|(one, _)| one.name == name)
            .map(|(one, _)| one.minors)
            .reduce(Minors::with)
    }

    pub fn mismatch(&self, node: &Node) -> Option<TypeMismatch> {
        let takes = |&(minors, value_type): &(Minors, ValueType)| value_type.takes(node, minors);
        let is_certain = !self.types.iter().any(takes);
        let is_refused_as_presumed = || {
            self.types
                .iter()
                .any(|one| one.0.shared_with(self.presumed).is_some() && !takes(one))
        };
        (is_certain || is_refused_as_presumed()).then(|| TypeMismatch {
            expected: self.value_type(),
            is_certain,
        })
    }

    /// The shortest path from here, of at most `depth` keys, that ends in a field which `is_wanted` picks
    /// by its name and the name of its type. A list on the way is marked with `[]`.
    pub fn find(
        &self,
        depth: usize,
        is_wanted: impl Fn(&str, &str) -> bool,
    ) -> Option<Vec<String>> {
        let mut pending = VecDeque::from([(self.clone(), Vec::new())]);
        let mut seen = HashSet::new();
        while let Some((place, path)) = pending.pop_front() {
            for field in place.fields() {
                let with = |step: String| [&path[..], &[step]].concat();
                if is_wanted(field.name, field.type_name) {
                    return Some(with(field.name.into()));
                }
                if path.len() + 1 < depth
                    && field.type_name.contains('.')
                    && seen.insert(field.type_name)
                {
                    let below = place.under(field.name)?;
                    pending.push_back(match below.item() {
                        Some(item) if field.type_name.starts_with("[]") => {
                            (item, with(format!("{}[]", field.name)))
                        }
                        _ => (below, with(field.name.into())),
                    });
                }
            }
        }
        None
    }

    fn fields(&self) -> impl Iterator<Item = &'static Definition> {
        self.definitions()
            .filter(|(one, shared)| shared.is_some() && one.type_name != "-")
            .map(|(one, _)| one)
    }

    /// Each with those of the possible versions that have it.
    fn definitions(&self) -> impl Iterator<Item = (&'static Definition, Option<Minors>)> {
        self.types.iter().flat_map(|&(minors, value_type)| {
            value_type
                .definitions()
                .iter()
                .map(move |one| (one, one.minors.shared_with(minors)))
        })
    }
}
