//! The formats of a report.

use super::report::Report;
use super::text::Palette;
use super::{github, gitlab, junit, sarif};
use super::{human, json, markdown};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Human,
    Short,
    Json,
    Github,
    Sarif,
    Gitlab,
    Junit,
    Markdown,
}

impl Format {
    pub const ALL: [Self; 8] = [
        Self::Human,
        Self::Short,
        Self::Json,
        Self::Github,
        Self::Sarif,
        Self::Gitlab,
        Self::Junit,
        Self::Markdown,
    ];
}

impl Report {
    pub fn render(&self, format: Format, palette: Palette) -> String {
        match format {
            Format::Human => human::full(self, palette),
            Format::Short => human::short(self, palette),
            Format::Json => json::render(self),
            Format::Github => github::render(self),
            Format::Sarif => sarif::render(self),
            Format::Gitlab => gitlab::render(self),
            Format::Junit => junit::render(self),
            Format::Markdown => markdown::render(self, markdown::MAX_BYTES),
        }
    }
}
