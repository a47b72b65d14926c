//! `tidy`: the table as its author meant it.
//!
//! The steps that change values give each cell a further reading ([`cells`]), which the kernel counts like any other.
//! So a column gets a type only if all its cells fit, however late the one that does not, and otherwise it keeps its
//! text as written. [`stats`] counts what the steps met, and [`vetoes`] has the cases in which every cell fits and the
//! column must stay text all the same. Under a schema, [`fields`] reads each cell by itself.
//!
//! [`merged`] fills cells down. `layout` has the steps that find rows, and the gateway the one that chooses a sheet.
//! [`report`] says what was done, and [`suggest`] what would be.

pub mod cells;
pub mod fields;
pub mod merged;
pub mod report;
pub mod stats;
pub mod suggest;
#[cfg(test)]
mod tests;
pub mod vetoes;
