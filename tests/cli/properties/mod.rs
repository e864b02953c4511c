//! What holds for any generated input.

mod flux_history;
mod mutated;
mod planted;
mod prefilter;
