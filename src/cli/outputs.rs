//! `--output FORMAT=FILE`: more formats from one run.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use clap::ValueEnum;

use super::terminal::print;
use crate::error::{Error, Result};
use crate::host::{PathKind, kind_of, read_file, real_location, remove_file, write_file};
use crate::install::is_report;
use crate::output::plan::{PlanFormat, PlanReport};
use crate::output::{Format, Palette, Report, comment};

/// One `--output` flag.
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
                "`{name}` is not a format: use one of --format, `plan-` and a format of `plan`, or `comment`"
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

    pub fn is_script(&self) -> bool {
        self.content == Content::Plan(PlanFormat::Script)
    }

    pub fn is_stdout(&self) -> bool {
        self.file == Path::new("-")
    }

    /// Removes an earlier report, so that a run which fails leaves none to be taken for its own. Returns where
    /// the file is, if it holds something else.
    pub fn clear(&self, here: &Path) -> Result<Option<PathBuf>> {
        if self.is_stdout()
            || self.file.starts_with("/dev")
            || !matches!(kind_of(&self.file), Ok(PathKind::File))
        {
            return Ok(None);
        }
        match read_file(&self.file) {
            // An empty file may be one that the caller holds open, or has given its mode.
            Ok(bytes) if bytes.is_empty() => {}
            Ok(bytes) if is_report(&String::from_utf8_lossy(&bytes)) => remove_file(&self.file)
                .or_else(|_| write_file(&self.file, ""))
                .map_err(|error| Error::about(self.file.display(), error))?,
            _ => return Ok(Some(real_location(here, &self.file))),
        }
        Ok(None)
    }

    pub fn write(&self, report: &Report, plan: Option<&PlanReport>) -> Result<()> {
        let palette = Palette::PLAIN;
        let text = match (self.content, plan) {
            (Content::Findings(format), _) => report.render(format, palette),
            (Content::Plan(format), Some(plan)) => plan.render(format, palette),
            (Content::Comment, Some(plan)) => comment(report, plan),
            (_, None) => return Err(Error::new("--since cannot write a plan")),
        };
        if self.is_stdout() {
            return print(&text);
        }
        write_file(&self.file, &text).map_err(|error| Error::about(self.file.display(), error))
    }
}
