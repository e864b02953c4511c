//! Reads objects through one `git cat-file --batch`, started when it is first needed.

use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::command::{BatchGit, command};
use crate::files::{ReadError, Store, VisitStored};

/// Requests are sent this many at a time. Any pipe holds that many ids, so git can never be blocked
/// on its answers while we are blocked on our requests.
const REQUESTS_PER_BATCH: usize = 60;

/// Reads contents out of git.
pub struct Blobs {
    root: PathBuf,
    is_submodule: bool,
    process: Mutex<Option<CatFile>>,
}

struct CatFile(BatchGit);

impl Blobs {
    pub(super) fn new(root: PathBuf, is_submodule: bool) -> Self {
        Self {
            root,
            is_submodule,
            process: Mutex::new(None),
        }
    }
}

impl Store for Blobs {
    fn read_each(&self, ids: &[&str], visit: &mut VisitStored) {
        let mut process = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        if process.is_none() {
            let git = command(&self.root, self.is_submodule);
            *process = BatchGit::start(git, &["cat-file", "--batch"])
                .ok()
                .map(CatFile);
        }
        for index in 0..ids.len() {
            let outcome = process
                .as_mut()
                .ok_or(io::ErrorKind::BrokenPipe.into())
                .and_then(|git| {
                    if index % REQUESTS_PER_BATCH == 0 {
                        git.ask(&ids[index..ids.len().min(index + REQUESTS_PER_BATCH)])?;
                    }
                    git.answer(|blob| visit(index, Ok(blob)))
                });
            // As in a partial clone. It must not be taken for a file that does not exist.
            if outcome.is_err() {
                visit(index, Err(ReadError::NotFetched));
            }
        }
    }
}

impl CatFile {
    fn ask(&mut self, ids: &[&str]) -> io::Result<()> {
        self.0
            .requests
            .write_all((ids.join("\n") + "\n").as_bytes())
    }

    fn answer(&mut self, visit: impl FnOnce(&mut dyn Read)) -> io::Result<()> {
        let mut header = String::new();
        self.0.answers.read_line(&mut header)?;
        let size = header
            .trim_end()
            .rsplit(' ')
            .next()
            .and_then(|size| size.parse().ok());
        let mut blob = self
            .0
            .answers
            .by_ref()
            .take(size.ok_or(io::ErrorKind::NotFound)?);
        visit(&mut blob);
        // Skip what was not read, and the line break after it.
        blob.set_limit(blob.limit() + 1);
        io::copy(&mut blob, &mut io::sink())?;
        Ok(())
    }
}
