//! Runs other programs in a temporary folder, within limits of time and output.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::input::read_file;
use super::interrupt::{self, leftovers};
use crate::files::{MAX_FILE_BYTES, TreePath};
use crate::render::{Invocation, Programs, RunError, Scratch};

const DEADLINE: Duration = Duration::from_secs(30);

pub fn is_installed(program: &str) -> bool {
    which::which(program).is_ok()
}

/// Runs programs on this machine.
pub struct LocalPrograms;

impl Programs for LocalPrograms {
    fn scratch(&self) -> io::Result<Box<dyn Scratch>> {
        let _uninterrupted = interrupt::defer();
        let home = tempfile::tempdir()?;
        leftovers().folders.insert(home.path().into());
        fs::create_dir(home.path().join("work"))?;
        Ok(Box::new(TemporaryFolder {
            home,
            deadline: DEADLINE,
        }))
    }
}

/// The program works in `work`, and its output is kept beside that.
struct TemporaryFolder {
    home: TempDir,
    deadline: Duration,
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let _uninterrupted = interrupt::defer();
        let _ = fs::remove_dir_all(self.home.path());
        leftovers().folders.remove(self.home.path());
    }
}

impl Scratch for TemporaryFolder {
    fn write(&self, path: &TreePath, content: &mut dyn Read) -> io::Result<()> {
        let _uninterrupted = interrupt::defer();
        // git does not check a revision's paths, and one could climb out of the folder.
        let inside = TreePath::default()
            .join(path.as_str())
            .ok_or(io::ErrorKind::InvalidFilename)?;
        let location = self.home.path().join("work").join(inside.as_str());
        fs::create_dir_all(location.parent().unwrap_or(&location))?;
        let mut options = File::options();
        // A tree does not say which files are programs, so each may be one.
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o700);
        options.write(true).create(true).truncate(true);
        io::copy(content, &mut options.open(location)?)?;
        Ok(())
    }

    fn run(&self, invocation: &Invocation) -> Result<String, RunError> {
        let home = self.home.path();
        let logs = [home.join("stdout"), home.join("stderr")];
        let folder = home.join("work").join(invocation.folder.as_str());
        let is_own_script = invocation.program.contains('/');
        let program = if is_own_script {
            folder.join(&invocation.program)
        } else {
            invocation.program.clone().into()
        };
        let uninterrupted = interrupt::defer();
        let mut command = Command::new(program);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command
            .args(&invocation.arguments)
            .current_dir(folder)
            .stdin(Stdio::null());
        command
            .stdout(File::create(&logs[0])?)
            .stderr(File::create(&logs[1])?);
        for name in invocation.isolated {
            command.env(name, home.join("none"));
        }
        let mut child = spawn(&mut command)?;
        leftovers().programs.insert(child.id());
        drop(uninterrupted);
        let status = self.wait(&mut child, &logs);
        // What it started must end too. These fail harmlessly if all have ended by themselves.
        interrupt::kill_group(child.id());
        leftovers().programs.remove(&child.id());
        let _ = child.kill();
        let _ = child.wait();
        let text = |log: &Path| match read_file(log) {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            Err(_) => Err(RunError::TooMuchOutput),
        };
        if status?.success() {
            text(&logs[0])
        } else {
            Err(RunError::Failed(text(&logs[1])?))
        }
    }
}

/// A script that was just written stays busy while another thread's new process still holds it open.
fn spawn(command: &mut Command) -> io::Result<Child> {
    for _ in 0..50 {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                thread::sleep(Duration::from_millis(10))
            }
            outcome => return outcome,
        }
    }
    command.spawn()
}

impl TemporaryFolder {
    /// A template can loop or print for ever.
    fn wait(&self, child: &mut Child, logs: &[PathBuf]) -> Result<ExitStatus, RunError> {
        let started = Instant::now();
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            if started.elapsed() > self.deadline {
                return Err(RunError::TooSlow(self.deadline));
            }
            for log in logs {
                if fs::metadata(log)?.len() > MAX_FILE_BYTES {
                    return Err(RunError::TooMuchOutput);
                }
            }
            thread::sleep(Duration::from_millis(2));
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_program_that_never_ends_is_stopped() {
        let folder = TemporaryFolder {
            home: tempfile::tempdir().unwrap(),
            deadline: Duration::from_millis(50),
        };
        folder.write(&TreePath::new("a"), &mut io::empty()).unwrap();
        let invocation = Invocation {
            program: "sleep".into(),
            arguments: vec!["1000".into()],
            folder: TreePath::default(),
            isolated: &[],
        };
        assert!(matches!(folder.run(&invocation), Err(RunError::TooSlow(_))));
    }
}
