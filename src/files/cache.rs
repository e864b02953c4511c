//! Results that are worked out once, by whichever thread needs them first.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use foldhash::HashMap;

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

    pub fn replace(&self, key: &K, value: V) {
        self.entries().insert(key.clone(), value);
    }

    fn entries(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
