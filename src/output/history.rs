//! The ignored edits of `--since`, newest first.

use serde_json::{Value as Json, json};

use super::markup::{self, MAX_BYTES, escape, within_limit};
use super::text::{Color, Palette, column_widths, padded, printable};
use crate::analysis::{EditStatus, History, IgnoredEdit, IgnoredLeaf};
use crate::finding::wording::{counted, leaf_name, values};

const HEADINGS: [&str; 6] = ["fate", "cluster", "workload", "field", "old", "new"];

/// Each commit on a line of its own, over a row for each value that it edited.
pub fn human(history: &History, palette: Palette) -> String {
    if history.edits.is_empty() {
        return String::new();
    }
    let headings = HEADINGS.map(str::to_uppercase);
    let all_rows: Vec<[String; 6]> = history
        .edits
        .iter()
        .flat_map(rows)
        .map(|(_, cells)| cells)
        .collect();
    let widths = column_widths(all_rows.iter().chain([&headings]));
    let line = |cells: &[String]| padded(cells, &widths[widths.len() - cells.len()..]);
    let mut out = format!(
        "  {}\n",
        palette.paint(Color::Dim, line(&headings).trim_end())
    );
    for edits in history.by_commit() {
        let commit = &edits[0].commit;
        out += &format!(
            "{} {}  {}  {}\n",
            palette.paint(Color::Cyan, commit.short_id()),
            commit.day(),
            printable(&commit.author),
            palette.paint(Color::Bold, &printable(&commit.subject))
        );
        for (fate, cells) in edits.iter().flat_map(rows) {
            let color = match fate {
                EditStatus::Pending => Color::Red,
                EditStatus::Accepted => Color::Yellow,
                EditStatus::Applied => Color::Green,
                EditStatus::Superseded => Color::Dim,
            };
            let fate = palette.paint(color, &padded(&cells[..1], &widths));
            out += &format!("  {fate}{}\n", line(&cells[1..]).trim_end());
        }
    }
    out + "\n"
}

pub fn markdown(history: &History) -> String {
    if history.edits.is_empty() {
        return String::new();
    }
    let mut lines = Vec::new();
    for edit in history.by_commit().flatten() {
        let commit = &edit.commit;
        let about = [
            commit.short_id().into(),
            commit.day(),
            commit.author.clone(),
            commit.subject.clone(),
        ];
        for (_, cells) in rows(edit) {
            lines.push(markup::row(
                about.iter().chain(&cells).map(|cell| escape(cell)),
            ));
        }
    }
    let heading =
        markup::heading(&[&["commit", "date", "author", "subject"], &HEADINGS[..]].concat());
    format!("{heading}{}\n", within_limit(lines.into_iter(), MAX_BYTES))
}

pub fn json(edit: &IgnoredEdit) -> Json {
    json!({
        "commit": edit.commit.id,
        "author": edit.commit.author,
        "date": edit.commit.date(),
        "subject": edit.commit.subject,
        "root": edit.root.as_ref().map(|root| &root.path),
        "cluster": edit.cluster,
        "operator": edit.operator,
        "workload": edit.workload,
        "field": edit.field,
        "before": edit.before,
        "after": edit.after,
        "fate": edit.fate(),
        "reason": edit.reason,
    })
}

fn rows(edit: &IgnoredEdit) -> impl Iterator<Item = (EditStatus, [String; 6])> {
    let row = |leaf: &IgnoredLeaf| {
        let [before, after] = values([leaf.before.as_ref(), leaf.after.as_ref()]);
        let cells = [
            leaf.fate.name().into(),
            edit.cluster.clone(),
            edit.workload.to_string(),
            leaf_name(edit.field, &leaf.path),
            before,
            after,
        ];
        (leaf.fate, cells.map(|cell| printable(&cell)))
    };
    edit.leaves.iter().map(row)
}

impl History {
    /// Newest first.
    fn by_commit(&self) -> impl Iterator<Item = &[IgnoredEdit]> {
        self.edits
            .chunk_by(|one, other| one.commit.id == other.commit.id)
            .rev()
    }

    pub(super) fn verdict(&self) -> String {
        let commits = counted(self.commits, "commit");
        if self.edits.is_empty() {
            return format!("No ignored edits in {commits}.");
        }
        let mut fates = Vec::new();
        for fate in [
            EditStatus::Pending,
            EditStatus::Accepted,
            EditStatus::Applied,
            EditStatus::Superseded,
        ] {
            let count = self.edits.iter().filter(|edit| edit.fate() == fate).count();
            if count > 0 {
                fates.push(format!("{count} {}", fate.name()));
            }
        }
        format!(
            "{} in {commits}: {}.",
            counted(self.edits.len(), "ignored edit"),
            fates.join(", ")
        )
    }
}
