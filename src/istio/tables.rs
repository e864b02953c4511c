//! The tables under `rules/istio/tables/`, which a script makes from upstream's charts. The README there describes them.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;

use super::component::Role;
use super::version::MeshVersion;
use crate::yaml::Node;

pub const PROFILES: &str = include_str!("../../rules/istio/tables/profiles.tsv");
pub const BUNDLES: &str = include_str!("../../rules/istio/tables/bundles.tsv");

/// The newest release of each minor that the tables know, oldest first.
pub static RELEASES: LazyLock<Vec<MeshVersion>> = LazyLock::new(|| {
    let lines = include_str!("../../rules/istio/tables/releases.txt").lines();
    lines.filter_map(|line| line.parse().ok()).collect()
});

pub fn of_chart(role: Role) -> &'static str {
    match role {
        Role::Base => include_str!("../../rules/istio/tables/base.tsv"),
        Role::Pilot => include_str!("../../rules/istio/tables/istiod.tsv"),
        Role::RemotePilot => include_str!("../../rules/istio/tables/istiod-remote.tsv"),
        Role::Ingress => include_str!("../../rules/istio/tables/istio-ingress.tsv"),
        Role::Egress => include_str!("../../rules/istio/tables/istio-egress.tsv"),
        Role::Gateway => include_str!("../../rules/istio/tables/gateway.tsv"),
        Role::Cni => include_str!("../../rules/istio/tables/cni.tsv"),
        Role::Ztunnel => include_str!("../../rules/istio/tables/ztunnel.tsv"),
    }
}

/// One line of a table.
pub struct Row {
    versions: &'static str,
    pub section: &'static str,
    pub path: &'static str,
    pub value: &'static str,
}

pub fn rows(table: &'static str) -> impl Iterator<Item = Row> {
    table.lines().filter_map(|line| {
        let mut columns = line.split(['\t']);
        Some(Row {
            versions: columns.next()?,
            section: columns.next()?,
            path: columns.next()?,
            value: columns.next()?,
        })
    })
}

impl Row {
    pub fn holds_on(&self, release: MeshVersion) -> bool {
        let order = |version: &str| {
            let (minor, patch) = version.strip_prefix("1.")?.split_once('.')?;
            Some((minor.parse().ok()?, patch.parse().ok()))
        };
        let own = Some((release.minor_number(), release.patch_number()));
        self.bounds()
            .any(|(first, last)| order(first) <= own && (last.is_empty() || own <= order(last)))
    }

    fn bounds(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        let ranges = self.versions.split(',');
        ranges.filter_map(|range| range.split_once('-'))
    }

    fn reads(&self, path: &str) -> bool {
        match path.strip_prefix(self.path) {
            Some("") => matches!(self.section, "prints" | "tests"),
            Some(below) => self.section == "prints" && below.starts_with('.'),
            None => false,
        }
    }

    /// The first and the last release of each range. The newest has no last.
    fn ranges(&self) -> impl Iterator<Item = (MeshVersion, Option<MeshVersion>)> + use<> {
        self.bounds()
            .filter_map(|(first, last)| Some((first.parse().ok()?, last.parse().ok())))
    }

    /// For a row whose value is JSON.
    fn set_in(&self, tree: &mut Node) {
        let slot = if self.path.is_empty() {
            tree
        } else {
            tree.slot_at(self.path)
        };
        *slot = serde_json::from_str(self.value).unwrap_or_default();
    }
}

/// Each section of a table of settings, by its name.
pub fn trees(table: &'static str, release: MeshVersion) -> Node {
    let mut trees = Node::empty_map();
    for row in rows(table).filter(|row| row.holds_on(release)) {
        row.set_in(trees.slot(row.section));
    }
    trees
}

/// For a value that this release of the chart does not read: the next release that does, and the last that did.
pub fn other_readers(role: Role, release: MeshVersion, path: &str) -> [Option<MeshVersion>; 2] {
    let order = |version: &MeshVersion| (version.minor_number(), version.patch_number());
    let ranges: Vec<_> = rows(of_chart(role))
        .filter(|row| row.reads(path))
        .flat_map(|row| row.ranges())
        .collect();
    let later = ranges
        .iter()
        .map(|&(first, _)| first)
        .filter(|&first| release.is_before(first));
    let earlier = ranges
        .iter()
        .filter_map(|&(_, last)| last)
        .filter(|last| last.is_before(release));
    [later.min_by_key(order), earlier.max_by_key(order)]
}

/// Whether some release of a chart that the operator uses reads the value at these keys.
pub fn is_read_on_any_version(keys: &[&str]) -> bool {
    Role::ALL.into_iter().any(|role| {
        let paths =
            [keys, keys.strip_prefix(&[role.key()]).unwrap_or(keys)].map(|keys| keys.join("."));
        rows(of_chart(role)).any(|row| paths.iter().any(|path| row.reads(path)))
    })
}

/// Whether any release of the chart has this default at this dotted path.
pub fn was_ever_default(role: Role, path: &str, value: &Node) -> bool {
    // Every unread value is looked up, and one search is far quicker than splitting each row.
    let end_of_row = format!("\tdefault\t{path}\t{}\n", value.to_json());
    memchr::memmem::find(of_chart(role).as_bytes(), end_of_row.as_bytes()).is_some()
}

/// What one version of one chart has.
pub struct ChartTable {
    pub defaults: Node,
    pub reads: Reads,
    /// What its `values.schema.json` allows at each dotted path.
    pub schema: HashMap<&'static str, &'static str>,
    /// The rows that list its objects, and the items of their lists.
    pub targets: Vec<Row>,
    /// The dotted paths at which it refuses any value.
    pub removed: Vec<&'static str>,
}

/// What the templates do with the value at one path, and with those below it.
#[derive(Default)]
pub struct Reads {
    /// Where they print it, with all that is below it.
    pub prints: Vec<Place>,
    /// Where they only ask whether it is set, or compare it.
    pub tests: Vec<Place>,
    pub below: HashMap<&'static str, Reads>,
}

/// A path in an object. `*` stands for any kind, or for a part of the name that a value gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub kind: Cow<'static, str>,
    pub name: Cow<'static, str>,
    /// Dotted, with no steps into lists. Empty for the object as a whole.
    pub path: Cow<'static, str>,
}

impl Place {
    pub const EVERYTHING: Self = Self::new("*", "*", "");

    pub const fn new(kind: &'static str, name: &'static str, path: &'static str) -> Self {
        Self {
            kind: Cow::Borrowed(kind),
            name: Cow::Borrowed(name),
            path: Cow::Borrowed(path),
        }
    }

    /// Whether it is in the pods that istiod injects a proxy into, or makes for the Gateway API.
    pub fn is_injected(&self) -> bool {
        self.kind == "Pod" && self.name == "*"
    }

    /// From `Kind/name:path`.
    fn parse(text: &'static str) -> Option<Self> {
        let (object, path) = text.rsplit_once(':')?;
        let (kind, name) = object.split_once('/')?;
        Some(Self::new(kind, name, path))
    }
}

impl ChartTable {
    /// `choices` are the values that pick a bundle, which may change anything.
    pub fn load(
        role: Role,
        release: MeshVersion,
        choices: impl Iterator<Item = &'static str>,
    ) -> Self {
        let (mut defaults, mut reads, mut schema) =
            (Node::empty_map(), Reads::default(), HashMap::default());
        let (mut targets, mut removed) = (Vec::new(), Vec::new());
        for row in rows(of_chart(role)).filter(|row| row.holds_on(release)) {
            match row.section {
                "default" => row.set_in(&mut defaults),
                "prints" => reads.slot(row.path).prints.extend(Place::parse(row.value)),
                "tests" => reads.slot(row.path).tests.extend(Place::parse(row.value)),
                "schema" => drop(schema.insert(row.path, row.value)),
                "removed" => {
                    reads.slot(row.path).prints.push(Place::EVERYTHING);
                    removed.push(row.path);
                }
                _ => targets.push(row),
            }
        }
        for path in choices {
            reads.slot(path).tests.push(Place::EVERYTHING);
        }
        Self {
            defaults,
            reads,
            schema,
            targets,
            removed,
        }
    }
}

impl Reads {
    fn slot(&mut self, path: &'static str) -> &mut Self {
        path.split('.')
            .fold(self, |reads, key| reads.below.entry(key).or_default())
    }

    pub fn at<'k>(&self, mut keys: impl Iterator<Item = &'k str>) -> Option<&Self> {
        keys.try_fold(self, |reads, key| reads.below.get(key))
    }
}
