//! What a spreadsheet's cell means, whichever format holds it.
//!
//! Spreadsheets store dates, durations and codes with leading zeros all as numbers, and only the cell's
//! [`NumberFormat`] tells them apart: that gives its [`Reading`]. A [`Census`] tells a formula's result from a
//! placeholder, and a [`Layout`] passes on what the author marked. These rules are shared so that one workbook gives the
//! same rows as xlsx, xls, ods or SpreadsheetML.

pub mod datetime;
mod layout;
mod mask;
mod number_format;
mod reading;
mod results;
mod section;

pub use layout::{Block, Layout};
pub use mask::pad;
pub use number_format::NumberFormat;
pub use reading::Reading;
pub use results::{Calculation, Census, Placeholders, Stored};
pub use rowgate_dates::Epoch;

/// From here on, a double does not hold every integer, so a longer one must be passed on as its digits.
pub const EXACT_INTEGERS: f64 = (1_u64 << 53) as f64;
