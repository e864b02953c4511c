//! The place of a node in its document, such as `spec.components.egressGateways[edge].k8s`.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

/// A string that is cheap to clone. A short one, as most keys are, takes no allocation.
pub type Text = ecow::EcoString;

/// One step down a document.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(Text),
    /// A list item that has a name of its own, and so stays itself when the list is reordered.
    Named(Text),
    Index(usize),
}

/// Steps from the top of a document. Children share their parent's steps, so it is cheap to keep on every node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KeyPath(Option<Arc<Link>>);

/// The hash comes first, so that it alone tells most paths apart.
#[derive(Debug, PartialEq, Eq)]
struct Link {
    /// Of all steps, since paths are the keys of several tables.
    hash: u64,
    step: Step,
    parent: KeyPath,
}

impl Hash for KeyPath {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.as_ref().map_or(0, |link| link.hash));
    }
}

impl KeyPath {
    pub fn join(&self, step: Step) -> Self {
        let hash = foldhash::fast::FixedState::default().hash_one((self, &step));
        let parent = self.clone();
        Self(Some(Arc::new(Link { hash, step, parent })))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// This path, then each shorter one, without the empty path.
    pub fn ancestors(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |path| path.0.as_ref().map(|link| &link.parent))
            .filter(|path| !path.is_empty())
    }

    pub fn last_key(&self) -> Option<&str> {
        match &self.0.as_ref()?.step {
            Step::Key(key) => Some(key),
            _ => None,
        }
    }

    /// Whether one of its steps is this key.
    pub fn has_key(&self, name: &str) -> bool {
        self.steps_upward()
            .any(|step| matches!(step, Step::Key(key) if **key == *name))
    }

    /// Without the steps into lists.
    pub fn keys(&self) -> Vec<&str> {
        let mut keys = Vec::new();
        for step in self.steps_upward() {
            if let Step::Key(key) = step {
                keys.push(&**key);
            }
        }
        keys.reverse();
        keys
    }

    pub fn steps(&self) -> Vec<&Step> {
        let mut steps: Vec<&Step> = self.steps_upward().collect();
        steps.reverse();
        steps
    }

    fn steps_upward(&self) -> impl Iterator<Item = &Step> {
        self.ancestors()
            .filter_map(|path| path.0.as_ref().map(|link| &link.step))
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.steps().into_iter().enumerate() {
            match step {
                Step::Key(key) if position == 0 => write!(out, "{key}")?,
                Step::Key(key) => write!(out, ".{key}")?,
                Step::Named(name) => write!(out, "[{name}]")?,
                Step::Index(index) => write!(out, "[{index}]")?,
            }
        }
        Ok(())
    }
}
