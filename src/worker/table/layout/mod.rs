//! Where the table is in a grid, and how each row fits it.
//!
//! [`titles`] proposes a start from the shape of the first rows. [`start`] weighs that against the other rows that could
//! be the header, with [`header`] and [`texts`] for how much a row is like names. [`top`] acts on the result, and [`names`]
//! names the columns. [`shape`] then sorts every row into data, rejects, and what is neither, with [`repeats`] for headers
//! that come again and [`tail`] for totals. [`survey`] lists the other tables in the grid.
//!
//! For `tidy`, [`stack`] reads a header of several rows, and [`closing`] takes off the rows that [`totals`] is sure of.
//! The samples in these files have semicolons between cells.

pub mod closing;
pub mod footer;
mod header;
mod look;
mod names;
mod repeats;
pub mod shape;
mod stack;
mod start;
mod summand;
mod survey;
mod tail;
#[cfg(test)]
mod tests;
mod texts;
mod titles;
mod top;
mod totals;
