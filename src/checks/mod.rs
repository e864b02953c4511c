//! The rules: small queries over a root's plans and documents. They return findings and never print.

pub mod comments;
mod finding;
mod kubectl;
mod registry;
mod scene;
pub mod wording;

pub use finding::{Finding, Severity};
pub use registry::{RULES, Rule};
pub use scene::{Mode, Scene, Subject};
