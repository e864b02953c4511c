//! The edited settings of a plan, each with when it takes effect.

use serde::Serialize;

use super::install::InstallPlan;
use crate::files::TreePath;
use crate::finding::wording::{contrasted, counted, listed};
use crate::istio::Timing;
use crate::kube::WorkloadId;
use crate::output::Links;
use crate::output::markup::{escape, heading, row};
use crate::output::setting::SettingPlace;
use crate::output::text::{Color, Palette, printable};
use crate::plan::changes::SettingChange;
use crate::yaml::Node;

/// A longer table would not fit in a pull request's comment, and the whole plan would be left out.
const MAX_MARKDOWN_ROWS: usize = 30;

#[derive(Serialize)]
pub(super) struct ChangeRecord<'a> {
    #[serde(flatten)]
    place: SettingPlace,
    before: Option<&'a Node>,
    after: Option<&'a Node>,
    takes_effect: Timing,
    rolls: &'a [WorkloadId],
    reason: Option<&'a str>,
}

pub(super) fn records(install: &InstallPlan) -> Vec<ChangeRecord<'_>> {
    let mut records = Vec::new();
    for change in &install.changes {
        records.push(ChangeRecord {
            place: SettingPlace::new(&install.places, &change.key, &change.at),
            before: change.before.as_ref(),
            after: change.after.as_ref(),
            takes_effect: change.timing,
            rolls: &change.rolls,
            reason: change.reason.as_deref(),
        });
    }
    records
}

/// As in "it takes effect ...".
fn when(change: &SettingChange) -> String {
    let rolled = listed(change.rolls.iter().map(ToString::to_string), ", ");
    printable(&match change.timing {
        Timing::Now => "at once".into(),
        Timing::Rollout => format!("with a rollout of {rolled}"),
        Timing::Restart if change.rolls.is_empty() => "only in the pods that you restart".into(),
        Timing::Restart => {
            format!("with a rollout of {rolled}, and in other pods only when you restart them")
        }
        Timing::Never => format!("never: {}", change.reason.as_deref().unwrap_or_default()),
    })
}

/// As in "it ...".
pub(super) fn sentence(change: &SettingChange) -> String {
    match &change.reason {
        Some(reason) => format!("never takes effect: {}", printable(reason)),
        None => format!("takes effect {}", when(change)),
    }
}

fn cells(change: &SettingChange) -> [String; 3] {
    let [before, after] = contrasted([change.before.as_ref(), change.after.as_ref()]);
    let key = change.key.to_string();
    [key.strip_prefix("spec.").unwrap_or(&key), &before, &after].map(printable)
}

pub(super) fn human(install: &InstallPlan, palette: Palette) -> String {
    let mut out = String::new();
    for change in &install.changes {
        let [key, before, after] = cells(change);
        let color = match change.timing {
            Timing::Now => Color::Green,
            Timing::Rollout | Timing::Restart => Color::Yellow,
            Timing::Never => Color::Red,
        };
        out += &palette.wrap(&format!("  {key}: {before} -> {after}"), 6);
        out += &format!(
            "\n{}\n",
            palette.paint(
                color,
                &palette.wrap(&format!("      {}", sentence(change)), 8)
            )
        );
    }
    out
}

pub(super) fn markdown(install: &InstallPlan, links: &Links) -> String {
    let mut changes = Vec::from_iter(&install.changes);
    let left_out = changes.len().saturating_sub(MAX_MARKDOWN_ROWS);
    if left_out > 0 {
        // A reviewer most needs the edits that replace pods, or wait for somebody to.
        changes.sort_by_key(|change| !matches!(change.timing, Timing::Rollout | Timing::Restart));
        changes.truncate(MAX_MARKDOWN_ROWS);
    }
    let mut rows = String::new();
    for change in changes {
        let mut cells = cells(change).map(|cell| escape(&cell));
        if let Some(span) = change.at.focus().filter(|_| change.after.is_some()) {
            let path = install.places.in_repository(&TreePath::new(span.path()));
            cells[0] = links.around(cells[0].clone(), &path, span.start().line);
        }
        rows += &row(cells.into_iter().chain([escape(&when(change))]));
    }
    if left_out > 0 {
        rows += &format!(
            "\n`iop-lint plan` lists {}.\n",
            counted(left_out, "more edited setting")
        );
    }
    if rows.is_empty() {
        rows
    } else {
        heading(&["setting", "before", "proposed", "takes effect"]) + &rows + "\n"
    }
}

/// Such as "3 edited settings take effect: 1 at once, 2 never."
pub(super) fn totals(installs: &[InstallPlan]) -> Option<String> {
    // An edit that does the same in several clusters is shown once.
    let each = installs.iter().flat_map(|install| {
        install.changes.iter().map(move |change| {
            (
                (&install.name, &install.path, &change.key, when(change)),
                change,
            )
        })
    });
    let shown: indexmap::IndexMap<_, _> = each.collect();
    let all = || shown.values();
    let words = [
        (Timing::Now, "at once"),
        (Timing::Rollout, "with a rollout"),
        (Timing::Restart, "only on a restart"),
        (Timing::Never, "never"),
    ];
    let counts =
        words.map(|(timing, word)| (all().filter(|change| change.timing == timing).count(), word));
    let parts: Vec<String> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"))
        .collect();
    (!parts.is_empty()).then(|| {
        format!(
            "{} ({})",
            counted(all().count(), "edited setting"),
            parts.join(", ")
        )
    })
}
