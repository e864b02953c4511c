//! An offline linter for IstioOperator resources.

pub mod checks;
pub mod failure;
pub mod mesh;
pub mod plan;
pub mod render;
pub mod source;
#[cfg(test)]
mod testing;
pub mod yaml;
