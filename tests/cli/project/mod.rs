//! The manual, the rule pages and the architecture.

mod architecture;
#[cfg(unix)]
mod docs;
pub mod rule_pages;
