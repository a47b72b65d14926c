//! Single values: reading numbers and dates from text, formatting them, and escaping text for people.
//!
//! Every process runs this code. It trusts none of its input. It never does I/O, and imports nothing else of rowgate's.

pub mod amount;
pub mod calendar;
pub mod datetime;
pub mod format;
pub(crate) mod inner;
pub mod json;
pub mod marks;
pub mod months;
pub mod number;
pub mod text;
mod typed;

pub use self::typed::{Scalar, Value};
