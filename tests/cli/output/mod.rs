//! What is printed.

mod formats;
mod plan;
mod remedies;
mod wording;

mod timing;
