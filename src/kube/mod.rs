//! Kubernetes: kinds, objects, selectors, quantities and equality, each said once.

pub mod duration;
pub mod equality;
mod label_selector;
pub mod object;
pub mod quantity;
pub mod template;
mod workload;

pub use label_selector::LabelSelector;
pub use workload::{WorkloadId, WorkloadKind};

pub use object::merge_key;
