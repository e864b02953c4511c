//! How every report names a setting.

use serde::Serialize;

use crate::files::{Places, TreePath};
use crate::yaml::{KeyPath, Origin};

/// A setting's key, and the line that it is written on.
#[derive(Serialize)]
pub struct SettingPlace {
    pub key: String,
    pub path: Option<String>,
    pub line: Option<usize>,
}

impl SettingPlace {
    pub fn new(places: &Places, key: &KeyPath, origin: &Origin) -> Self {
        let span = origin.focus();
        let path = span.as_ref().map(|span| TreePath::new(span.path()));
        Self {
            key: key.to_string(),
            path: path.map(|path| places.shown(&path)),
            line: span.map(|span| span.start().line),
        }
    }

    /// Such as `iop.yaml:12`.
    pub fn location(&self) -> Option<String> {
        Some(format!("{}:{}", self.path.as_ref()?, self.line?))
    }
}
