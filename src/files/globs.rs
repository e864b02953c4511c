//! Globs as in `.gitignore`: `*` stops at a slash, one without a slash matches at any depth,
//! and a folder's covers its content.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::path::TreePath;
use super::places::Places;

/// Groups of glob patterns, relative to one folder.
#[derive(Clone, Default)]
pub struct Globs {
    /// The folder that the patterns start at.
    base: PathBuf,
    set: GlobSet,
    /// For each glob in the set, the index of the group that it is from.
    groups: Vec<usize>,
}

impl Globs {
    pub fn new(base: &Path, patterns: &[String]) -> Result<Self, globset::Error> {
        Self::of_groups(base, [patterns])
    }

    /// Several lists of patterns, which are matched at once.
    pub fn of_groups<'a>(
        base: &Path,
        lists: impl IntoIterator<Item = &'a [String]>,
    ) -> Result<Self, globset::Error> {
        let (mut set, mut groups) = (GlobSetBuilder::new(), Vec::new());
        let patterns = lists
            .into_iter()
            .enumerate()
            .flat_map(|(group, list)| list.iter().map(move |one| (group, one)));
        for (group, pattern) in patterns {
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
                groups.push(group);
            }
        }
        Ok(Self {
            base: base.into(),
            set: set.build()?,
            groups,
        })
    }

    pub fn is_empty(&self) -> bool {
        self.set.is_empty()
    }

    /// `path` is one of the tree that lies at `places`.
    pub fn matches(&self, places: &Places, path: &TreePath) -> bool {
        !self.set.is_empty() && self.set.is_match(places.seen_from(&self.base, path))
    }

    /// The index of each group that matches one of the paths.
    pub fn matching<'a>(
        &self,
        places: &Places,
        paths: impl IntoIterator<Item = &'a TreePath>,
    ) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        if !self.set.is_empty() {
            for path in paths {
                let globs = self.set.matches(places.seen_from(&self.base, path));
                found.extend(globs.into_iter().map(|glob| self.groups[glob]));
            }
        }
        found
    }
}
