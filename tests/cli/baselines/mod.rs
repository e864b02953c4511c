//! What a change is compared with: git, the hook and history.

mod all_clears;
mod git;
#[cfg(unix)]
mod history;
mod hook;
