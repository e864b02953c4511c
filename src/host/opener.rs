//! Lists, opens and reads the files of one folder with little work for the kernel, which is most of what a scan costs.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::files::Stamp;

/// Network file systems hand a file over in pieces, but not in smaller ones than this.
const PAGE: usize = 4096;

/// How many files of one folder a thread takes at a time.
pub const FILES_PER_TASK: usize = 64;

/// Opens the files of one folder.
pub struct Opener {
    location: PathBuf,
    /// With the folder held open, the kernel need not look up its path again for each file.
    folder: Option<File>,
}

/// What a name in a folder stands for. A link is not followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
    Other,
}

/// A regular file that saves the last `read` call, the one that only confirms its end.
pub struct OpenFile {
    file: File,
    is_finished: bool,
}

impl Opener {
    pub fn new(location: PathBuf) -> Self {
        Self {
            folder: File::open(&location).ok(),
            location,
        }
    }

    pub fn location(&self) -> &Path {
        &self.location
    }

    pub fn list(&self) -> io::Result<Vec<(OsString, EntryKind)>> {
        #[cfg(target_os = "linux")]
        if let Some(entries) = self.folder.as_ref().and_then(list_open_folder) {
            return Ok(entries);
        }
        let mut entries = Vec::new();
        for entry in fs::read_dir(&self.location)? {
            let entry = entry?;
            let kind = match entry.file_type()? {
                kind if kind.is_file() => EntryKind::File,
                kind if kind.is_dir() => EntryKind::Folder,
                kind if kind.is_symlink() => EntryKind::Link,
                _ => EntryKind::Other,
            };
            entries.push((entry.file_name(), kind));
        }
        Ok(entries)
    }

    pub fn open(&self, name: &OsStr) -> io::Result<OpenFile> {
        let file = match &self.folder {
            #[cfg(unix)]
            Some(folder) => {
                use rustix::fs::{Mode, OFlags, openat};
                // Without `NONBLOCK`, a pipe that has taken a file's place would be waited on for ever.
                let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
                openat(folder, name, flags, Mode::empty())?.into()
            }
            _ => File::open(self.location.join(name))?,
        };
        Ok(OpenFile {
            file,
            is_finished: false,
        })
    }
}

/// It saves opening the folder a second time. `None` if the file system does not give the kinds.
#[cfg(target_os = "linux")]
fn list_open_folder(folder: &File) -> Option<Vec<(OsString, EntryKind)>> {
    use rustix::fs::{FileType, RawDir};
    use std::os::unix::ffi::OsStrExt;
    let (mut buffer, mut entries) = (Vec::with_capacity(8 * PAGE), Vec::new());
    let mut listing = RawDir::new(folder, buffer.spare_capacity_mut());
    while let Some(entry) = listing.next().transpose().ok()? {
        let name = OsStr::from_bytes(entry.file_name().to_bytes());
        let kind = match entry.file_type() {
            _ if name == "." || name == ".." => continue,
            FileType::RegularFile => EntryKind::File,
            FileType::Directory => EntryKind::Folder,
            FileType::Symlink => EntryKind::Link,
            FileType::Unknown => return None,
            _ => EntryKind::Other,
        };
        entries.push((name.into(), kind));
    }
    Some(entries)
}

impl OpenFile {
    /// `fstat` is cheaper than the `statx` behind `File::metadata`, and an audit calls it for each file.
    pub fn stamp(&self) -> Option<Stamp> {
        #[cfg(unix)]
        return rustix::fs::fstat(&self.file).ok().map(stamp_of);
        #[cfg(not(unix))]
        None
    }
}

/// That of a link is the link's own.
#[cfg(unix)]
pub fn stamp_at(path: &Path) -> Option<Stamp> {
    rustix::fs::lstat(path).ok().map(stamp_of)
}

#[cfg(not(unix))]
pub fn stamp_at(_: &Path) -> Option<Stamp> {
    None
}

#[cfg(unix)]
fn stamp_of(stat: rustix::fs::Stat) -> Stamp {
    let changed = [stat.st_ctime as u32, stat.st_ctime_nsec as u32];
    let modified = [stat.st_mtime as u32, stat.st_mtime_nsec as u32];
    Stamp::new(changed, modified, stat.st_size as u32)
}

/// It goes past the C library, whose `read` does more in a program with several threads.
#[cfg(unix)]
fn read(file: &File, buffer: &mut [u8]) -> io::Result<usize> {
    Ok(rustix::io::read(file, buffer)?)
}

#[cfg(not(unix))]
fn read(mut file: &File, buffer: &mut [u8]) -> io::Result<usize> {
    file.read(buffer)
}

impl Read for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = if self.is_finished {
            0
        } else {
            read(&self.file, buffer)?
        };
        self.is_finished = count < buffer.len().min(PAGE);
        Ok(count)
    }
}
