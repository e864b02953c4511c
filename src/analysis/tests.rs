//! The analysis on trees in memory, with no disk, no git and a clock of our own.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::comparison::{Comparison, Task};
use super::result::{Reported, RootResult};
use super::settings::{Cluster, Settings};
use super::side::{OldSide, Side};
use super::state::{Analysis, Services};
use crate::error::Result;
use crate::files::{Places, Selection, TreePath};
use crate::host::LocalPrograms;
use crate::live::snapshot::{Snapshot, Snapshots};
use crate::plan::Outcome;
use crate::prefilter::Prefilter;
use crate::testing::{amendments, tree};

struct OneSnapshot(Arc<Snapshot>);

impl Snapshots for OneSnapshot {
    fn get(&self, _: &[PathBuf]) -> Result<Arc<Snapshot>> {
        Ok(Arc::clone(&self.0))
    }
}

fn analysis(settings: Settings, snapshot: Snapshot, now: SystemTime) -> Analysis {
    let services = Services {
        programs: Arc::new(LocalPrograms),
        snapshots: Arc::new(OneSnapshot(Arc::new(snapshot))),
        now,
    };
    let settings = Arc::new(settings);
    Analysis {
        places: Places::default(),
        settings,
        options: Arc::default(),
        prefilter: Prefilter::On,
        services,
    }
}

fn files(replicas: u8) -> [(&'static str, String); 1] {
    [(
        "iop.yaml",
        include_str!("../../examples/before/iop.yaml")
            .replace("Count: 2", &format!("Count: {replicas}")),
    )]
}

fn comparison(task: Task, new: &Arc<Side>, parents: Vec<OldSide>) -> Comparison {
    let mut comparison =
        Comparison::new(task, Arc::clone(new), BTreeSet::from([TreePath::default()]));
    comparison.parents = parents;
    comparison
}

#[test]
fn any_two_sides_can_be_compared_again_and_again() {
    let analysis = analysis(
        Settings::default(),
        Snapshot::default(),
        SystemTime::UNIX_EPOCH,
    );
    let first = Arc::new(analysis.open(tree(&files(0)), Selection::default()));
    let sides = [1, 2, 3].map(|replicas| Arc::new(first.amend(amendments(&files(replicas)))));
    for (old, new) in [(0, 1), (1, 2), (2, 0), (0, 1)] {
        let changed = BTreeSet::from([TreePath::new("iop.yaml")]);
        let parent = OldSide::new(Arc::clone(&sides[old]), changed, HashMap::new());
        let comparison = comparison(Task::Change, &sides[new], vec![parent]);
        let results = analysis
            .compare(&comparison, None, |result| {
                (result.root, result.installs, result.findings.reported)
            })
            .unwrap()
            .roots;
        let [(root, installs, findings)] = &results[..] else {
            panic!("not one root")
        };
        let [Reported { finding, .. }] = &findings[..] else {
            panic!("not one finding")
        };
        let values =
            [&finding.before, &finding.after].map(|value| value.as_ref().unwrap().to_json());
        assert_eq!(values, [old + 1, new + 1]);
        assert!(
            installs[0]
                .plan
                .fields()
                .any(|(_, field)| field.outcome == Outcome::Ignored)
        );
        assert!(root.inputs.has(&TreePath::new("iop.yaml")));
    }
}

#[test]
fn a_snapshot_ages_by_the_clock_that_is_given() {
    const DAY: Duration = Duration::from_secs(86_400);
    let is_stale_after = |age: Duration| {
        let mut snapshot = Snapshot::default();
        snapshot.stamp = Some((SystemTime::UNIX_EPOCH, "live.yaml".into()));
        let cluster = Cluster {
            live: vec!["live.yaml".into()],
            ..Cluster::default()
        };
        let settings = Settings {
            by_flags: cluster,
            max_snapshot_age: 7 * DAY,
            ..Settings::default()
        };
        let analysis = analysis(settings, snapshot, SystemTime::UNIX_EPOCH + age);
        let side = Arc::new(analysis.open(tree(&files(2)), Selection::default()));
        let is_stale = |result: RootResult| {
            let mut reported = result.findings.reported.iter();
            reported.any(|one| one.rule.id == "stale-snapshot")
        };
        analysis
            .compare(&comparison(Task::Audit, &side, Vec::new()), None, is_stale)
            .unwrap()
            .roots
    };
    assert_eq!([7 * DAY, 8 * DAY].map(is_stale_after), [[false], [true]]);
}
