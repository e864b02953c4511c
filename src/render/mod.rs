//! Files to IstioOperator documents.

pub mod objects;
