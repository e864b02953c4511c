//! Globs as in `.gitignore`: `*` stops at a slash, one without a slash matches at any depth,
//! and a folder's covers its content.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::source::paths;

pub struct Globs {
    base: PathBuf,
    set: GlobSet,
}

impl Globs {
    pub fn new(base: &Path, patterns: &[String]) -> Result<Self, globset::Error> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            let pattern = pattern.trim_end_matches('/');
            let anchored = match pattern.strip_prefix("./").or_else(|| pattern.strip_prefix('/')) {
                Some(rest) => rest.into(),
                None if pattern.contains('/') => pattern.into(),
                None => format!("**/{pattern}"),
            };
            for glob in [anchored.clone(), format!("{anchored}/**")] {
                set.add(GlobBuilder::new(&glob).literal_separator(true).build()?);
            }
        }
        Ok(Self { base: base.into(), set: set.build()? })
    }

    /// `path` is one of the tree at `root`.
    pub fn matches(&self, root: &Path, path: &str) -> bool {
        match self.set.is_empty() {
            true => false,
            false if self.base == root => self.set.is_match(path),
            false => self.set.is_match(paths::relative(&self.base, &root.join(path))),
        }
    }
}
