//! The names of a file's objects, read from its bytes. Without them, looking for a second writer would
//! parse every file beside an install.

use std::hash::BuildHasher;
use std::mem;

/// A Bloom filter of each `metadata.name`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct NameFilter(u64);

impl NameFilter {
    pub(super) const ANY: Self = Self(u64::MAX);

    pub fn of(name: &[u8]) -> Self {
        let hash = foldhash::quality::FixedState::default().hash_one(name);
        Self(1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63))
    }

    pub fn may_include(self, name: Self) -> bool {
        self.0 & name.0 == name.0
    }

    /// `rest` follows the word `metadata`.
    pub(super) fn add_block(&mut self, rest: &[u8]) {
        self.0 |= names_under(rest).unwrap_or(Self::ANY.0);
    }
}

/// The bits of each `name` in the block that follows a `metadata` key; `None` for any but the
/// plainest layout.
fn names_under(rest: &[u8]) -> Option<u64> {
    let (mut start, ends) = (0, memchr::memchr_iter(b'\n', rest).chain([rest.len()]));
    let mut lines = ends.map(|end| rest[mem::replace(&mut start, end + 1)..end].trim_ascii_end());
    match lines.next()? {
        b":" => {}
        // A field path, as in `metadata.name`.
        [b'.', ..] => return Some(0),
        _ => return None,
    }
    let (mut bits, mut depth) = (0, None);
    for line in lines.filter(|line| !line.is_empty()) {
        let code = line.trim_ascii_start();
        let indent = line.len() - code.len();
        if code.starts_with(b"#") || code.contains(&b'\r') {
            return None;
        }
        let depth = *depth.get_or_insert(indent);
        if indent < depth {
            break;
        } else if indent > depth {
            continue;
        }
        let is_plain = |text: &[u8]| {
            text.iter()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(byte))
        };
        let (key, value) = code.split_at(memchr::memchr(b':', code)?);
        match (key, value.strip_prefix(b": ")) {
            // A name that starts with a digit may be read as a number, and spelt another way.
            (b"name", Some(name)) if is_plain(name) && name.first()?.is_ascii_alphabetic() => {
                bits |= NameFilter::of(name).0
            }
            _ if key != b"name" && is_plain(key) => {}
            _ => return None,
        }
    }
    Some(bits)
}
