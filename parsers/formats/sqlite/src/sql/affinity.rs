//! What SQLite makes of a declared type.

use rowgate_sdk::ColumnType;

/// The class that a column prefers. It may hold values of any other.
#[derive(Clone, Copy, PartialEq)]
pub enum Affinity {
    Integer,
    Text,
    Blob,
    Real,
    Numeric,
    /// As `Blob`, which converts nothing, but with no word on what the column is for.
    Untyped,
}

impl Affinity {
    /// By SQLite's own rules, in their order, so `floating point` is an integer. `declared` is in lower case.
    pub fn of(declared: &str, is_strict: bool) -> Self {
        let has = |parts: &[&str]| parts.iter().any(|part| declared.contains(part));
        match () {
            _ if declared.is_empty() || (is_strict && declared == "any") => Self::Untyped,
            _ if has(&["int"]) => Self::Integer,
            _ if has(&["char", "clob", "text"]) => Self::Text,
            _ if has(&["blob"]) => Self::Blob,
            _ if has(&["real", "floa", "doub"]) => Self::Real,
            _ => Self::Numeric,
        }
    }

    /// `None` leaves it to the values. `DATE`, `BOOLEAN` and `DECIMAL` are all merely numeric to SQLite.
    pub fn column_type(self) -> Option<ColumnType> {
        match self {
            Self::Integer => Some(ColumnType::Int),
            Self::Text => Some(ColumnType::Text),
            Self::Blob => Some(ColumnType::Bytes),
            Self::Real => Some(ColumnType::Float),
            Self::Numeric | Self::Untyped => None,
        }
    }
}
