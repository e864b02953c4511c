//! Links from Markdown to the lines of a repository on its code host.

use std::str::FromStr;

/// What stands before a file's path from the top of the repository, such as `https://example.com/mesh/blob/main`.
#[derive(Clone, Default, PartialEq)]
pub struct Links(Option<String>);

impl FromStr for Links {
    type Err = &'static str;

    fn from_str(url: &str) -> Result<Self, Self::Err> {
        let is_plain = url
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "-._~/:%+@".contains(letter));
        if !is_plain || !(url.starts_with("https://") || url.starts_with("http://")) {
            return Err("write a plain URL, such as https://github.com/OWNER/REPO/blob/COMMIT");
        }
        Ok(Self(Some(url.trim_end_matches('/').into())))
    }
}

impl Links {
    /// `text` is Markdown already. With no URL it stays as it is.
    pub(super) fn around(&self, text: String, repository_path: &str, line: usize) -> String {
        match &self.0 {
            Some(url) => format!(
                "[{text}]({url}/{}#L{line})",
                percent_encoded(repository_path)
            ),
            None => text,
        }
    }
}

pub(super) fn percent_encoded(path: &str) -> String {
    let mut encoded = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            encoded.push(byte.into());
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}
