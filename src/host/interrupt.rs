//! Leaves no temporary file and no running program behind when the process is interrupted.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, Once, PoisonError, RwLock, RwLockReadGuard};

/// As a shell reports a program that Ctrl-C ended.
const INTERRUPTED: i32 = 130;

/// Held by whoever is making temporary files. The handler takes it for good.
static WORK: RwLock<()> = RwLock::new(());
static LEFTOVERS: Mutex<PendingCleanup> = Mutex::new(PendingCleanup {
    folders: BTreeSet::new(),
    programs: BTreeSet::new(),
});

/// What an interrupt has to clear away.
pub struct PendingCleanup {
    pub folders: BTreeSet<PathBuf>,
    /// By process id. Each leads a process group, so the terminal's Ctrl-C does not reach it.
    pub programs: BTreeSet<u32>,
}

pub fn leftovers() -> MutexGuard<'static, PendingCleanup> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An interrupt waits until the result is dropped. It must not be called while an earlier result is held.
pub fn defer() -> RwLockReadGuard<'static, ()> {
    static HANDLER: Once = Once::new();
    // Most runs make no temporary file, and need no handler and no thread for it.
    HANDLER.call_once(|| drop(ctrlc::set_handler(clear_and_exit)));
    WORK.read().unwrap_or_else(PoisonError::into_inner)
}

fn clear_and_exit() {
    let _no_more_work = WORK.write();
    let leftovers = leftovers();
    for &program in &leftovers.programs {
        kill_group(program);
    }
    for folder in &leftovers.folders {
        let _ = std::fs::remove_dir_all(folder);
    }
    std::process::exit(INTERRUPTED);
}

/// Fails harmlessly if all of its processes have ended.
#[cfg(unix)]
pub fn kill_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(leader) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        let _ = kill_process_group(leader, Signal::KILL);
    }
}

/// On Windows, Ctrl-C reaches every process of the console.
#[cfg(not(unix))]
pub fn kill_group(_: u32) {}
