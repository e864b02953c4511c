//! Whether each command of a script is sure to reach the cluster that it is for.

use std::collections::{HashMap, HashSet};

use super::run::Run;
use crate::error::{Error, Result};
use crate::output::plan::InstallPlan;

const HELP: &str =
    "under `overrides` in .iop-lint.yaml, give each cluster its own `cluster` and `context`";

/// A config that names no context is for one cluster, which is kubectl's current one.
pub fn check(run: &Run, plans: &[InstallPlan]) -> Result<()> {
    for session in run.sessions() {
        let (analysis, side) = (&session.analysis, &session.comparison.new);
        let mut overrides = analysis.settings.overrides.iter();
        if overrides.all(|entry| entry.context.is_none()) {
            continue;
        }
        let mut used = HashSet::new();
        for plan in plans.iter().filter(|plan| {
            plan.steps
                .iter()
                .any(|step| step.manual_step.command.is_some())
        }) {
            let Some(context) = &plan.context else {
                let cause =
                    "it has no `context`, so a script would change whichever cluster is current";
                return Err(Error::about(plan.cluster_or_path(), cause).help(HELP));
            };
            used.insert(context);
        }

        // Two roots are two clusters if the config calls them so, or if they have an IstioOperator of one name.
        let (mut names, mut operators) = (HashMap::new(), HashMap::new());
        for root in side.roots.all() {
            let cluster = analysis.settings_of(root);
            let Some(context) = cluster.context.filter(|context| used.contains(context)) else {
                continue;
            };
            let own = analysis.describe_cluster(root);
            let mut others = Vec::new();
            if cluster.name.is_some() {
                others.push(names.entry(context.clone()).or_insert(own.clone()).clone());
            }
            for iop in side.render(root).installs {
                others.push(
                    operators
                        .entry((context.clone(), iop.document.identity()))
                        .or_insert(own.clone())
                        .clone(),
                );
            }
            if let Some(other) = others.iter().find(|other| **other != own) {
                let cause = format!(
                    "{other} and {own} share the context {context}, so a script could change the wrong cluster"
                );
                return Err(Error::new(cause).help(HELP));
            }
        }
    }
    Ok(())
}
