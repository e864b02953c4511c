//! A text search that tells which files can matter, so that the rest are never parsed.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::hash::BuildHasher;
use std::io::{self, Read};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{Scanned, paths};

/// Larger files are searched piece by piece.
const PIECE: usize = 128 << 10;
/// Pieces overlap, so that no word is cut in two.
const OVERLAP: usize = 512;

/// What a file seems to hold. A mark may be set wrongly, as by a comment, but is never missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Marks {
    /// The word `IstioOperator`.
    pub operator: bool,
    /// `kind: Istiod`, in any letter case.
    pub istiod: bool,
    /// A Flux or Argo CD object.
    pub deployer: bool,
    /// A Deployment, DaemonSet, StatefulSet or Pod.
    pub workload: bool,
    /// A Bloom filter of each `metadata.name`, so that a workload can be looked for without reading files again.
    names: u64,
}

impl Marks {
    pub fn of(mut bytes: &[u8]) -> Self {
        // The spare byte tells the search that it has seen the end.
        let mut buffer = vec![0; PIECE.min(bytes.len() + 1)];
        search(&mut bytes, &mut buffer).map(|(marks, _)| marks).unwrap_or_default()
    }

    /// Whether a rule may have something to say about the file itself.
    pub fn is_subject(self) -> bool {
        self.operator || self.istiod
    }

    pub fn may_name(self, name: &str) -> bool {
        let bits = name_bits(name.as_bytes());
        self.names & bits == bits
    }

    fn add(&mut self, bytes: &[u8]) {
        static METADATA: LazyLock<Finder> = LazyLock::new(|| Finder::new("metadata"));
        static OPERATOR: LazyLock<Finder> = LazyLock::new(|| Finder::new("IstioOperator"));
        static KIND: LazyLock<Finder> = LazyLock::new(|| Finder::new("kind"));
        self.operator |= OPERATOR.find(bytes).is_some();
        for at in KIND.find_iter(bytes) {
            match value_after_key(bytes.get(at + KIND.needle().len()..).unwrap_or_default()) {
                b"Deployment" | b"DaemonSet" | b"StatefulSet" | b"Pod" => self.workload = true,
                b"Kustomization" | b"HelmRelease" | b"Application" | b"ApplicationSet" => {
                    self.deployer = true
                }
                kind => self.istiod |= kind.eq_ignore_ascii_case(b"istiod"),
            }
        }
        for at in self.workload.then(|| METADATA.find_iter(bytes)).into_iter().flatten() {
            self.names |=
                name_under(bytes.get(at + METADATA.needle().len()..).unwrap_or_default()).unwrap_or(u64::MAX);
        }
    }
}

/// The bits of the `name` in the block that follows a `metadata` key; `None` for any but the plainest layout.
fn name_under(rest: &[u8]) -> Option<u64> {
    let mut lines =
        rest.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty());
    match lines.next()? {
        b":" => {}
        // A field path, as in `metadata.name`.
        [b'.', ..] => return Some(0),
        _ => return None,
    }
    let mut depth = None;
    for line in lines {
        let code = line.trim_ascii_start();
        let indent = line.len() - code.len();
        match (indent.cmp(depth.get_or_insert(indent)), code.strip_prefix(b"name: ")) {
            _ if code.starts_with(b"#") => return None,
            (Ordering::Less, _) => break,
            (Ordering::Greater, _) => {}
            (_, Some(name)) => {
                return name
                    .iter()
                    .all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(byte))
                    .then(|| name_bits(name));
            }
            (_, None)
                if code.first()?.is_ascii_alphabetic()
                    && (!code.starts_with(b"name") || code.starts_with(b"namespace")) => {}
            _ => return None,
        }
    }
    Some(0)
}

fn name_bits(name: &[u8]) -> u64 {
    let hash = foldhash::quality::FixedState::default().hash_one(name);
    1 << (hash & 63) | 1 << (hash >> 6 & 63) | 1 << (hash >> 12 & 63)
}

/// The word after `: `, given what follows a key.
fn value_after_key(rest: &[u8]) -> &[u8] {
    fn skip_filler(bytes: &[u8]) -> &[u8] {
        let filler = bytes.iter().take_while(|byte| byte.is_ascii_whitespace() || b"\"'".contains(byte));
        bytes.split_at(filler.count()).1
    }
    let value = skip_filler(skip_filler(rest).strip_prefix(b":").unwrap_or_default());
    value.split_at(value.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count()).0
}

impl Scanned {
    pub(super) fn read(path: &str, is_link: bool, reader: io::Result<impl Read>) -> Self {
        thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; PIECE]));
        BUFFER.with_borrow_mut(|buffer| {
            let (marks, whole) = match reader.and_then(|mut reader| search(&mut reader, buffer)) {
                Ok((marks, whole)) => (Ok(marks), whole),
                Err(error) => (Err(Box::new(error.into())), None),
            };
            let is_notable = marks
                .as_ref()
                .is_ok_and(|marks| marks.is_subject() || marks.deployer || paths::defines_root(path));
            let bytes = whole.filter(|_| is_notable && !is_link).map(Into::into);
            Self { path: path.into(), marks, is_link, is_notable, bytes }
        })
    }
}

/// Also returns the whole content, if it fitted in the buffer.
fn search<'a>(reader: &mut impl Read, buffer: &'a mut [u8]) -> io::Result<(Marks, Option<&'a [u8]>)> {
    let (mut marks, mut kept, mut wide) = (Marks::default(), 0, false);
    loop {
        let filled = kept + fill(reader, buffer.split_at_mut(kept).1)?;
        let piece = buffer.split_at(filled).0;
        wide |= kept == 0 && encoding_rs::Encoding::for_bom(piece).is_some();
        if wide {
            marks.add(&piece.iter().copied().filter(|&byte| byte != 0).collect::<Vec<_>>());
        } else {
            marks.add(piece);
        }
        if filled < buffer.len() {
            return Ok((marks, (kept == 0).then(|| buffer.split_at(filled).0)));
        }
        buffer.copy_within(filled - OVERLAP.., 0);
        (kept, marks.names) = (OVERLAP, u64::MAX);
    }
}

fn fill(reader: &mut impl Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match reader.read(buffer.split_at_mut(filled).1) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kinds_are_found_in_any_spelling() {
        assert!(Marks::of(b"{\"kind\" : \"ISTIOD\"}").istiod);
        assert!(Marks::of(b"kind:\n  'Application'").deployer);
        assert_eq!(Marks::of(b"kind: IstiodRemote\nname: istiod\nkind: PodMonitor"), Marks::default());
    }

    #[test]
    fn a_name_is_never_ruled_out_wrongly() {
        let may_name = |metadata: &str| {
            Marks::of(format!("kind: Pod\nmetadata:{metadata}\nspec: {{}}").as_bytes()).may_name("edge")
        };
        let layouts = [
            "\r\n  name: edge\r",
            "\n  labels:\n    name: x\n  name: edge",
            " {name: edge}",
            "\n  name: 'edge'",
            "\n# c\n  name: edge",
            "\n  <<: *a",
            "\n  name:\n    edge",
        ];
        assert!(layouts.into_iter().all(may_name));
        assert!(!may_name("\n  namespace: edge\n  name: other"));
    }

    #[test]
    fn a_word_is_found_across_pieces_and_in_utf16() {
        for padding in PIECE - 20..PIECE + 2 {
            assert!(Marks::of(format!("{}IstioOperator", " ".repeat(padding)).as_bytes()).operator);
        }
        let wide = format!("\u{feff}{}IstioOperator", " ".repeat(PIECE));
        assert!(Marks::of(&wide.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()).operator);
    }
}
