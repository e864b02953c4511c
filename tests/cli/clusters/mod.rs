//! What is known of a cluster: snapshots, policies, versions and fleets.

#[cfg(unix)]
pub mod fleet;
pub mod live;
mod policy;
mod secrets;
mod versions;
