//! Inferring types.
//!
//! [`reading`] says what each cell could mean, and [`stats`] sums that up over a column, for the whole file. That
//! proves most types. Where it leaves two readings, [`clues`] gathers softer evidence, and [`marks`], [`codes`] and
//! [`dates`] weigh it, so that the [`margin`] decides between silence, a warning and text. [`decide`] makes the
//! decision for a column, and [`plan`] for the table.

pub mod clues;
mod codes;
mod dates;
pub mod decide;
pub mod margin;
mod marks;
pub mod nested;
pub mod plan;
pub mod reading;
pub mod stats;
#[cfg(test)]
mod tests;
pub mod warnings;
