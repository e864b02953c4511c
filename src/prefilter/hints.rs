//! A search of a file's bytes that tells what it may hold, so that most files are never parsed.

use std::cell::RefCell;
use std::io::{self, Read};
use std::sync::{Arc, LazyLock};

use aho_corasick::{AhoCorasick, MatchKind};
use encoding_rs::{Encoding, UTF_8};

use super::names::NameFilter;
use crate::files::{FileSummary, TreePath};
use crate::install::ByteSigns;
use crate::kube::template::{MIN_ENCODED_WORD, is_base64};

/// Larger files are searched piece by piece.
const PIECE: usize = 128 << 10;
/// Pieces overlap, so that no word is cut in two.
const OVERLAP: usize = 512;

/// Any word that matters has one of these in it, so that one pass over the bytes finds them all.
static WORDS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let mut words = ByteSigns::words();
    words.extend(["fluxcd.io", "argoproj.io", "ResourceSet"].map(Vec::from));
    words.extend(["metadata", "ConfigMap", "Secret", "scaleTargetRef"].map(Vec::from));
    // Only this kind of match lets the search use vector instructions.
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(words)
        .ok()
});

/// What a file may hold, going by its bytes.
#[derive(Clone, Default)]
pub struct ContentHints {
    pub(super) install: ByteSigns,
    /// Whether it starts as no text does, or is a pointer of Git LFS. Unlike the other hints, this is exact.
    pub(super) is_opaque: bool,
    /// Whether it may have base64 and no key, as a file has that is encrypted.
    pub(super) is_encoded: bool,
    /// A ConfigMap or a Secret.
    pub(super) config: bool,
    pub(super) autoscaler: bool,
    /// A Flux or Argo CD object.
    pub(super) deployer: bool,
    /// A ResourceSet of the Flux Operator.
    pub(super) resource_set: bool,
    pub(super) names: NameFilter,
    /// Kept for a small file that will be parsed, so that it is read only once.
    content: Option<Arc<[u8]>>,
}

impl FileSummary for ContentHints {
    fn of(path: &TreePath, content: &mut dyn Read) -> io::Result<Self> {
        thread_local!(static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; PIECE]));
        BUFFER.with_borrow_mut(|buffer| {
            let mut hints = Self::default();
            let mut filled = fill(content, buffer)?;
            let encoding =
                Encoding::for_bom(&buffer[..filled]).map_or(UTF_8, |(encoding, _)| encoding);
            hints.search(&buffer[..filled], encoding, filled < PIECE);
            let start = &buffer[..filled.min(16)];
            hints.is_opaque = encoding == UTF_8
                && (start.starts_with(b"version https://")
                    || (start.contains(&0) && start.iter().any(|&byte| byte != 0)));
            hints.is_encoded = encoding != UTF_8 || may_be_encoded(&buffer[..filled]);
            if filled < PIECE
                && (hints.install.may_concern || hints.deployer || path.is_kustomization())
            {
                hints.content = Some(buffer[..filled].into());
            }
            while filled == PIECE {
                buffer.copy_within(PIECE - OVERLAP.., 0);
                filled = OVERLAP + fill(content, &mut buffer[OVERLAP..])?;
                hints.search(&buffer[..filled], encoding, false);
                hints.names = NameFilter::ANY;
            }
            Ok(hints)
        })
    }

    fn content(&self) -> Option<&[u8]> {
        self.content.as_deref()
    }
}

impl ContentHints {
    /// For one document of a file.
    pub(super) fn of_text(text: &str) -> Self {
        let mut hints = Self::default();
        hints.search(text.as_bytes(), UTF_8, true);
        hints
    }

    fn search(&mut self, bytes: &[u8], encoding: &'static Encoding, is_whole: bool) {
        if encoding != UTF_8 {
            return self.search(encoding.decode(bytes).0.as_bytes(), UTF_8, is_whole);
        }
        if has_hidden_letters(bytes) {
            (self.install.may_concern, self.install.may_name_chart) = (true, true);
            (self.deployer, self.config, self.autoscaler) = (true, true, true);
            (self.resource_set, self.names) = (true, NameFilter::ANY);
        }
        for found in WORDS.iter().flat_map(|words| words.find_iter(bytes)) {
            let after = &bytes[found.end()..];
            match &bytes[found.range()] {
                b"metadata" => self.names.add_block(after),
                b"fluxcd.io" | b"argoproj.io" => self.deployer = true,
                b"ConfigMap" | b"Secret" => {
                    self.config |= is_whole_value(&bytes[..found.start()], after)
                }
                b"scaleTargetRef" => self.autoscaler = true,
                b"ResourceSet" => self.resource_set = true,
                _ => self.install.note(bytes, found.start()),
            }
        }
        self.install.finish(bytes, is_whole);
    }
}

/// Reads until the buffer is full or the content ends. `read_to_end` would clear the buffer for each file.
fn fill(content: &mut dyn Read, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match content.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// A file that is left with a comment or a `---` has no key either, and hides nothing.
fn may_be_encoded(bytes: &[u8]) -> bool {
    let mut words = bytes.split(|&byte| !is_base64(byte));
    let has_key = memchr::memchr_iter(b':', bytes).any(|at| bytes.get(at + 1) == Some(&b' '));
    let is_json = bytes.starts_with(b"{") || bytes.starts_with(b"[");
    !has_key && !is_json && words.any(|word| word.len() >= MIN_ENCODED_WORD)
}

/// Whether the word between these bytes may be all of a value, and not part of a key or of a sentence.
fn is_whole_value(before: &[u8], after: &[u8]) -> bool {
    let is_blank = |byte: &&u8| matches!(byte, b' ' | b'\t');
    let after = after.strip_prefix(b"List").unwrap_or(after);
    let next = after.iter().find(|byte| !is_blank(byte));
    let mut previous_word = before.iter().rev().skip_while(is_blank);
    // A tag or an anchor can stand before a value.
    let follows_word = previous_word.next().is_some_and(u8::is_ascii_alphabetic)
        && previous_word
            .find(|byte| !byte.is_ascii_alphabetic())
            .is_some_and(|byte| *byte == b' ');
    !follows_word && next.is_none_or(|next| !next.is_ascii_alphanumeric() && *next != b':')
}

/// Whether an escape in double quotes may spell a letter, or join two lines into one word.
fn has_hidden_letters(bytes: &[u8]) -> bool {
    memchr::memchr_iter(b'\\', bytes).any(|at| match &bytes[at + 1..] {
        [b'x' | b'U', ..] | [b'u', b'0', b'0', b'2' | b'4'..=b'7', ..] => true,
        [b'u', b'0', b'0', b'3', digit, ..] => digit.is_ascii_digit(),
        [b'\n' | b'\r', ..] => at > 0 && !bytes[at - 1].is_ascii_whitespace(),
        _ => false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hints(bytes: impl AsRef<[u8]>) -> ContentHints {
        ContentHints::of(&TreePath::new("a.yaml"), &mut bytes.as_ref()).unwrap()
    }

    #[test]
    fn words_are_found_in_any_spelling() {
        let spellings = [
            "kind: iSTioD",
            r#"kind: "Istio\x4fperator""#,
            "kind: \"Istio\\\n  Operator\"",
        ];
        assert!(
            spellings
                .into_iter()
                .all(|text| hints(text).install.may_concern && !hints(text).install.names_kind)
        );
        let route = hints("apiVersion: networking.istio.io/v1\nnote: \"a \\u003c b \\\n c\"");
        assert!(!route.install.may_concern && !route.deployer);
    }

    #[test]
    fn a_word_counts_only_where_it_may_be_a_kind() {
        let as_kind = [
            "kind: @",
            "{\"kind\":\"@\"}",
            "{kind : '@', a: b}",
            "kind:\r\n  @\r\n",
            "kind: !!str @ # note",
            "name: &a @\nkind: *a",
            "? kind\n: @",
        ];
        for layout in as_kind {
            assert!(
                hints(layout.replace('@', "Istiod")).install.may_concern,
                "{layout}"
            );
            assert!(hints(layout.replace('@', "Secret")).config, "{layout}");
        }
        let other =
            hints("name: istiod\nhost: istiod.mesh\nnote: see the Secret\nimagePullSecrets: []");
        assert!(!other.install.may_concern && !other.config);
    }

    #[test]
    fn only_a_long_word_of_base64_with_no_key_may_be_ciphertext() {
        let word = "U2FsdGVk".repeat(5);
        assert!(hints(&word).is_encoded && hints(format!("# sealed\n{word}\n")).is_encoded);
        for plain in [
            "---\n",
            "# retired\n",
            &format!("key: {word}"),
            &format!("[\"{word}\"]"),
        ] {
            assert!(!hints(plain).is_encoded, "{plain}");
        }
    }

    #[test]
    fn a_word_in_a_comment_is_no_part_of_a_shape() {
        let may_concern = |start: &str| {
            hints(format!("{start}\n  pilot: {{k8s: {{}}}}"))
                .install
                .may_concern
        };
        assert!(!may_concern("a: 1\n# the components of this chart"));
        for start in [
            "components:",
            "a: 1\n# note\ncomponents:",
            "{a: \"b\n # c\", components: ",
        ] {
            assert!(may_concern(start), "{start}");
        }
    }

    #[test]
    fn a_name_is_never_ruled_out_wrongly() {
        let may_name = |metadata: &str| {
            hints(format!("kind: Pod\nmetadata:{metadata}\nspec: {{}}"))
                .names
                .may_include(NameFilter::of(b"edge"))
        };
        let layouts = [
            "\r\n  name: edge\r",
            "\r  name: edge\r",
            "\n  labels:\n    name: x\n  name: edge",
            " {name: edge}",
            "\n  name: 'edge'",
            "\n  name : edge",
            "\n# c\n  name: edge",
            "\n  name: x\n  <<: *a",
            "\n  name: x\n  name: edge",
            "\n  name:\n    edge",
        ];
        assert!(layouts.into_iter().all(may_name));
        assert!(!may_name("\n  namespace: edge\n  name: other"));
    }

    #[test]
    fn a_word_is_found_across_pieces_and_in_utf16() {
        for padding in PIECE - 20..PIECE + 2 {
            assert!(
                hints(format!("{}IstioOperator", " ".repeat(padding)))
                    .install
                    .names_kind
            );
        }
        let wide = format!("\u{feff}{}IstioOperator", " ".repeat(PIECE));
        assert!(
            hints(
                wide.encode_utf16()
                    .flat_map(u16::to_be_bytes)
                    .collect::<Vec<_>>()
            )
            .install
            .names_kind
        );
    }
}
