//! iop-lint: will this IstioOperator edit reach the running workload, and what will it overwrite?
//!
//! Data flows one way through the modules. `docs/architecture.md` has their order and their invariants.

mod analysis;
mod cli;
mod commands;
mod config;
mod discover;
mod edit;
mod editor;
mod error;
mod files;
mod finding;
mod host;
mod install;
mod istio;
mod kube;
mod live;
mod output;
mod plan;
mod policy;
mod prefilter;
mod render;
mod rules;
mod schema;
mod secret;
#[cfg(test)]
mod testing;
mod yaml;

/// Trees are many small allocations, and this takes a tenth off an audit.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
