//! Tells from its words alone that a kustomization cannot lead to an IstioOperator.
//!
//! In a large repository most are about something else, and parsing them all takes as long as judging the rest.

use crate::source::{Files, paths};

/// True only if each word, taken as a path, is missing or an ordinary manifest.
pub fn is_dead_end(files: &Files, kustomization: &str) -> bool {
    let (folder, bytes) = (paths::parent(kustomization), files.read(kustomization).unwrap_or_default());
    let is_harmless = |line: &str| {
        value_on(line).is_some_and(|word| {
            word.is_empty() || paths::join(folder, word).is_none_or(|path| files.is_bystander(&path))
        })
    };
    !files.marks(kustomization).is_subject()
        && str::from_utf8(&bytes).is_ok_and(|text| !text.is_empty() && text.lines().all(is_harmless))
}

/// The one plain word after a line's dash or key, or nothing. `None` for any other line, such as a quoted
/// path or the second line of one, which only a parser can read.
fn value_on(line: &str) -> Option<&str> {
    let is_plain =
        |word: &str| word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
    let code = line.trim_ascii();
    if code.is_empty() || code == "---" || (code.starts_with('#') && !code.contains('\r')) {
        return Some("");
    }
    let item = code.strip_prefix("- ");
    match item.unwrap_or(code).split_once(':') {
        Some((key, value)) => Some(value.trim_ascii_start()).filter(|value| is_plain(key) && is_plain(value)),
        None => item.filter(|word| is_plain(word)),
    }
}

#[cfg(test)]
mod tests {
    use super::value_on;

    #[test]
    fn only_the_plainest_lines_are_read() {
        let plain = ["resources:", "  - ../a.yaml\r", "- path: p.yaml", "# note"];
        assert_eq!(plain.map(value_on), ["", "../a.yaml", "p.yaml", ""].map(Some));
        let others = ["- 'a'", "- a b", "  more", "bases: [a]", "- *a", "path: >", "# a\r- b", "- a # b"];
        assert_eq!(others.map(value_on), [None; 8]);
    }
}
