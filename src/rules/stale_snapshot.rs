use crate::finding::ShellCommand;
use crate::finding::wording::roughly;
use crate::rules::{Finding, InstallChange, RuleContext};

pub fn check(context: &RuleContext) -> Vec<Finding> {
    context.each(|iop| {
        if context.concerns(iop) {
            finding(iop)
        } else {
            None
        }
    })
}

fn finding(iop: &InstallChange) -> Option<Finding> {
    let ((age, limit), (_, file)) = iop
        .staleness
        .zip(iop.cluster.snapshot.as_ref()?.stamp.as_ref())?;
    let message = format!(
        "the snapshot {file} is {} old, past the limit of {}",
        roughly(age),
        humantime::format_duration(limit)
    );
    let refresh = ShellCommand::Export {
        namespaces: iop.namespaces(),
        file: file.clone(),
        is_trimmed: true,
        has_operator: iop.document().is_operator(),
    };
    // Reported even if it was stale before the change, because the change is judged against it.
    let edit = &iop.cluster.policy.manual_edit;
    let finding = Finding::new(iop.heading(), message).always_reported();
    let finding = finding.label(format!("{edit}s since then are unknown"));
    Some(finding.run("refresh it:", [refresh]))
}
