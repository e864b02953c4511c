//! Which of many files may hold an object of a given name. It is made once, and asked by any number of roots.

use std::collections::{BTreeSet, HashMap};

use crate::files::TreePath;
use crate::prefilter::{IndexedFiles, NameFilter};
use crate::yaml::Node;

/// Files by the names of their objects.
#[derive(Default)]
pub struct NameIndex {
    /// The files whose names the scan could read.
    filtered: Vec<(NameFilter, TreePath)>,
    /// The others, by the name of each object in them.
    parsed: HashMap<String, Vec<TreePath>>,
}

impl NameIndex {
    /// `objects` parses a file.
    pub fn new<I: Iterator<Item = Node>>(
        files: &IndexedFiles,
        paths: Vec<&TreePath>,
        objects: impl Fn(&TreePath) -> I,
    ) -> Self {
        let mut index = Self::default();
        for path in paths {
            if let Some(filter) = files.names_in(path) {
                index.filtered.push((filter, path.clone()));
                continue;
            }
            for object in objects(path) {
                let name = object.text_at("metadata.name").unwrap_or_default();
                index
                    .parsed
                    .entry(name.into())
                    .or_default()
                    .push(path.clone());
            }
        }
        index
    }

    pub fn candidates(&self, names: &[&str]) -> BTreeSet<TreePath> {
        let mut found = BTreeSet::new();
        for &name in names {
            found.extend(self.parsed.get(name).into_iter().flatten().cloned());
            let wanted = NameFilter::of(name.as_bytes());
            let filtered = self.filtered.iter();
            let hits = filtered.filter(|(filter, _)| filter.may_include(wanted));
            found.extend(hits.map(|(_, path)| path.clone()));
        }
        found
    }
}
