//! The program as its users run it. Tests that need more than git are ignored, and `.ci/run` runs them.

// Clippy exempts only `#[test]` functions from these, not the helpers that they call.
#![allow(clippy::unwrap_used, clippy::panic)]

#[cfg(unix)]
mod action;
#[cfg(unix)]
mod action_comment;
#[cfg(unix)]
mod action_job;
#[cfg(unix)]
mod action_release;
mod adopt;
mod all_clears;
#[cfg(unix)]
mod api_server;
mod architecture;
#[cfg(unix)]
mod commands_for_real;
mod config;
mod coverage;
#[cfg(unix)]
mod docs;
#[cfg(unix)]
mod editor;
#[cfg(unix)]
mod editor_client;
mod fields;
mod fix;
#[cfg(unix)]
mod fleet;
#[cfg(unix)]
mod fleet_adopt;
mod formats;
#[cfg(unix)]
mod generated;
mod git;
mod harmless;
mod helm;
#[cfg(unix)]
mod history;
mod hook;
#[cfg(unix)]
mod http_mock;
mod inputs;
mod layers;
mod live;
#[cfg(unix)]
mod mutated;
mod plan;
mod planted;
mod policy;
#[cfg(unix)]
mod prefilter;
mod real_tools;
#[cfg(unix)]
mod refusals_for_real;
mod remedies;
mod rule_pages;
mod sandbox;
mod secrets;
mod usage;
mod versions;
mod wording;
