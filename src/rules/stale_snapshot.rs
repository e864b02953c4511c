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
    };
    // Reported even if it was stale before the change, because the change is judged against it.
    Some(
        Finding::new(iop.heading(), message)
            .label(format!(
                "{}s since then are unknown",
                iop.cluster.policy.manual_edit
            ))
            .run("refresh it:", [refresh])
            .always_reported(),
    )
}
