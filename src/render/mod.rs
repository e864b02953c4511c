//! A root to the installs that it deploys: plain, or through kustomize, Flux, Argo CD, Helm or the config's layers.
//!
//! It takes two steps. Reading a kustomization or a deployer's object gives [`ObjectSource`]s with
//! their [`Inputs`], and builds nothing. [`Root::render`] then builds, with only the objects that matter.

mod all_objects;
pub mod argo;
mod command;
mod deployer;
mod deployer_context;
mod deployment;
mod fields;
pub mod flux;
pub mod helm;
pub mod helmfile;
mod holds;
mod inputs;
pub mod kustomize;
mod layers;
mod listed;
mod name_index;
mod neighbours;
pub mod patterns;
mod plain;
mod post_build;
mod programs;
mod rendered;
mod root;
mod root_id;
mod source;
pub mod terraform;
mod unchecked;
mod workspace;

pub use command::input_files;
pub use deployer::Deployer;
pub use deployment::{Deployed, Deployment};
pub use fields::{FieldTable, UnknownField};
pub use holds::{Hold, HoldReason};
pub use inputs::{Inputs, Use};
pub use listed::{ChartUse, Layers, Listed, ListedRelease};

pub use deployer_context::{Catalog, DeployerContext};
pub use programs::{Invocation, Programs, RunError, Scratch};
pub use rendered::{Rendered, RenderedInstall};
pub use root::{Root, RootKind};
pub use root_id::RootId;
pub use source::ObjectSource;
pub use unchecked::{Unchecked, UncheckedKind, start_of};
pub use workspace::{RenderCommand, RenderOptions, Workspace};
