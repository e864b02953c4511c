//! `iop-lint snapshot`: trims an export, so that it is safe to commit.

use std::path::Path;
use std::time::SystemTime;

use crate::error::Result;
use crate::host::{STDIN_NAME, read_stream};
use crate::kube::object::is_operator;
use crate::live::snapshot::{read_export, unusable};
use crate::live::trim;
use crate::policy::Policy;
use crate::yaml::{Source, to_block};

pub struct Trimmed {
    pub text: String,
    pub warning: Option<&'static str>,
}

pub fn from_stdin(now: SystemTime) -> Result<Trimmed> {
    let bytes = read_stream(Path::new("-")).map_err(|error| unusable(STDIN_NAME, error))?;
    let (objects, stamp) = read_export(&Source::new(STDIN_NAME, bytes))?;
    let warning = "the export has no IstioOperator, so no variable counts as declared and every `env` value was dropped";
    Ok(Trimmed {
        // Trimming a snapshot again must not make it younger.
        text: to_block(&trim(
            &objects,
            stamp.unwrap_or(now),
            Policy::reads_annotation,
        )),
        warning: if objects.iter().any(is_operator) {
            None
        } else {
            Some(warning)
        },
    })
}
