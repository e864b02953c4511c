//! A mapping in file order.
//!
//! Nearly all mappings have a handful of keys, and are built and copied far more often than they are searched.
//! So only a large one has a hash table.

use std::mem;

use foldhash::HashMap;

use super::key_path::Text;

/// Up to this many keys, comparing each is faster than hashing one.
const SMALL: usize = 16;

/// Values by key, in the order in which the keys came. Order does not count for equality.
#[derive(Clone, Debug, Default)]
pub struct Entries<V> {
    list: Vec<(Text, V)>,
    /// The position of each key in a large `list`.
    positions: Option<Box<HashMap<Text, usize>>>,
}

impl<V> Entries<V> {
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    pub fn as_slice(&self) -> &[(Text, V)] {
        &self.list
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Text, &V)> {
        self.list.iter().map(|(key, value)| (key, value))
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&Text, &mut V)> {
        self.list.iter_mut().map(|(key, value)| (&*key, value))
    }

    pub fn values(&self) -> impl DoubleEndedIterator<Item = &V> {
        self.list.iter().map(|(_, value)| value)
    }

    pub fn get(&self, key: &str) -> Option<&V> {
        Some(&self.list[self.position(key)?].1)
    }

    pub fn get_mut(&mut self, key: &str) -> Option<&mut V> {
        let position = self.position(key)?;
        Some(&mut self.list[position].1)
    }

    /// The value under `key`, which is appended if it is new.
    pub fn slot(&mut self, key: &str) -> &mut V
    where
        V: Default,
    {
        let position = self
            .position(key)
            .unwrap_or_else(|| self.push(key.into(), V::default()));
        &mut self.list[position].1
    }

    /// A key that is there already keeps its place, and is returned with the value that it had.
    pub fn insert(&mut self, key: Text, value: V) -> Option<(Text, V)> {
        match self.position(&key) {
            Some(position) => Some((key, mem::replace(&mut self.list[position].1, value))),
            None => {
                self.push(key, value);
                None
            }
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<V> {
        let removed = self.position(key)?;
        if let Some(positions) = &mut self.positions {
            positions.remove(key);
            for position in positions
                .values_mut()
                .filter(|position| **position > removed)
            {
                *position -= 1;
            }
        }
        Some(self.list.remove(removed).1)
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&Text, &mut V) -> bool) {
        self.list.retain_mut(|(key, value)| keep(key, value));
        self.index();
    }

    pub fn shrink_to_fit(&mut self) {
        self.list.shrink_to_fit();
    }

    fn position(&self, key: &str) -> Option<usize> {
        match &self.positions {
            Some(positions) => positions.get(key).copied(),
            None => self.list.iter().position(|(own, _)| own == key),
        }
    }

    /// For a new key. Returns its position.
    fn push(&mut self, key: Text, value: V) -> usize {
        let position = self.list.len();
        if let Some(positions) = &mut self.positions {
            positions.insert(key.clone(), position);
        }
        self.list.push((key, value));
        if self.positions.is_none() {
            self.index();
        }
        position
    }

    fn index(&mut self) {
        let keys = self.list.iter().map(|(key, _)| key.clone());
        self.positions = (self.list.len() > SMALL).then(|| Box::new(keys.zip(0..).collect()));
    }
}

impl<V: PartialEq> PartialEq for Entries<V> {
    fn eq(&self, other: &Self) -> bool {
        self.list.len() == other.list.len()
            && self
                .iter()
                .all(|(key, value)| other.get(key) == Some(value))
    }
}

impl<V> FromIterator<(Text, V)> for Entries<V> {
    fn from_iter<I: IntoIterator<Item = (Text, V)>>(pairs: I) -> Self {
        let pairs = pairs.into_iter();
        let mut entries = Self {
            list: Vec::with_capacity(pairs.size_hint().0),
            positions: None,
        };
        for (key, value) in pairs {
            entries.insert(key, value);
        }
        entries
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexMap;

    use super::*;

    #[test]
    fn it_behaves_as_an_ordered_map_at_any_size() {
        let mut rng = fastrand::Rng::with_seed(1);
        for keys in [SMALL / 2, SMALL + 4, 4 * SMALL] {
            let (mut ours, mut model) = (Entries::default(), IndexMap::<Text, usize>::new());
            for step in 0..2000 {
                let key = Text::from(rng.usize(..keys).to_string());
                match rng.u8(..20) {
                    0 => {
                        ours.retain(|_, value| *value % 7 != 0);
                        model.retain(|_, value| *value % 7 != 0);
                    }
                    1..4 => assert_eq!(ours.remove(&key), model.shift_remove(&key)),
                    4..8 => assert_eq!(ours.slot(&key), model.entry(key).or_default()),
                    _ => assert_eq!(
                        ours.insert(key.clone(), step).map(|(_, old)| old),
                        model.insert(key, step)
                    ),
                }
                assert!(ours.iter().eq(&model));
                assert!(
                    model
                        .iter()
                        .all(|(key, value)| ours.get(key) == Some(value))
                );
            }
            let reversed = model.into_iter().rev();
            assert_eq!(ours, reversed.clone().collect());
            assert_ne!(ours, reversed.skip(1).collect());
        }
    }
}
