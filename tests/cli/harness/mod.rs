//! What the tests are built from: a sandbox, mocks and generators.

#[cfg(unix)]
pub mod action_job;
#[cfg(unix)]
pub mod api_server;
#[cfg(unix)]
pub mod editor_client;
#[cfg(unix)]
pub mod generated;
#[cfg(unix)]
pub mod http_mock;
pub mod sandbox;
