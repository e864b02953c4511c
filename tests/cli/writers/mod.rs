//! The commands that write files.

mod adopt;
mod fix;
#[cfg(unix)]
mod fleet_adopt;
mod harmless;
mod init;
mod migrate;
