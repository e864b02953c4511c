//! Standard output and error: colour, progress, and a pipe that closes early.

use std::io::{self, IsTerminal, Write};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use clap::ColorChoice;

use crate::error::{Error, Result};
use crate::files::Progress;
use crate::output::{Palette, printable_lines};

const NARROWEST: usize = 60;
const QUIET_FOR: Duration = Duration::from_secs(1);
const REFRESH: Duration = Duration::from_millis(200);
const CLEAR_LINE: &str = "\r\x1b[K";

/// The flag, then `NO_COLOR`, then `CLICOLOR_FORCE`, then the terminal.
pub fn palette(choice: ColorChoice) -> Palette {
    let is_colored = match choice {
        ColorChoice::Always => true,
        ColorChoice::Never => false,
        ColorChoice::Auto => {
            anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
        }
    };
    let columns =
        terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    Palette {
        is_colored,
        width: columns
            .unwrap_or(usize::MAX)
            .clamp(NARROWEST, Palette::PLAIN.width),
    }
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout
        .write_all(text.as_bytes())
        .and_then(|()| stdout.flush())
    {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::about("cannot write the output", error))
        }
        _ => Ok(()),
    }
}

/// For text from the user's files: exact in a pipe, so that a diff applies, and harmless on a terminal.
pub fn print_verbatim(text: &str) -> Result<()> {
    if io::stdout().is_terminal() {
        print(&printable_lines(&text.replace("\r\n", "\n")))
    } else {
        print(text)
    }
}

/// A row of a table. On a terminal its last column, which starts at `indent`, wraps. A pipe gets one line.
pub fn print_row(row: &str, indent: usize, palette: Palette) -> Result<()> {
    if io::stdout().is_terminal() {
        print(&(palette.wrap(row, indent) + "\n"))
    } else {
        print(&format!("{row}\n"))
    }
}

/// There is nowhere left to report a failure to write here.
pub fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable_lines(line));
}

/// Shows a progress line on a terminal while `work` lasts longer than a second.
pub fn with_progress<T>(progress: &Progress, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let (done, is_done) = mpsc::channel::<()>();
    let show = move || {
        let (started, mut wait) = (Instant::now(), QUIET_FOR);
        while is_done.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
            let (read, time) = (so_far(progress), started.elapsed().as_secs());
            let _ = write!(io::stderr(), "{CLEAR_LINE}iop-lint: {read} read, {time} s");
            wait = REFRESH;
        }
        if wait == REFRESH {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    };
    std::thread::scope(|scope| {
        scope.spawn(show);
        let result = work();
        drop(done);
        result
    })
}

fn so_far(progress: &Progress) -> String {
    let files = progress.files.load(Ordering::Relaxed);
    match progress.commits.load(Ordering::Relaxed) {
        0 => format!("{files} files"),
        commits => format!("{files} files and {commits} commits"),
    }
}
