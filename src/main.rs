//! iop-lint: will this IstioOperator edit reach the running workload, and what will it overwrite?
//!
//! Data flows one way, and each module knows only those before it: `yaml`, `source`, `render`, `mesh`,
//! `plan`, `checks`, `report`, `config`, `run`, `rewrite`, `cli`. See `docs/architecture.md`.

mod cli;
mod config;
mod error;
mod finding;
mod istio;
mod kube;
mod live;
mod output;
mod plan;
mod render;
mod rewrite;
mod rules;
mod run;
mod source;
#[cfg(test)]
mod testing;
mod yaml;

/// Trees are many small allocations, and this takes a tenth off an audit.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
