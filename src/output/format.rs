//! The formats of a report.

use super::report::Report;
use super::text::Palette;
use super::{github, gitlab, junit, sarif};
use super::{human, json, markdown, markup};

/// A format of the findings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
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
            Format::Markdown => markdown::render(self, markup::MAX_BYTES),
        }
    }
}
