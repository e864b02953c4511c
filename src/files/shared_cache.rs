//! Results that all the amended copies of one tree share, so that a side works out only what its own files change.

use std::hash::Hash;
use std::sync::Arc;

use super::cache::Cache;
use super::path::TreePath;
use super::scanned::Files;
use super::summaries::FileSummary;

/// By key, the latest result and the files that it rests on.
pub struct SharedCache<V, K = TreePath>(Cache<Arc<Entry<V>>, K>);

struct Entry<V> {
    value: V,
    /// Each path with the version that it had.
    inputs: Vec<(TreePath, usize)>,
}

impl<V, K> Default for SharedCache<V, K> {
    fn default() -> Self {
        Self(Cache::default())
    }
}

impl<V: Clone, K: Clone + Eq + Hash> SharedCache<V, K> {
    /// The result, if `files` still has all that it rests on.
    pub fn get(&self, key: &K, files: &Files<impl FileSummary>) -> Option<V> {
        let entry = self.0.get(key)?;
        let mut inputs = entry.inputs.iter();
        let still_holds = inputs.all(|(path, version)| files.version(path) == *version);
        still_holds.then(|| entry.value.clone())
    }

    pub fn keep<'a>(
        &self,
        key: &K,
        value: &V,
        files: &Files<impl FileSummary>,
        inputs: impl IntoIterator<Item = &'a TreePath>,
    ) {
        let versioned = |path: &TreePath| (path.clone(), files.version(path));
        let entry = Entry {
            value: value.clone(),
            inputs: inputs.into_iter().map(versioned).collect(),
        };
        self.0.replace(key, Arc::new(entry));
    }
}

impl<V: Clone> SharedCache<V> {
    /// For a result that rests on nothing but the content of this file.
    pub fn of_file(
        &self,
        path: &TreePath,
        files: &Files<impl FileSummary>,
        make: impl FnOnce() -> V,
    ) -> V {
        self.get(path, files).unwrap_or_else(|| {
            let value = make();
            if files.is_regular(path) {
                self.keep(path, &value, files, [path]);
            }
            value
        })
    }
}
