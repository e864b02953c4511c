//! `iop-lint snapshot`: trims an export, so that it is safe to commit.

use std::path::Path;

use super::project::Project;
use super::request::Request;
use super::session::Session;
use crate::error::Result;
use crate::host::{STDIN_NAME, read_stream};
use crate::install::is_operator;
use crate::live::snapshot::{read_export, unusable};
use crate::live::{InGit, trim};
use crate::yaml::Source;

/// A snapshot, and what its reader should know of it.
pub struct Trimmed {
    pub text: String,
    pub warnings: Vec<&'static str>,
}

pub fn from_stdin(request: &Request) -> Result<Trimmed> {
    let bytes = read_stream(Path::new("-")).map_err(|error| unusable(STDIN_NAME, error))?;
    let (objects, stamp) = read_export(&Source::new(STDIN_NAME, bytes))?;
    let git = in_git(request)?;

    let mut warnings = Vec::new();
    let has_operator = objects.iter().any(is_operator);
    if !has_operator && git.releases.is_empty() {
        warnings.push("the export has no IstioOperator to say what is declared, so every `env` value and pod annotation was dropped");
    } else if has_operator && git.has_unchecked {
        warnings.push("an IstioOperator in this repository cannot be rendered, so each string that no other one has was dropped");
    }
    // Trimming a snapshot again must not make it younger.
    let text = trim(objects, &git, stamp.unwrap_or(request.environment.now));
    Ok(Trimmed { text, warnings })
}

/// Of the whole repository, since nothing says which cluster the export is from.
fn in_git(request: &Request) -> Result<InGit> {
    let (project, mut git) = (Project::of(request, Path::new("."))?, InGit::default());
    if project.repository.is_none() && request.config.folder().is_none() {
        return Ok(git);
    }
    let session = Session::audit(request, project)?;
    let side = session.analysis.with_excluded(&session.comparison.new);
    for root in side.roots.all() {
        let rendered = side.render(root);
        git.has_unchecked |= !rendered.unchecked.is_empty();
        for install in rendered.installs.into_iter().map(|one| one.document) {
            if install.is_operator() {
                git.operators.push(install);
            } else if !install.is_partial() {
                git.releases.push(install);
            }
        }
    }
    Ok(git)
}
