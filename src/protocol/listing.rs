//! A module's cells as it sent them, before any header or type is looked for, so that two readers can be compared.
//!
//! A frame of cells is laid out like one of rows. It has an entry for each filled cell, under the number of its row.

use serde::{Deserialize, Serialize};

use crate::model::column::Type;

/// The types of a cell's column (from 1), [`Class`], text and number.
pub const PARTS: [Type; 4] = [Type::Int, Type::Int, Type::Text, Type::Float];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Listing {
    BesideRows,
    /// Nothing is typed, and no table is sent.
    Alone,
}

/// Kinds of cell that two readers may use for the same value share a class.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Class {
    /// Also booleans, errors, json and bytes, as the outputs spell them.
    Text,
    /// A number with all its digits. It is given as the nearest double too.
    Exact,
    Float,
    /// A date or timestamp. Its number is milliseconds since 1970.
    Instant,
    /// A time of day or a duration. Its number is milliseconds.
    Span,
    /// The reader has no value for it.
    Unknown,
    /// Text from a field with irregular quoting.
    Misquoted,
    /// It stands for a row that could not be read, and its text says why.
    BadRow,
}

impl Class {
    /// In the order of their numbers.
    pub const ALL: [Self; 8] =
        [Self::Text, Self::Exact, Self::Float, Self::Instant, Self::Span, Self::Unknown, Self::Misquoted, Self::BadRow];
}
