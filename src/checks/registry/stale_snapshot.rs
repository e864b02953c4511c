use std::time::Duration;

use crate::checks::kubectl::quote;
use crate::checks::wording::counted;
use crate::checks::{Finding, Scene, Subject};

pub fn check(scene: &Scene) -> Vec<Finding> {
    scene.each(|subject| finding(subject).filter(|_| scene.concerns(subject)))
}

fn finding(subject: &Subject) -> Option<Finding> {
    let ((age, limit), (_, file)) = subject.staleness.zip(subject.snapshot.as_ref()?.stamp.as_ref())?;
    let message = format!(
        "the snapshot {file} is {} old, past the limit of {}",
        roughly(age),
        humantime::format_duration(limit)
    );
    let help = format!("refresh it:\n    {} | iop-lint snapshot > {}", subject.export_command(), quote(file));
    // The verdicts on this change rest on it, however long it has been stale.
    Some(
        Finding::new(subject.heading(), message)
            .label("console edits since then are unknown")
            .help(help)
            .repeated(),
    )
}

fn roughly(age: Duration) -> String {
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    let (size, unit) = units.into_iter().find(|&(size, _)| age.as_secs() >= size).unwrap_or((1, "second"));
    counted(usize::try_from(age.as_secs() / size).unwrap_or(usize::MAX), unit)
}
