//! The roots that the config lists under `helm`, `layers` and `releases`. Each side of a change has those of its own config.

use std::sync::Arc;

use crate::files::TreePath;

/// The entries of one config.
#[derive(Clone, Default)]
pub struct Listed {
    pub charts: Vec<ChartUse>,
    pub layers: Vec<Arc<Layers>>,
    pub releases: Vec<ListedRelease>,
}

/// An item of `releases` in the config.
#[derive(Clone, PartialEq)]
pub struct ListedRelease {
    pub chart: String,
    pub version: Option<String>,
    pub name: String,
    pub namespace: Option<String>,
    /// Later ones win.
    pub values: Vec<TreePath>,
    /// Each as `path=value`.
    pub set: Vec<String>,
    /// The config that lists it.
    pub config: TreePath,
}

/// An item of `helm` in the config.
#[derive(Clone, PartialEq)]
pub struct ChartUse {
    pub chart: TreePath,
    pub values: Vec<TreePath>,
}

/// An item of `layers` in the config.
#[derive(PartialEq)]
pub struct Layers {
    /// Later ones win.
    pub files: Vec<TreePath>,
    /// Each as `path=value`.
    pub set: Vec<String>,
    /// The config that lists them.
    pub config: TreePath,
}

impl Listed {
    /// Adds the entries that only `other` has, if `exists` finds their files. An edited entry is one that both have.
    pub fn add_missing(&mut self, other: &Self, exists: impl Fn(&TreePath) -> bool) {
        let charts = unmatched(
            &self.charts,
            &other.charts,
            &[
                |a, b| a == b,
                |a, b| a.chart == b.chart && a.values.last() == b.values.last(),
                |a, b| a.chart == b.chart,
            ],
        );
        self.charts.extend(
            charts
                .into_iter()
                .filter(|one| one.values.iter().chain([&one.chart]).all(&exists)),
        );
        let layers = unmatched(
            &self.layers,
            &other.layers,
            &[
                |a, b| a == b,
                |a, b| a.files.last() == b.files.last(),
                |a, b| a.files.first() == b.files.first(),
            ],
        );
        self.layers.extend(
            layers
                .into_iter()
                .filter(|one| one.files.iter().all(&exists)),
        );
        let releases = unmatched(
            &self.releases,
            &other.releases,
            &[
                |a, b| a == b,
                |a, b| a.name == b.name && a.values.last() == b.values.last(),
                |a, b| a.name == b.name,
            ],
        );
        self.releases.extend(
            releases
                .into_iter()
                .filter(|one| one.values.iter().all(&exists)),
        );
    }
}

/// The items of `theirs` that are left once each of `ours` has been paired, by the strictest test that finds a partner.
fn unmatched<T: Clone>(ours: &[T], theirs: &[T], tests: &[fn(&T, &T) -> bool]) -> Vec<T> {
    let (mut ours, mut theirs) = (Vec::from_iter(ours), theirs.to_vec());
    for is_same in tests {
        ours.retain(|own| {
            let partner = theirs.iter().position(|other| is_same(own, other));
            partner.map(|index| theirs.remove(index)).is_none()
        });
    }
    theirs
}
