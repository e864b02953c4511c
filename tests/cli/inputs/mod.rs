//! What is read: files, flags, the config, charts and layers.

mod config;
mod coverage;
mod deployers;
mod fields;
mod files;
mod helm;
mod layers;
mod usage;
