//! The GitHub Action.

mod comment;
mod download;
mod main_step;
