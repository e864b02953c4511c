//! A root to the IstioOperators that it deploys: plain, or through kustomize, Flux, Argo CD or Helm.
//!
//! It takes two steps. Reading a kustomization or a deployer's object gives [`ObjectSource`]s with
//! their [`Inputs`], and builds nothing. [`Root::render`] then builds, with only the objects that matter.

pub mod argo;
pub mod flux;
pub mod helm;
mod inputs;
pub mod kustomize;
mod mention;
mod plain;
mod post_build;
mod programs;
mod rendered;
mod root;
mod source;
mod unchecked;
mod workspace;

pub use inputs::{Inputs, Use};
pub use programs::{Invocation, Programs, RunError, Scratch};
pub use rendered::{Rendered, RenderedIop};
pub use root::{Root, RootId, RootKind};
pub use source::{Deployment, ObjectSource};
pub use unchecked::{Unchecked, UncheckedKind, start_of};
pub use workspace::{ChartUse, RenderOptions, Workspace};
