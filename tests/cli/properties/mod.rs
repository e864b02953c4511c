//! What holds for any generated input.

mod mutated;
mod planted;
mod prefilter;
