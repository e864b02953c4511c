//! What becomes of each setting of an install: which object and path it feeds, or why it feeds none.
//!
//! A setting is known by its key path, which every node keeps through merges and patches.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::charts::Gate;
use super::component::Role;
use super::field::Field;
use super::leaves::{Leaf, LeafPath, for_each_leaf};
use super::tables::Place;
use super::workload::Count;
use super::workload::Workload;
use crate::kube::WorkloadId;
use crate::yaml::{KeyPath, Node, Origin};

/// The one record of what an install's settings do.
pub struct Effects {
    targets: HashMap<KeyPath, Vec<Target>>,
    leaves: HashMap<KeyPath, Vec<FedLeaf>>,
    unused: IndexMap<KeyPath, Vec<Unused>, foldhash::fast::RandomState>,
}

/// What one setting does.
pub enum Effect<'a> {
    Feeds {
        targets: Vec<&'a Target>,
        /// The same more exactly, as far as the targets are fields that plans compare.
        leaves: Vec<&'a FedLeaf>,
    },
    None(&'a Unused),
}

/// A place that a setting feeds.
pub struct Target {
    /// The index among the mesh's chart releases. `None` for all of them.
    pub chart: Option<usize>,
    pub place: Place,
}

/// A leaf of a workload that a setting feeds.
pub struct FedLeaf {
    /// The index among the mesh's workloads.
    pub workload: usize,
    pub field: Field,
    pub path: LeafPath,
    /// Whether the setting is the value, and not only its cause, as a profile is.
    pub is_direct: bool,
}

/// A setting that reaches nothing.
#[derive(Clone)]
pub struct Unused {
    pub setting: Node,
    pub reason: Reason,
    /// The index of the workload that it was meant for.
    pub workload: Option<usize>,
    pub field: Option<Field>,
}

/// Why a setting reaches nothing. An origin is that of the setting which decides instead.
#[derive(Clone)]
pub enum Reason {
    /// It asks for nothing, or for what is there anyway.
    Redundant,
    /// Only the chart of a component that is off reads it. That is the component of this index.
    ComponentOff(usize),
    /// It patches an object of this kind, and the chart of this index renders none.
    NoObject {
        kind: &'static str,
        chart: usize,
    },
    /// An old operator cannot tell a zero or an empty text from no value.
    ZeroDropped,
    AutoscalingOff(Role),
    /// A condition in the chart of this index keeps it out.
    Gated {
        gate: &'static Gate,
        chart: usize,
    },
    Overridden(Origin),
    /// The chart or the profile gives this value instead.
    Preset(Leaf),
    /// It is meant for a workload whose chart does not read it.
    NotRead,
    /// No chart of the install reads it, and the operator does not either.
    Unread,
    /// It is under `resources`, but under neither `limits` nor `requests`.
    NotAnAmount,
    /// With this revision, `k8s` is aimed at another name than the chart gives istiod.
    MisleadingRevision(Origin),
    /// A count of zero is read as no count.
    ZeroCount,
    /// A budget takes only one of its two limits.
    SecondBudgetLimit(Origin),
    /// The operator accepts the key, and maps it to nothing.
    NotMapped,
    /// A gateway's chart takes the mesh's `hub` or `tag`.
    GatewayImage(&'static str),
    /// It stands under a gateway's own name in the values.
    GatewayName(Role),
    PatchReplaced(Origin),
    /// An old operator applies only the last overlay for each object.
    OverlaySuperseded(Origin),
    OverlayMisses(OverlayMiss),
}

/// What an overlay, or a patch in one, fails to find.
#[derive(Clone)]
pub enum OverlayMiss {
    /// The component renders no workload of that kind and name, but this one.
    Workload(WorkloadId),
    /// The component renders no Service, autoscaler or budget of that name. It may have one of `name`.
    Companion {
        workload: WorkloadId,
        name: Option<String>,
    },
    /// By the tables, the chart has no object of that kind and name. It has these of that kind.
    Object { names: Vec<String> },
    /// By the tables, a selector in the path matches nothing in `list`.
    ChartItem {
        list: String,
        available: Vec<String>,
    },
    /// A selector in the path matches nothing in `list`.
    Item {
        workload: WorkloadId,
        list: String,
        available: Vec<String>,
    },
}

impl Unused {
    /// Whether the charts themselves do not use it, as opposed to the operator or a patch.
    pub fn is_about_chart(&self) -> bool {
        self.workload.is_none()
            && matches!(
                self.reason,
                Reason::Unread | Reason::Gated { .. } | Reason::Overridden(_)
            )
    }
    pub(super) fn new(setting: &Node, reason: Reason) -> Self {
        Self {
            setting: setting.clone(),
            reason,
            workload: None,
            field: None,
        }
    }
}

impl Effects {
    /// With all that the workloads were made from, and the counts of zero that they lost.
    pub(super) fn feeding(workloads: &[Workload]) -> Self {
        let mut leaves: HashMap<KeyPath, Vec<FedLeaf>> = HashMap::default();
        for (index, workload) in workloads.iter().enumerate() {
            for (&field, value) in &workload.fields {
                for_each_leaf(field, value, &mut Vec::new(), &mut |path, leaf| {
                    for_each_source(leaf, &KeyPath::default(), &mut |source| {
                        let fed = FedLeaf {
                            workload: index,
                            field,
                            path: path.clone(),
                            is_direct: source.is_declared(),
                        };
                        leaves.entry(source.key.clone()).or_default().push(fed);
                    });
                });
            }
        }
        let mut effects = Self {
            targets: HashMap::default(),
            leaves,
            unused: IndexMap::default(),
        };
        for (index, workload) in workloads.iter().enumerate() {
            if let Some(zero) = workload
                .field(Field::Replicas)
                .filter(|_| workload.count == Count::DroppedZero)
            {
                effects.note(Unused {
                    workload: Some(index),
                    field: Some(Field::Replicas),
                    ..Unused::new(zero, Reason::ZeroCount)
                });
            }
        }
        effects
    }

    /// Does nothing if the setting is known to be lost on its way there.
    pub(super) fn feed(
        &mut self,
        setting: &Node,
        chart: Option<usize>,
        places: impl IntoIterator<Item = Place>,
    ) {
        let is_lost = self.has_reason(setting) && !self.feeds(setting);
        if !is_lost {
            let targets = places.into_iter().map(|place| Target { chart, place });
            self.targets
                .entry(setting.origin.key.clone())
                .or_default()
                .extend(targets);
        }
    }

    /// For a setting that reaches its places, and is then replaced in each of them.
    pub(super) fn displace(&mut self, unused: Unused) {
        self.targets.remove(&unused.setting.origin.key);
        self.note(unused);
    }

    /// Completes the record: a setting that has no entry by now is read by nothing.
    pub(super) fn note_rest(&mut self, settings: &[&Node]) {
        for setting in settings {
            if !self.knows(setting) {
                self.note(Unused::new(setting, Reason::Unread));
            }
        }
    }

    /// A shared setting keeps its first reason, unless some workload has what it asks for. A zero is lost on each.
    pub(super) fn note(&mut self, unused: Unused) {
        let known = self
            .unused
            .entry(unused.setting.origin.key.clone())
            .or_default();
        match unused.reason {
            Reason::Redundant => *known = vec![unused],
            Reason::ZeroCount => known.push(unused),
            _ if known.is_empty() => known.push(unused),
            _ => {}
        }
    }

    /// Whether [`Self::of`] gives [`Effect::Feeds`]. It takes far less than listing what is fed.
    pub fn feeds(&self, setting: &Node) -> bool {
        let has_target = |key: &KeyPath| self.targets.get(key).is_some_and(|all| !all.is_empty());
        has_entry(setting, |key| {
            has_target(key) || self.leaves.contains_key(key)
        })
    }

    /// Whether [`Self::of`] gives anything.
    pub(super) fn knows(&self, setting: &Node) -> bool {
        self.feeds(setting) || self.has_reason(setting)
    }

    fn has_reason(&self, setting: &Node) -> bool {
        !self.unused.is_empty() && has_entry(setting, |key| self.unused.contains_key(key))
    }

    /// `None` for a node that is no setting of this install. A computed list stands for all that it was made from, so
    /// the keys above and below the setting count too.
    pub fn of(&self, setting: &Node) -> Option<Effect<'_>> {
        let below = setting
            .children()
            .flat_map(Node::descendants)
            .map(|node| &node.origin.key);
        let (mut targets, mut leaves, mut unused) = (Vec::new(), Vec::new(), None);
        for key in setting.origin.key.ancestors().chain(below) {
            targets.extend(self.targets.get(key).into_iter().flatten());
            leaves.extend(self.leaves.get(key).into_iter().flatten());
            unused = unused.or_else(|| self.unused.get(key)?.first());
        }
        if targets.is_empty() && leaves.is_empty() {
            return unused.map(Effect::None);
        }
        Some(Effect::Feeds { targets, leaves })
    }

    pub fn unused(&self) -> impl Iterator<Item = &Unused> {
        self.unused.values().flatten()
    }
}

/// Whether the test holds for the key of a setting, or for one above or below it.
fn has_entry(setting: &Node, test: impl Fn(&KeyPath) -> bool) -> bool {
    let mut keys = setting.origin.key.ancestors();
    let is_known = |node: &Node| test(&node.origin.key);
    keys.any(&test) || setting.children().any(|child| child.has_any(is_known))
}

/// The settings that a leaf was made from. One that lies below `covered` needs no entry, since that has one.
fn for_each_source(part: &Node, covered: &KeyPath, visit: &mut impl FnMut(&Origin)) {
    let (key, mut covered) = (&part.origin.key, covered);
    // The origin of a merged map says nothing of its entries.
    if !part.is_map() && !key.is_empty() && key.ancestors().all(|above| above != covered) {
        visit(&part.origin);
        if part.origin.is_declared() {
            covered = key;
        }
    }
    for child in part.children() {
        for_each_source(child, covered, visit);
    }
}
