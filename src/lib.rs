//! An offline linter for IstioOperator resources.

pub mod failure;
pub mod mesh;
pub mod render;
pub mod source;
pub mod yaml;
