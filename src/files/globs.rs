//! Globs as in `.gitignore`: `*` stops at a slash, one without a slash matches at any depth,
//! and a folder's covers its content.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::path::TreePath;
use super::places::Places;

#[derive(Clone)]
pub struct Globs {
    /// The folder that the patterns start at.
    base: PathBuf,
    set: GlobSet,
}

impl Globs {
    pub fn new(base: &Path, patterns: &[String]) -> Result<Self, globset::Error> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let pattern = pattern.trim_end_matches('/');
            let anchored = match pattern
                .strip_prefix("./")
                .or_else(|| pattern.strip_prefix('/'))
            {
                Some(rest) => rest.into(),
                None if pattern.contains('/') => pattern.into(),
                None => format!("**/{pattern}"),
            };
            for glob in [anchored.clone(), format!("{anchored}/**")] {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
            }
        }
        Ok(Self {
            base: base.into(),
            set: set.build()?,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.set.is_empty()
    }

    /// `path` is one of the tree that lies at `places`.
    pub fn matches(&self, places: &Places, path: &TreePath) -> bool {
        !self.set.is_empty() && self.set.is_match(places.seen_from(&self.base, path))
    }
}
