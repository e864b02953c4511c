//! The one place that writes to a user's files.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Swaps the content in one step, and only if the file still holds what was judged.
/// A link is followed and permissions are kept.
pub fn replace_file(path: &Path, expected: &[u8], content: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    if fs::read(&path)? != expected {
        return Err(io::Error::other(
            "the file on disk is not the one that was judged",
        ));
    }
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    draft.write_all(content)?;
    draft
        .as_file()
        .set_permissions(fs::metadata(&path)?.permissions())?;
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_changed_meanwhile_is_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("iop.yaml");
        fs::write(&path, "theirs").unwrap();
        assert!(replace_file(&path, b"judged", b"ours").is_err());
        assert_eq!(fs::read(&path).unwrap(), b"theirs");

        replace_file(&path, b"theirs", b"ours").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"ours");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
