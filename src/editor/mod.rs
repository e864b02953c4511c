//! `iop-lint --lsp`: a language server over the same audit as the command line's.

mod actions;
mod completion;
mod cursor;
mod diagnostics;
mod folder;
mod positions;
mod server;
mod transport;
mod workspace;

pub use server::serve;
