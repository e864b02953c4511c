//! An offline linter for IstioOperator resources.

pub mod yaml;
