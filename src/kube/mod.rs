//! Kubernetes: kinds, objects, selectors, quantities and equality, each said once.

pub mod equality;
mod iop;
mod label_selector;
pub mod object;
pub mod operator_path;
pub mod quantity;
pub mod template;
mod workload;

pub use iop::Iop;
pub use label_selector::LabelSelector;
pub use workload::{WorkloadId, WorkloadKind};
