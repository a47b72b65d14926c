//! cfb, beneath calamine, needs these types to read a file, and the clock only to write one.

pub use std::time::*;
