//! The content of a file that is held elsewhere than in a folder.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::Arc;

use super::path::TreePath;
use super::tree::{ReadError, read_within_limit};

/// Where contents are kept by id, such as git's objects.
pub trait Store: Send + Sync {
    /// Calls `visit` once for each id, in order.
    fn read_each(&self, ids: &[&str], visit: &mut VisitStored);
}

/// Is given the index of an id, and its content.
pub type VisitStored<'a> = dyn FnMut(usize, Result<&mut dyn Read, ReadError>) + 'a;

/// A file's bytes, or where to get them.
#[derive(Clone)]
pub enum Content {
    /// For a link, what is stored is its target.
    Stored {
        store: Arc<dyn Store>,
        id: Box<str>,
        is_link: bool,
    },
    Bytes(Arc<[u8]>),
    Link(String),
    Unreadable(ReadError),
}

impl Content {
    pub fn read(&self) -> Result<Vec<u8>, ReadError> {
        match self {
            Self::Stored { store, id, .. } => {
                let mut bytes = Err(ReadError::Missing);
                store.read_each(&[id], &mut |_, content| {
                    bytes = content.and_then(read_within_limit)
                });
                bytes
            }
            Self::Bytes(bytes) => read_within_limit(bytes.as_ref()),
            Self::Link(target) => Ok(target.clone().into()),
            Self::Unreadable(error) => Err(error.clone()),
        }
    }

    /// Calls `visit` for each, in order. Asking a store for many files at once is far faster than asking for each.
    pub fn read_each(contents: &[&Self], visit: &mut VisitStored) {
        let share_a_store = |one: &&Self, other: &&Self| match (one, other) {
            (Self::Stored { store, .. }, Self::Stored { store: other, .. }) => {
                Arc::ptr_eq(store, other)
            }
            _ => false,
        };
        let mut start = 0;
        for batch in contents.chunk_by(share_a_store) {
            match batch[0] {
                Self::Stored { store, .. } => {
                    let ids: Vec<&str> = batch.iter().filter_map(|content| content.id()).collect();
                    store.read_each(&ids, &mut |index, content| visit(start + index, content));
                }
                Self::Bytes(bytes) => visit(start, Ok(&mut bytes.as_ref())),
                Self::Link(target) => visit(start, Ok(&mut target.as_bytes())),
                Self::Unreadable(error) => visit(start, Err(error.clone())),
            }
            start += batch.len();
        }
    }

    /// Two stored contents with one id are the same.
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Stored { id, .. } => Some(id),
            _ => None,
        }
    }

    pub fn is_link(&self) -> bool {
        matches!(self, Self::Stored { is_link: true, .. } | Self::Link(_))
    }
}

/// By path; `None` takes the file away.
pub type Amendments = BTreeMap<TreePath, Option<Content>>;
