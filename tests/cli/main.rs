//! The program as its users run it. Tests that need more than git are ignored, and `.ci/run` runs them.

// Clippy exempts only `#[test]` functions from these, not the helpers that they call.
#![allow(clippy::unwrap_used, clippy::panic)]

#[cfg(unix)]
mod action;
mod baselines;
mod clusters;
#[cfg(unix)]
mod editor;
mod harness;
mod inputs;
mod output;
mod project;
mod properties;
mod real_tools;
mod writers;
