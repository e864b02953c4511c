//! The commands and modes. Each asks `host` for trees, hands them to the one analysis, and makes
//! something of its results. None of them prints.

pub mod adopt;
mod baseline;
mod cached_audit;
pub mod check;
pub mod contexts;
pub mod fix;
pub mod history;
mod hook;
pub mod init;
pub mod migrate;
pub mod plan;
mod project;
mod proposal;
mod request;
mod run;
mod session;
pub mod snapshot;
#[cfg(test)]
mod tests;
mod when;

pub use cached_audit::CachedAudit;
pub use proposal::Proposal;
pub use request::{Baseline, Request};
pub use run::Run;
