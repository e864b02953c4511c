//! The `kubectl` command that gives a workload git's values by hand, and leaves all else as it is.

use std::collections::BTreeSet;

use super::remedy::ShellCommand;
use super::strategic_patch;
use super::wording::{leaf_name, listed};
use crate::istio::validity::{InvalidCombination, invalid_combinations};
use crate::istio::{Count, Field, LeafPath, Leaves, Workload, add_server_defaults};
use crate::kube::quantity::thousandths;
use crate::kube::template::{has_placeholder, has_stand_in, may_be_placeholder};
use crate::plan::LeafPlan;

/// The kubectl command that gives a workload git's value, or why there is none.
#[derive(Default)]
pub struct ManualStep {
    /// `None` where none is safe.
    pub command: Option<ShellCommand>,
    /// Why there is no command, or what else it changes.
    pub caveat: Option<String>,
}

impl ManualStep {
    /// Without a snapshot, the old side is the best guess at what the cluster runs.
    pub fn of(
        wanted: &Workload,
        live: Option<&Workload>,
        old: Option<&Workload>,
        field: Field,
        leaves: &[&LeafPlan],
    ) -> Self {
        let paths: BTreeSet<LeafPath> = leaves.iter().map(|leaf| leaf.path.clone()).collect();
        let mut names = [&*wanted.id.namespace, &wanted.id.name].into_iter();
        let mut keys = paths.iter().flatten();
        let built = if names.any(|name| may_be_placeholder(name) || has_stand_in(name))
            || keys.any(|key| has_placeholder(key))
        {
            Err("a name in it is still a placeholder".into())
        } else if live.is_some_and(|live| live.id.kind != wanted.id.kind) {
            Err("the cluster runs it as another kind".into())
        } else if field == Field::Replicas {
            scale(wanted, live)
        } else {
            patch(wanted, live, old, field, paths)
        };
        built.unwrap_or_else(|why| Self {
            command: None,
            caveat: Some(format!("there is no command for that: {why}")),
        })
    }
}

fn scale(wanted: &Workload, live: Option<&Workload>) -> Result<ManualStep, String> {
    let declared = wanted.field(Field::Replicas);
    let replicas: u64 = match declared.and_then(|count| count.text()) {
        Some(count) => count
            .parse()
            .map_err(|_| "git's count is a placeholder or a secret")?,
        None => 1,
    };
    for workload in live
        .into_iter()
        .chain([wanted])
        .filter(|workload| workload.count == Count::Autoscaled)
    {
        match workload.autoscaler_minimum() {
            _ if declared.is_none() => return Err("git leaves the count to the autoscaler".into()),
            Some(minimum) if replicas >= minimum => {}
            Some(minimum) => {
                return Err(format!(
                    "{replicas} is below the autoscaler's minimum of {minimum}"
                ));
            }
            None => return Err("the autoscaler's minimum is not a number yet".into()),
        }
    }
    Ok(ManualStep {
        command: Some(ShellCommand::Scale {
            workload: wanted.id.clone(),
            replicas,
        }),
        caveat: None,
    })
}

fn patch(
    wanted: &Workload,
    live: Option<&Workload>,
    old: Option<&Workload>,
    field: Field,
    asked: BTreeSet<LeafPath>,
) -> Result<ManualStep, String> {
    let (kind, target) = (wanted.id.kind, wanted.leaves(field));
    let running = live
        .or(old)
        .map(|workload| workload.leaves(field))
        .unwrap_or_default();
    let with_targets = |paths: &BTreeSet<LeafPath>| {
        let mut result = running.clone();
        result.retain(|path, _| !paths.contains(path));
        let wanted = |path: &LeafPath| Some((path.clone(), target.get(path)?.clone()));
        result.extend(paths.iter().filter_map(wanted));
        add_server_defaults(kind, field, &mut result);
        result
    };
    // A value of the cluster's that cannot stand beside git's has to get git's too.
    let (mut paths, mut forced_by) = (asked.clone(), None);
    while let Some(InvalidCombination { kind, leaves }) =
        invalid_combinations(kind, field, &with_targets(&paths)).pop()
    {
        if leaves.iter().all(|path| paths.contains(path)) {
            return Err(format!(
                "the API server refuses git's value, for {}",
                kind.describe()
            ));
        }
        paths.extend(leaves);
        // A rollout is one whole: with git's type, the server's defaults would fill in for git's bounds.
        if field != Field::Resources {
            paths.extend(target.keys().cloned());
        }
        forced_by = Some(kind);
    }
    for path in &paths {
        check_writable(field, path, &target, live)?;
    }
    let caveat = forced_by.map(|combination| {
        let others = paths.difference(&asked).map(|path| leaf_name(field, path));
        let (others, refused) = (listed(others, ", "), combination.describe());
        format!("it also sets {others} as in git, since the API server refuses {refused}")
    });
    let remaining = live.map(|_| with_targets(&paths));
    let mut patch = strategic_patch::of(kind, field, &paths, &target, remaining.as_ref());
    if let Some(variables) = wanted.field(Field::Env).filter(|_| field == Field::Env) {
        strategic_patch::order_variables(&mut patch, kind, variables);
    }
    Ok(ManualStep {
        command: Some(ShellCommand::Patch {
            workload: wanted.id.clone(),
            patch,
        }),
        caveat,
    })
}

fn check_writable(
    field: Field,
    path: &LeafPath,
    target: &Leaves,
    live: Option<&Workload>,
) -> Result<(), String> {
    if let Some(container) = path.first().filter(|_| field.is_per_container())
        && live.is_some_and(|live| !live.has_container(container))
    {
        return Err(format!("the workload has no container called {container}"));
    }
    let Some(leaf) = target.get(path) else {
        return Ok(());
    };
    if leaf.is_secret() {
        return Err(format!("{} is secret", leaf_name(field, path)));
    } else if leaf.is_unknown() {
        return Err(format!(
            "{} is a placeholder in git",
            leaf_name(field, path)
        ));
    } else if field == Field::Resources
        && leaf
            .node
            .text()
            .is_some_and(|amount| thousandths(&amount).is_none())
    {
        return Err(format!(
            "{} is not a valid quantity",
            leaf_name(field, path)
        ));
    }
    Ok(())
}
