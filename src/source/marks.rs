//! A text search that tells which files can matter, so that the rest are never parsed.

use std::cell::RefCell;
use std::io::{self, Read};
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{Scanned, paths};
use crate::yaml::is_utf16;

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
}

impl Marks {
    pub fn of(mut bytes: &[u8]) -> Self {
        search(&mut bytes, &mut vec![0; PIECE]).map(|(marks, _)| marks).unwrap_or_default()
    }

    /// Whether a rule may have something to say about the file itself.
    pub fn is_subject(self) -> bool {
        self.operator || self.istiod
    }

    fn add(&mut self, bytes: &[u8]) {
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
    }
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
            let (marks, bytes) = match reader.and_then(|mut reader| search(&mut reader, buffer)) {
                Ok((marks, whole)) => {
                    let will_be_parsed =
                        marks.is_subject() || marks.deployer || paths::is_kustomization(path);
                    (Ok(marks), whole.filter(|_| will_be_parsed && !is_link).map(Into::into))
                }
                Err(error) => (Err(Box::new(error.into())), None),
            };
            Self { path: path.into(), marks, is_link, bytes }
        })
    }
}

/// Also returns the whole content, if it fitted in the buffer.
fn search<'a>(reader: &mut impl Read, buffer: &'a mut [u8]) -> io::Result<(Marks, Option<&'a [u8]>)> {
    let (mut marks, mut kept, mut wide) = (Marks::default(), 0, false);
    loop {
        let filled = kept + fill(reader, buffer.split_at_mut(kept).1)?;
        let piece = buffer.split_at(filled).0;
        wide |= kept == 0 && is_utf16(piece);
        if wide {
            marks.add(&piece.iter().copied().filter(|&byte| byte != 0).collect::<Vec<_>>());
        } else {
            marks.add(piece);
        }
        if filled < buffer.len() {
            return Ok((marks, (kept == 0).then(|| buffer.split_at(filled).0)));
        }
        buffer.copy_within(filled - OVERLAP.., 0);
        kept = OVERLAP;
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
    fn a_word_is_found_across_pieces_and_in_utf16() {
        for padding in PIECE - 20..PIECE + 2 {
            assert!(Marks::of(format!("{}IstioOperator", " ".repeat(padding)).as_bytes()).operator);
        }
        let wide = format!("\u{feff}{}IstioOperator", " ".repeat(PIECE));
        assert!(Marks::of(&wide.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()).operator);
    }
}
