//! Argo CD's Application and ApplicationSet. Cited files are in <https://github.com/argoproj/argo-cd>.

mod application;
mod application_set;
mod generators;
mod helm_source;
mod parameters;

pub use application::application;
pub use application_set::{Generated, application_set, generate};
