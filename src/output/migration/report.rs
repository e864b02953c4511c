//! The account of a migration, for people and as JSON.

use serde::Serialize;

use crate::finding::wording::{brief, counted};
use crate::istio::migration::Fate;
use crate::output::setting::SettingPlace;
use crate::output::text::{Color, Palette, pretty_json, printable};
use crate::yaml::Node;

/// More clusters than this are not listed unless they have something to say.
const MAX_LISTED: usize = 8;

/// A format of `migrate`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum MigrationFormat {
    #[default]
    Human,
    Json,
}

/// All that `migrate` prints. The fields of its JSON may be added to, but never removed or retyped.
#[derive(Serialize)]
pub struct MigrationReport {
    pub version: u8,
    pub migrations: Vec<Migration>,
    /// What stands in the way, a line each. With any of these, no file is written.
    pub obstacles: Vec<String>,
    /// Whether real Helm has rendered the releases.
    pub compared_whole: bool,
}

/// One IstioOperator.
#[derive(Serialize)]
pub struct Migration {
    pub operator: Option<String>,
    pub root: Option<String>,
    #[serde(skip)]
    pub path: String,
    pub files: Vec<String>,
    pub settings: Vec<SettingFate>,
    pub differences: Vec<Difference>,
}

/// One leaf of its `spec`.
#[derive(Serialize)]
pub struct SettingFate {
    #[serde(flatten)]
    pub place: SettingPlace,
    pub fate: Fate,
    pub reason: String,
}

/// One way in which the releases' objects differ from the operator's.
#[derive(Serialize)]
pub struct Difference {
    pub object: String,
    pub path: String,
    pub before: Option<Node>,
    pub after: Option<Node>,
    /// Whether every such migration has it.
    pub stated: bool,
}

impl Migration {
    fn fails(&self) -> bool {
        self.settings
            .iter()
            .any(|setting| setting.fate == Fate::Lost)
            || self.differences.iter().any(|one| !one.stated)
    }

    fn human(&self, palette: Palette) -> String {
        let place = self.root.as_ref().unwrap_or(&self.path);
        let mut out = palette.paint(
            Color::Bold,
            &printable(&format!(
                "{} in {place}",
                self.operator.as_deref().unwrap_or("IstioOperator")
            )),
        ) + "\n";
        let fates = [
            (Fate::Value, "in values"),
            (Fate::Patch, "in patches"),
            (Fate::Manifest, "in manifests"),
            (Fate::Default, "the chart's default"),
            (Fate::Injected, "for istiod"),
            (Fate::NoEffect, "without effect"),
            (Fate::Lost, "lost"),
        ];
        let count = |fate| {
            self.settings
                .iter()
                .filter(|setting| setting.fate == fate)
                .count()
        };
        let parts: Vec<String> = fates
            .iter()
            .filter(|(fate, _)| count(*fate) > 0)
            .map(|(fate, words)| format!("{} {words}", count(*fate)))
            .collect();
        out += &format!(
            "  {}: {}\n",
            counted(self.settings.len(), "setting"),
            parts.join(", ")
        );
        for (fate, color, word) in [
            (Fate::Lost, Color::Red, "lost"),
            (Fate::Injected, Color::Yellow, "to do"),
            (Fate::NoEffect, Color::Dim, "left out"),
        ] {
            for setting in self.settings.iter().filter(|setting| setting.fate == fate) {
                let mut name = setting.place.key.clone();
                name.extend(setting.place.location().map(|at| format!(" ({at})")));
                out += &format!(
                    "  {} {}\n      {}\n",
                    palette.paint(color, &format!("{word}:")),
                    printable(&name),
                    printable(&setting.reason)
                );
            }
        }
        for one in self.differences.iter().filter(|one| !one.stated) {
            let [before, after] = [&one.before, &one.after]
                .map(|value| value.as_ref().map_or("absent".into(), brief));
            let [place, values] = [
                format!("{} {}", one.object, one.path),
                format!("was {before}, and would be {after}"),
            ]
            .map(|text| printable(&text));
            out += &format!(
                "  {} {place}\n      {values}\n",
                palette.paint(Color::Red, "differs:")
            );
        }
        out + "\n"
    }
}

impl MigrationReport {
    pub fn fails(&self) -> bool {
        !self.obstacles.is_empty() || self.migrations.iter().any(Migration::fails)
    }

    pub fn render(&self, format: MigrationFormat, palette: Palette) -> String {
        if format == MigrationFormat::Json {
            return pretty_json(self);
        } else if !self.obstacles.is_empty() {
            let lines: String = self
                .obstacles
                .iter()
                .map(|line| format!("  {}\n", printable(line)))
                .collect();
            return format!("Nothing was migrated, because of this:\n{lines}");
        }
        let is_listed = |one: &&Migration| {
            self.migrations.len() <= MAX_LISTED
                || one.fails()
                || one
                    .settings
                    .iter()
                    .any(|setting| setting.fate == Fate::Injected)
        };
        let mut out: String = self
            .migrations
            .iter()
            .filter(is_listed)
            .map(|one| one.human(palette))
            .collect();
        let all = counted(self.migrations.len(), "IstioOperator");
        out += &match self.fails() {
            true => palette.paint(
                Color::Red,
                &format!("Migrated {all}, but not all of it. Mend the above before you install."),
            ),
            false => palette.paint(
                Color::Green,
                &format!("Migrated {all}, and nothing is lost."),
            ),
        };
        out += if self.compared_whole {
            "\nCompared: all objects, as Helm renders them.\n"
        } else {
            "\nCompared: the workloads and the mesh config, read back from the files. For all objects, use --against and --charts.\n"
        };
        if self
            .migrations
            .iter()
            .any(|one| one.differences.iter().any(|one| one.stated))
        {
            out += "Not compared: the proxy of a gateway, which istiod now injects.\n";
        }
        out
    }
}
