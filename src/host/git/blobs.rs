//! Reads objects through one `git cat-file --batch`, started when it is first needed.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use super::command::command;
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

struct CatFile {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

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
            *process = CatFile::start(command(&self.root, self.is_submodule)).ok();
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
    fn start(mut git: std::process::Command) -> io::Result<Self> {
        git.args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = git.spawn()?;
        let (requests, answers) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self {
            child,
            requests,
            answers: BufReader::with_capacity(64 << 10, answers),
        })
    }

    fn ask(&mut self, ids: &[&str]) -> io::Result<()> {
        self.requests.write_all((ids.join("\n") + "\n").as_bytes())
    }

    fn answer(&mut self, visit: impl FnOnce(&mut dyn Read)) -> io::Result<()> {
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size = header
            .trim_end()
            .rsplit(' ')
            .next()
            .and_then(|size| size.parse().ok());
        let mut blob = self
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

impl Drop for CatFile {
    fn drop(&mut self) {
        // It only reads, so there is nothing for it to finish.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
