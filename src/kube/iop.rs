//! An IstioOperator document, as it is deployed.

use std::ops::Deref;

use crate::yaml::Node;

/// Every node in it knows its own key path, so a value can be traced back after any merge.
#[derive(Clone, PartialEq)]
pub struct Iop(Node);

impl Iop {
    pub fn new(document: Node) -> Self {
        Self(document.with_keys())
    }
}

impl Deref for Iop {
    type Target = Node;

    fn deref(&self) -> &Node {
        &self.0
    }
}
