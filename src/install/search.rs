//! The words by which a file's raw bytes show that it may be about an install.

use super::mention::COMPONENTS;

/// How far back the start of a comment is looked for.
const MAX_COMMENT: usize = 512;

/// What a search of a file's bytes has found.
#[derive(Clone, Copy, Default)]
pub struct ByteSigns {
    /// The kind of an install, spelt exactly.
    pub names_kind: bool,
    /// An install, something that looks like one, or a mistaken kind. It may be true wrongly, but never false wrongly.
    pub may_concern: bool,
    /// One of Istio's charts, as what a deployer, a helmfile or Terraform installs. Only this too may be true wrongly.
    pub may_name_chart: bool,
    has_components: bool,
    has_k8s: bool,
    names_component: bool,
    names_istio: bool,
}

impl ByteSigns {
    /// Every sign has one of these in it. A search that ignores case is much slower, so "stio" is listed in each case.
    pub fn words() -> Vec<Vec<u8>> {
        let mut words = Vec::from(["components", "sailoperator.io/", "ztunnel"].map(Vec::from));
        for case in 0..16 {
            let mut word = b"stio".to_vec();
            for (at, letter) in word.iter_mut().enumerate() {
                if case >> at & 1 == 1 {
                    letter.make_ascii_uppercase();
                }
            }
            words.push(word);
        }
        words
    }

    /// Notes that one of the words starts at this offset.
    pub fn note(&mut self, bytes: &[u8], start: usize) {
        if bytes[start] == b'c' {
            self.has_components |= !is_in_comment(&bytes[..start]);
            return;
        } else if bytes[start..].starts_with(b"sail") {
            (self.names_kind, self.may_concern) = (true, true);
        }
        self.names_istio = true;
        let word = &bytes[start.saturating_sub(1)..];
        let starts_with = |prefix: &[u8]| {
            word.get(..prefix.len())
                .is_some_and(|own| own.eq_ignore_ascii_case(prefix))
        };
        self.names_kind |= word.starts_with(b"IstioOperator");
        self.may_concern |= starts_with(b"istiooperator")
            || (starts_with(b"istiod")
                && may_be_kind(&bytes[..start.saturating_sub(1)], &word[6..]))
            || bytes[..start].ends_with(b"install.i");
    }

    /// Ends the search of these bytes. `is_whole` says that they are all of the file.
    pub fn finish(&mut self, bytes: &[u8], is_whole: bool) {
        if self.names_istio && !self.may_name_chart {
            self.may_name_chart = !is_whole || memchr::memmem::find(bytes, b"chart").is_some();
        }
        // The words of one shape may lie in different pieces.
        if (self.has_components || !is_whole) && !self.may_concern {
            let has = |word: &str| memchr::memmem::find(bytes, word.as_bytes()).is_some();
            self.has_k8s |= has("k8s");
            self.names_component |= COMPONENTS.into_iter().any(has);
            self.may_concern = self.has_components && self.has_k8s && self.names_component;
        }
    }
}

/// Whether these bytes surely end in a line that is a comment. A chart's values have thousands of those, with any word in them.
fn is_in_comment(before: &[u8]) -> bool {
    // After a quote or an escape, the `#` may have been part of a string.
    let mut backwards = before.iter().rev().take(MAX_COMMENT);
    let Some(length) = backwards.position(|byte| b"\n\r\"'\\".contains(byte)) else {
        return false;
    };
    let (earlier, line) = before.split_at(before.len() - length);
    earlier.ends_with(b"\n") && line.trim_ascii_start().starts_with(b"# ")
}

/// Whether the word between these bytes may be the value of a `kind`. Far more often it names a pod or a Service.
fn may_be_kind(before: &[u8], after: &[u8]) -> bool {
    let mut words = before
        .rsplit(|byte| b" \t\"'\\".contains(byte))
        .filter(|word| !word.is_empty());
    let last = words.next().unwrap_or_default();
    match last.strip_suffix(b":") {
        // In JSON, the key's quote stands before the colon.
        Some(b"") => words.next().is_none_or(ends_like_kind),
        Some(key) => ends_like_kind(key),
        // The value has a line of its own, or follows a tag or an anchor.
        None => {
            let is_alone = after
                .first()
                .is_none_or(|next| !next.is_ascii_alphanumeric() && !b"-./:".contains(next));
            is_alone
                && (last.last().is_none_or(u8::is_ascii_whitespace)
                    || last.iter().any(|byte| b"!&".contains(byte)))
        }
    }
}

fn ends_like_kind(key: &[u8]) -> bool {
    let end = &key[key.len().saturating_sub(4)..];
    end.eq_ignore_ascii_case(b"kind") || end.last().is_some_and(u8::is_ascii_whitespace)
}
