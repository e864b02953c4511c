//! An offline linter for IstioOperator resources.

pub mod failure;
pub mod source;
pub mod yaml;
