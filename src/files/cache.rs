//! Results that are worked out once, by whichever thread needs them first.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::path::TreePath;

/// Results by key. Two threads may both work out a missing one, and get the same.
pub struct Cache<V, K = TreePath>(Mutex<HashMap<K, V>>);

impl<V, K> Default for Cache<V, K> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<V: Clone, K: Clone + Eq + Hash> Cache<V, K> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.entries().get(key).cloned()
    }

    /// Returns the value that was kept first, so that all threads share one.
    pub fn keep(&self, key: &K, value: V) -> V {
        self.entries().entry(key.clone()).or_insert(value).clone()
    }

    pub fn get_or_make(&self, key: &K, make: impl FnOnce() -> V) -> V {
        self.get(key).unwrap_or_else(|| self.keep(key, make()))
    }

    /// A copy without the entries that `is_outdated` picks.
    pub fn without(&self, is_outdated: impl Fn(&K) -> bool) -> Self {
        let mut entries = self.entries().clone();
        entries.retain(|key, _| !is_outdated(key));
        Self(Mutex::new(entries))
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
