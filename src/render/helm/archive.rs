//! A packed chart, which is searched in memory and never unpacked by us.

use std::io::Read;
use std::path::{Component, Path};

use flate2::read::GzDecoder;

use crate::files::{MAX_FILE_BYTES, TreePath, read_within_limit};
use crate::install::definition_in;

/// Whether a file in the archive names the kind of an install. The error says why that is unknown.
pub fn holds_install(bytes: &[u8]) -> Result<bool, String> {
    search(bytes, &mut { MAX_FILE_BYTES }, 0)
}

/// `budget` is what this archive and those inside it may still unpack to.
fn search(bytes: &[u8], budget: &mut u64, depth: usize) -> Result<bool, String> {
    const MAX_DEPTH: usize = 8;
    let mut unpacked = Vec::new();
    GzDecoder::new(bytes)
        .take(*budget + 1)
        .read_to_end(&mut unpacked)
        .map_err(|error| error.to_string())?;
    *budget = budget
        .checked_sub(unpacked.len() as u64)
        .ok_or("it unpacks to more than the limit of 32 MiB")?;
    if depth > MAX_DEPTH {
        return Err(format!(
            "archives in it go past the limit of {MAX_DEPTH} levels"
        ));
    }
    let mut found = false;
    for entry in tar::Archive::new(unpacked.as_slice())
        .entries()
        .map_err(|error| error.to_string())?
    {
        let entry = entry.map_err(|error| error.to_string())?;
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if Path::new(&name)
            .components()
            .any(|part| !matches!(part, Component::Normal(_) | Component::CurDir))
        {
            return Err(format!("it unpacks `{name}` outside its folder"));
        }
        let content = read_within_limit(entry).map_err(|error| error.to_string())?;
        if name.ends_with(".tgz") {
            found |= search(&content, budget, depth + 1)?;
        } else if !TreePath::new(&name).is_prose() {
            found |= definition_in(&String::from_utf8_lossy(&content)).is_some();
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packed(name: &str, content: &[u8]) -> Vec<u8> {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(content.len() as u64);
        header.set_cksum();
        let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(
            Vec::new(),
            flate2::Compression::fast(),
        ));
        builder.append(&header, content).unwrap();
        builder.into_inner().unwrap().finish().unwrap()
    }

    #[test]
    fn an_archive_is_searched_within_its_limits() {
        let inner = packed("mesh/templates/a.yaml", b"kind: IstioOperator");
        assert_eq!(
            holds_install(&packed("all/charts/mesh.tgz", &inner)),
            Ok(true)
        );
        assert_eq!(
            holds_install(&packed("shop/README.md", b"kind: IstioOperator")),
            Ok(false)
        );
        assert!(
            holds_install(&packed("../a.yaml", b""))
                .unwrap_err()
                .contains("outside its folder")
        );
        assert!(
            holds_install(&packed("a", &vec![0; 33 << 20]))
                .unwrap_err()
                .contains("32 MiB")
        );
        assert!(holds_install(b"no archive").is_err());
    }
}
