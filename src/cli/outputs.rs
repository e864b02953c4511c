//! `--output FORMAT=FILE`: more formats from one run.

use std::path::PathBuf;
use std::str::FromStr;

use clap::ValueEnum;

use crate::error::{Error, Result};
use crate::host::write_file;
use crate::output::plan::{PlanFormat, PlanReport};
use crate::output::{Format, Palette, Report, comment};

#[derive(Clone, PartialEq)]
pub struct Output {
    content: Content,
    file: PathBuf,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Findings(Format),
    Plan(PlanFormat),
    Comment,
}

impl FromStr for Output {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, file) = text
            .split_once('=')
            .filter(|(_, file)| !file.is_empty())
            .ok_or("write it as FORMAT=FILE")?;
        let content = match name.strip_prefix("plan-") {
            Some(name) => ValueEnum::from_str(name, false).map(Content::Plan),
            None if name == "comment" => Ok(Content::Comment),
            None => ValueEnum::from_str(name, false).map(Content::Findings),
        };
        let unknown = |_| {
            format!(
                "`{name}` is no format of --format, nor one of the plan's with `plan-` before it, nor `comment`"
            )
        };
        Ok(Self {
            content: content.map_err(unknown)?,
            file: file.into(),
        })
    }
}

impl Output {
    pub fn needs_plan(&self) -> bool {
        !matches!(self.content, Content::Findings(_))
    }

    pub fn write(&self, report: &Report, plan: Option<&PlanReport>) -> Result<()> {
        let palette = Palette { is_colored: false };
        let text = match (self.content, plan) {
            (Content::Findings(format), _) => report.render(format, palette),
            (Content::Plan(format), Some(plan)) => plan.render(format, palette),
            (Content::Comment, Some(plan)) => comment(report, plan),
            (_, None) => return Err(Error::new("--since has no plan to write")),
        };
        write_file(&self.file, &text).map_err(|error| Error::about(self.file.display(), error))
    }
}
