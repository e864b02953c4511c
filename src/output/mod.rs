//! Findings and plans as text, one file for each format.
//!
//! Text from a manifest stays text in all of them: each format escapes it in its own way.

mod cause;
mod comment;
mod format;
mod github;
mod gitlab;
mod history;
mod human;
mod json;
mod junit;
mod links;
mod markdown;
mod markup;
pub mod migration;
pub mod plan;
mod report;
mod sarif;
mod setting;
mod snippet;
mod summary;
mod text;

pub use cause::Cause;
pub use comment::comment;
pub use format::Format;
pub use links::Links;
pub use report::Report;
pub use setting::SettingPlace;
pub use text::{Palette, printable_lines};
