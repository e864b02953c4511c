use super::context::RuleContext;
use crate::finding::Finding;
use crate::finding::wording::conflicts;
use crate::plan::Outcome;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each_field(|iop, workload, plan| {
        let leaves = plan.leaves_that(Outcome::PendingRollout);
        let first = leaves.first().filter(|_| context.concerns(iop))?;
        let message = format!(
            "{} will now get an edit that was never applied: {}",
            workload.id,
            conflicts(plan.field, &leaves)
        );
        let finding = Finding::new(&first.at, message)
            .label("the cluster still has an earlier value from git")
            .help("if git's value is still wanted, say so with `# iop-lint: accept <reason>`,")
            .help("or keep the cluster's value by writing it into git");
        let finding = finding.always_reported();
        Some(finding.planned(&workload.id, plan, &leaves))
    })
}
