//! Bytes to a tree whose every node knows where it came from, and edits back to bytes.
//!
//! This is the only module that knows the parser.

mod build;
mod commented;
mod deserialize;
pub mod diff;
mod emit;
mod entries;
mod json;
mod key_path;
#[cfg(test)]
mod kubectl_tests;
pub mod merge;
mod node;
mod origin;
mod parse;
mod placement;
pub mod pointer;
mod scalar;
mod source;
mod splice;
mod steps;
#[cfg(test)]
mod tests;
mod tokens;
mod typing;

pub use commented::to_commented_block;
pub use emit::to_block;
pub use key_path::{KeyPath, Step, Text};
pub use node::{Node, Removal, Value};
pub use origin::{Origin, Provenance, Style};
pub use parse::{ParseError, parse, parse_embedded, parse_except, parse_rendered, parse_template};
pub use scalar::{Dialect, reads_alike, resolve_plain};
pub use source::{Position, Source, Span};
pub use splice::Splice;
pub use tokens::{is_code, scan_tokens};

/// The deepest nesting that is read. It also bounds every recursion over a tree.
pub const MAX_DEPTH: usize = 256;
/// How many nodes aliases may add to one file.
pub const MAX_ALIAS_NODES: usize = 1_000_000;
