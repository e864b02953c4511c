//! The reason that a run could not do what was asked. It ends in exit status 2.

use std::fmt::Display;

/// Why a run cannot go on, with any advice.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    pub cause: String,
    pub help: Option<String>,
}

/// The result of a step that can end the run.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn new(cause: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            help: None,
        }
    }

    /// Names the file, or whatever else `cause` is about.
    pub fn about(name: impl Display, cause: impl Display) -> Self {
        Self::new(format!("{name}: {cause}"))
    }

    pub fn help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }
}
