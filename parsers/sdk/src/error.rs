//! The ways in which a parser ends early.

use std::{fmt, io};

use serde::Serialize;

use crate::Remedy;

/// What a parser and the SDK's methods return.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why a parser did not read to the end. Pass it up with `?`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The file is not in this parser's format, so the next parser may try. Only before the first table or member.
    Declined,
    /// The file is in this parser's format and will not be read.
    Refused(Box<Refusal>),
    /// rowgate needs no more: a preview is full, or it has refused the file itself.
    Stopped,
}

/// A refusal, as the uploader will see it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The stable code.
    pub code: RefusalCode,
    /// The cause and the remedy.
    pub message: String,
    /// The row as the file's author sees it, from 1.
    pub row: Option<u32>,
    /// The column's position, from 1.
    pub column: Option<u32>,
    /// The limit that was passed, with [`RefusalCode::LimitExceeded`].
    pub limit: Option<Limit>,
    /// The options under which the file might be read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remedies: Vec<Remedy>,
}

/// The refusal codes open to a parser. Each has a constructor on [`Error`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum RefusalCode {
    Malformed,
    Empty,
    Encrypted,
    ActiveContent,
    TableNotFound,
    UnsupportedFormat,
    LimitExceeded,
    BadRequest,
}

/// The limits in [`Limits`](crate::Limits).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Limit {
    Entries,
    Nesting,
    Unpacked,
    Rows,
    Columns,
    Cell,
}

impl Error {
    /// The file is damaged or breaks its format's rules.
    pub fn malformed(message: impl fmt::Display) -> Self {
        Self::refused(RefusalCode::Malformed, message)
    }

    /// The file holds no data at all.
    pub fn empty(message: impl fmt::Display) -> Self {
        Self::refused(RefusalCode::Empty, message)
    }

    /// The file needs a password or key.
    pub fn encrypted(message: impl fmt::Display) -> Self {
        Self::refused(RefusalCode::Encrypted, message)
    }

    /// Active content with no plain values beside it. Otherwise use [`Output::active`](crate::Output::active).
    pub fn active_content(message: impl fmt::Display) -> Self {
        Self::refused(RefusalCode::ActiveContent, message)
    }

    /// The table or member asked for is not in the file.
    pub fn table_not_found(message: impl fmt::Display) -> Self {
        Self::refused(RefusalCode::TableNotFound, message)
    }

    /// The file is recognised as something that is not read. Say what it is, and what to send instead.
    pub fn unsupported_format(message: impl fmt::Display) -> Self {
        Self::refused(RefusalCode::UnsupportedFormat, message)
    }

    /// An option has a value that this parser cannot use.
    pub fn bad_request(message: impl fmt::Display) -> Self {
        Self::refused(RefusalCode::BadRequest, message)
    }

    /// The file passes a limit. Say what was found: rowgate adds the limit's value and the setting that raises it.
    pub fn limit_exceeded(limit: Limit, message: impl fmt::Display) -> Self {
        Self::refused(RefusalCode::LimitExceeded, message).amend(|refusal| refusal.limit = Some(limit))
    }

    /// Places a refusal at a row, from 1.
    #[must_use]
    pub fn at_row(self, row: u32) -> Self {
        self.amend(|refusal| refusal.row = Some(row))
    }

    /// Places a refusal at a column, from 1.
    #[must_use]
    pub fn at_column(self, column: u32) -> Self {
        self.amend(|refusal| refusal.column = Some(column))
    }

    /// Adds options under which a refused file might be read.
    #[must_use]
    pub fn remedy(self, remedy: Remedy) -> Self {
        self.amend(|refusal| refusal.remedies.push(remedy))
    }

    /// The refusal, if this is one.
    pub fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Refused(refusal) => Some(refusal),
            _ => None,
        }
    }

    #[cold]
    fn refused(code: RefusalCode, message: impl fmt::Display) -> Self {
        let (message, remedies) = (clip(message), Vec::new());
        Self::Refused(Box::new(Refusal { code, message, row: None, column: None, limit: None, remedies }))
    }

    fn amend(mut self, change: impl FnOnce(&mut Refusal)) -> Self {
        if let Self::Refused(refusal) = &mut self {
            change(refusal);
        }
        self
    }
}

/// Messages often quote the file, which must not be able to push a note past its size limit.
pub(crate) fn clip(message: impl fmt::Display) -> String {
    let mut message = message.to_string();
    message.truncate(message.floor_char_boundary(2000));
    message
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Declined => "the file is not in this parser's format",
            Self::Refused(refusal) => &refusal.message,
            Self::Stopped => "no more rows are needed",
        })
    }
}

impl std::error::Error for Error {}

/// The upload is always readable, so an I/O error means that a decoder met bad data.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::malformed("the file ends too early; save it and send it again"),
            _ => Self::malformed(format_args!("the file is damaged ({error}); save it and send it again")),
        })
    }
}

/// Lets an error pass through `Read` and `Write` and come out as itself.
impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
