//! Opens and reads the files of one folder with little work for the kernel, which is most of what a scan costs.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// Network file systems hand a file over in pieces, but not in smaller ones than this.
const PAGE: usize = 4096;

pub struct Opener {
    /// With the folder held open, the kernel need not look up its path again for each file.
    folder: Option<File>,
}

/// A regular file that saves the last `read` call, the one that only confirms its end.
pub struct OpenFile {
    file: File,
    is_finished: bool,
}

impl Opener {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: File::open(folder).ok(),
        }
    }

    /// `path` lies directly in the folder.
    pub fn open(&self, path: &Path) -> io::Result<OpenFile> {
        let file = match self.folder.as_ref().zip(path.file_name()) {
            #[cfg(unix)]
            Some((folder, name)) => {
                use rustix::fs::{Mode, OFlags, openat};
                openat(
                    folder,
                    name,
                    OFlags::RDONLY | OFlags::CLOEXEC,
                    Mode::empty(),
                )?
                .into()
            }
            _ => File::open(path)?,
        };
        Ok(OpenFile {
            file,
            is_finished: false,
        })
    }
}

impl OpenFile {
    pub fn metadata(&self) -> io::Result<fs::Metadata> {
        self.file.metadata()
    }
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
