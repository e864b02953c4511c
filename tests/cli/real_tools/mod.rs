//! Comparisons with the real tools. These tests are ignored unless asked for.

#[cfg(unix)]
mod commands;
#[cfg(unix)]
mod refusals;
pub mod renderers;
