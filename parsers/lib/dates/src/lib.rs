//! The one calendar that every parser uses, and the ways in which files write dates down.
//!
//! Days count from 1970-01-01 in the proleptic Gregorian calendar, as the parser ABI's do. A date that does not exist
//! gives `None`, never a nearby day. This is not left to a date crate because Parquet and Arrow store years far beyond
//! the 9999 at which jiff stops, and because spreadsheets count a day that never was.

pub mod calendar;
pub mod format;
pub mod parse;
mod serial;

pub use serial::Epoch;

pub const NANOS_PER_MILLI: i64 = 1_000_000;
pub const NANOS_PER_SECOND: i64 = 1_000_000_000;
pub const MILLIS_PER_DAY: i64 = 86_400_000;
pub const NANOS_PER_DAY: i64 = MILLIS_PER_DAY * NANOS_PER_MILLI;
