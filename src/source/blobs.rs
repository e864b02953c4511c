//! Reads objects through one `git cat-file --batch`, started when it is first needed.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::git::command;
use super::{ReadError, read_within_limit};

/// Requests are sent this many bytes at a time. Any pipe holds that much, so git can never be
/// blocked on its answers while we are blocked on our requests.
const REQUEST_BYTES: usize = 4000;

pub struct Blobs {
    root: PathBuf,
    process: Mutex<Option<CatFile>>,
    lost: OnceLock<String>,
}

struct CatFile {
    child: Child,
    requests: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    pub(super) fn new(root: PathBuf) -> Self {
        Self { root, process: Mutex::new(None), lost: OnceLock::new() }
    }

    /// The first object that git lists but could not give, as in a partial clone. A side that lacks
    /// a file for that reason must not be taken for one that never had it.
    pub(super) fn lost(&self) -> Option<&str> {
        self.lost.get().map(String::as_str)
    }

    pub(super) fn read(&self, id: &str) -> Result<Vec<u8>, ReadError> {
        let mut bytes = Err(ReadError::Missing);
        self.read_each(&[((), id)], |(), blob| bytes = blob.map_err(Into::into).and_then(read_within_limit));
        bytes
    }

    /// Calls `visit` once for each request, in order. A request names an object, on one line.
    pub(super) fn read_each<T: Copy>(
        &self,
        requests: &[(T, &str)],
        mut visit: impl FnMut(T, io::Result<&mut dyn Read>),
    ) {
        let mut process = self.process.lock().unwrap_or_else(PoisonError::into_inner);
        let mut sent = 0;
        for (index, &(tag, name)) in requests.iter().enumerate() {
            let mut batch = String::new();
            for (_, name) in requests.split_at(sent).1.iter().filter(|_| sent == index) {
                if !batch.is_empty() && batch.len() + name.len() >= REQUEST_BYTES {
                    break;
                }
                batch.extend([name, "\n"]);
            }
            sent += batch.matches('\n').count();
            let outcome = self.started(&mut process).and_then(|git| {
                git.requests.write_all(batch.as_bytes())?;
                git.answer(|blob| visit(tag, Ok(blob)))
            });
            if let Err(error) = outcome {
                self.lost.get_or_init(|| name.into());
                visit(tag, Err(error));
            }
        }
    }

    fn started<'a>(&self, slot: &'a mut Option<CatFile>) -> io::Result<&'a mut CatFile> {
        let git = match slot.take() {
            Some(git) => git,
            None => {
                let mut git = command(&self.root);
                git.args(["cat-file", "--batch"])
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .stderr(Stdio::null());
                let mut child = git.spawn()?;
                let (requests, answers) =
                    child.stdin.take().zip(child.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
                CatFile { child, requests, answers: BufReader::with_capacity(64 << 10, answers) }
            }
        };
        Ok(slot.insert(git))
    }
}

impl CatFile {
    fn answer(&mut self, visit: impl FnOnce(&mut dyn Read)) -> io::Result<()> {
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next().and_then(|size| size.parse().ok());
        let mut blob = self.answers.by_ref().take(size.ok_or(io::ErrorKind::NotFound)?);
        visit(&mut blob);
        // Skip what was not read, and the line break after it.
        blob.set_limit(blob.limit() + 1);
        io::copy(&mut blob, &mut io::sink()).map(drop)
    }
}

impl Drop for CatFile {
    fn drop(&mut self) {
        // It only reads, so there is nothing for it to finish.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
