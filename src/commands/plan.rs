//! `iop-lint plan`: what happens to each workload field.

use super::run::{Judged, Run};
use crate::analysis::{Analysis, RootResult, Tracing};
use crate::error::Result;
use crate::output::Report;
use crate::output::plan::{InstallPlan, PlanReport, Step, UpgradePlan};
use crate::plan::Outcome;
use crate::policy::PolicyChoice;
use crate::rules::{InstallChange, Mode};

pub fn report(run: &Run, is_summary: bool) -> Result<PlanReport> {
    let tracing = if is_summary {
        Tracing::AllDrift
    } else {
        Tracing::ForFindings
    };
    let (judged, summary) = run.judge(tracing, |analysis, mut result| {
        let plans = plans_of(analysis, &mut result, run.mode);
        (plans, result.findings.gaps)
    })?;
    let (mut operators, mut unplanned) = (Vec::new(), Vec::new());
    for Judged { roots, loose, .. } in judged {
        for (plans, gaps) in roots {
            operators.extend(plans);
            unplanned.extend(gaps);
        }
        unplanned.extend(loose.into_values().flat_map(|findings| findings.gaps));
    }
    Ok(PlanReport {
        operators,
        unplanned: Report::new(unplanned, Vec::new(), summary),
        is_summary,
    })
}

/// Takes the IstioOperators out of the result.
pub(super) fn plans_of(
    analysis: &Analysis,
    result: &mut RootResult,
    mode: Mode,
) -> Vec<InstallPlan> {
    let (mut plans, cluster) = (Vec::new(), analysis.cluster_of(result.root));
    for (mut iop, rendered) in std::mem::take(&mut result.installs)
        .into_iter()
        .zip(&result.rendered.installs)
    {
        // The upgrade that removes the operator writes no workload, so its settings are the whole plan.
        if iop.upgrade.is_some() && !iop.plan.has_operator() {
            iop.plan.workloads.clear();
        }
        iop.plan.apply_holds();
        plans.push(InstallPlan {
            name: iop.name(),
            chart: iop.document().chart(),
            path: analysis.places.shown(&rendered.file),
            places: analysis.places.clone(),
            root: analysis.root_name(result.root),
            cluster: cluster.name.clone(),
            context: cluster.context.clone(),
            snapshot_age: iop
                .cluster
                .snapshot
                .as_ref()
                .map(|snapshot| snapshot.age(analysis.services.now)),
            steps: steps(&iop),
            changes: result.changes(&iop, |file| analysis.places.shown(file)),
            has_baseline: !iop.parents.is_empty(),
            is_of_change: mode == Mode::Change && !iop.parents.is_empty(),
            version: iop.own_version,
            policy: PolicyChoice {
                policy: iop.cluster.policy,
                source: iop.cluster.policy_source,
            },
            upgrade: iop
                .upgrade
                .or(iop.bump)
                .map(|upgrade| UpgradePlan::of(&analysis.places, upgrade)),
            plan: iop.plan,
        });
    }
    plans
}

fn steps(iop: &InstallChange) -> Vec<Step> {
    let mut steps = Vec::new();
    for (workload, field) in iop.plan.fields() {
        let leaves = field.leaves_that(Outcome::Ignored);
        if !leaves.is_empty() {
            steps.push(Step {
                what: format!("{} {}", workload.id, field.field),
                manual_step: iop.manual_step(&workload.id, field, &leaves),
            });
        }
    }
    steps
}
