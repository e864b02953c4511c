//! Opens and reads the files of one folder with little work for the kernel, which is most of what a scan costs.

use std::ffi::OsStr;
use std::fs::File;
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

impl Read for OpenFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = if self.is_finished {
            0
        } else {
            self.file.read(buffer)?
        };
        self.is_finished = count < buffer.len().min(PAGE);
        Ok(count)
    }
}
