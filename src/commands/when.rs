//! The WHEN of `--since`: a revision, a date or an age.

use std::time::{Duration, SystemTime};

use crate::error::{Error, Result};
use crate::host::{Repository, Since};

/// An abbreviated commit id has at least this many digits. A shorter word, such as `100d`, is an age first.
const SHORTEST_ID: usize = 7;

pub fn resolve(repository: &Repository, when: &str, now: SystemTime) -> Result<Since> {
    let time = read_time(when, now);
    if (time.is_err() || when.len() >= SHORTEST_ID)
        && let Some(commit) = repository.find_commit(when)
    {
        return Ok(Since::Commit(commit));
    }
    time.map(Since::Time)
}

fn read_time(when: &str, now: SystemTime) -> Result<SystemTime> {
    let refuse = |cause: &str| Error::about(format!("--since {when}"), cause);
    // git's own forms, such as `6.months.ago`.
    let age = when.trim_end_matches("ago").replace('.', " ");
    let time = if let Ok(time) = humantime::parse_rfc3339_weak(&format!("{when} 00:00:00")) {
        time
    } else if let Ok(time) = humantime::parse_rfc3339_weak(when) {
        time
    } else if age
        .trim_start_matches(|letter: char| letter.is_ascii_digit())
        .trim()
        == "m"
    {
        return Err(refuse("`m` could mean minutes or months").help("spell it out, as in 6months"));
    } else if let Some(age) = humantime::parse_duration(age.trim())
        .ok()
        .filter(|age| *age > Duration::ZERO)
    {
        now.checked_sub(age).unwrap_or(SystemTime::UNIX_EPOCH)
    } else {
        return Err(refuse("expected a revision, a date or an age").help(
            "give a revision, a date such as 2026-06-01, or an age such as 6months;\n\
             if a shallow clone lacks the revision, run `git fetch --unshallow`",
        ));
    };
    if time > now {
        return Err(refuse("it is in the future"));
    }
    Ok(time)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_a_date_or_an_age_as_people_type_them() {
        let now = humantime::parse_rfc3339("2026-06-15T12:00:00Z").unwrap();
        let read = |when| match read_time(when, now) {
            Ok(time) => humantime::format_rfc3339_seconds(time).to_string(),
            Err(error) => error.to_string(),
        };
        assert_eq!(read("2026-06-01"), "2026-06-01T00:00:00Z");
        assert_eq!(read("2026-06-01T08:30:00Z"), "2026-06-01T08:30:00Z");
        for age in ["2weeks", "14d", "2 weeks ago", "2.weeks.ago"] {
            assert_eq!(read(age), "2026-06-01T12:00:00Z");
        }
        assert!(read("6m").contains("minutes or months"));
        assert!(read("2027-01-01").contains("in the future"));
        for nonsense in [
            "",
            "0",
            "2026-13-01",
            "é",
            "99999999999999999999years",
            "-1d",
        ] {
            assert!(
                read(nonsense).contains("expected a revision, a date or an age"),
                "{nonsense}"
            );
        }
    }
}
