//! Errors. A [`Problem`] is a [`Cause`] and a place in the file; at the edge it becomes an RFC 9457 [`Document`].

mod cause;
mod code;
mod document;

use std::ops::{Deref, DerefMut};
use std::os::unix::process::ExitStatusExt;
use std::{fmt, io};

pub use self::cause::{Cause, ModuleFault, Overrun, death};
pub use self::code::Code;
pub use self::document::Document;
use super::limits::{Budget, Limit};
use super::matching::Matching;
use super::reject::Reject;
use super::remedy::Remedy;
use super::report::Entry;
use crate::value::text::quoted;

pub type Result<T = (), E = Problem> = std::result::Result<T, E>;

/// Boxed, so that a `Result` stays small on the hot paths.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem(Box<ProblemData>);

#[derive(Debug, Clone, PartialEq)]
pub struct ProblemData {
    pub cause: Cause,
    pub row: Option<u32>,
    pub column: Option<String>,
    /// Where members are joined, the one that was being read.
    pub member: Option<String>,
    /// For a file that was read to its end, and then refused for these.
    pub bad_rows: Option<BadRows>,
    pub remedies: Vec<Remedy>,
    /// Those that had been found when the file was refused.
    pub tables: Vec<Entry>,
    pub members: Vec<Entry>,
    /// For a file that does not match its schema.
    pub matching: Option<Matching>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct BadRows {
    pub count: u64,
    /// At most [`Reject::LISTED`].
    pub first: Vec<Reject>,
}

impl Problem {
    #[cold]
    pub fn new(code: Code, detail: impl fmt::Display) -> Self {
        Cause::Plain { code, detail: detail.to_string() }.into()
    }

    pub fn bad_request(detail: impl fmt::Display) -> Self {
        Self::new(Code::BadRequest, detail)
    }

    pub fn forbidden(detail: impl fmt::Display) -> Self {
        Self::new(Code::Forbidden, detail)
    }

    /// The whole server has no room for now. `what` completes "the server …".
    pub fn busy(what: impl fmt::Display) -> Self {
        Self::new(Code::Busy, format_args!("the server {what}; try again shortly"))
    }

    /// Others have room, and this project has had its share of `what`.
    pub fn over_share(what: impl fmt::Display) -> Self {
        Cause::OverShare(what.to_string()).into()
    }

    pub fn disk_full() -> Self {
        Self::new(Code::Busy, "the disk that holds uploads and results is full; free some space and try again")
    }

    pub fn internal(detail: impl fmt::Display) -> Self {
        Self::new(Code::Internal, detail)
    }

    /// A module broke the ABI. `what` completes "the parser …".
    #[cold]
    pub fn parser_failed(what: impl fmt::Display) -> Self {
        Cause::Module(ModuleFault::BrokeAbi(what.to_string())).into()
    }

    /// A limit was passed. [`Problem::under`] adds the limit's value.
    #[cold]
    pub fn over(limit: Limit, what: impl fmt::Display) -> Self {
        Cause::OverLimit(Overrun { limit, what: what.to_string(), budget: None, is_pageable: false }).into()
    }

    /// Records the budget that was in force, if the cause is a limit.
    #[must_use]
    pub fn under(mut self, budget: Budget) -> Self {
        if let Cause::OverLimit(overrun) = &mut self.cause {
            overrun.budget = Some(budget);
        }
        self
    }

    #[must_use]
    pub fn at(mut self, row: Option<u32>, column: Option<String>) -> Self {
        (self.row, self.column) = (row, column);
        self
    }

    #[must_use]
    pub fn in_member(mut self, name: &str) -> Self {
        if let Cause::Plain { detail: words, .. } | Cause::OverLimit(Overrun { what: words, .. }) = &mut self.cause {
            *words = format!("in {}: {words}", quoted(name));
        }
        self.member = Some(name.into());
        self
    }

    #[must_use]
    pub fn remedies(mut self, remedies: impl IntoIterator<Item = Remedy>) -> Self {
        self.remedies = remedies.into_iter().collect();
        self
    }

    pub fn code(&self) -> Code {
        self.cause.code()
    }

    /// The HTTP status.
    pub fn status(&self) -> u16 {
        match self.cause {
            Cause::OverShare(_) | Cause::BearerIsBusy => 429,
            _ => self.code().status_and_title().0,
        }
    }

    pub fn limit(&self) -> Option<Limit> {
        match &self.cause {
            Cause::OverLimit(Overrun { limit, .. }) | Cause::TooLargeForItsForm { limit, .. } => Some(*limit),
            _ => None,
        }
    }

    /// The cause and the remedy, in words.
    pub fn detail(&self) -> String {
        self.cause.to_string()
    }

    /// Whether the fault is rowgate's or its machine's, so that the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        // The jail's own ways of ending a process are other signals, and the gateway knows when it has killed one.
        const FROM_OUTSIDE: [i32; 4] = [libc::SIGKILL, libc::SIGTERM, libc::SIGINT, libc::SIGHUP];
        match self.cause {
            Cause::WorkerDied(status) => status.signal().is_some_and(|signal| FROM_OUTSIDE.contains(&signal)),
            _ => matches!(self.code(), Code::Internal | Code::Busy),
        }
    }
}

impl From<Cause> for Problem {
    #[cold]
    fn from(cause: Cause) -> Self {
        let (row, column, member, bad_rows, remedies, tables, members, matching) = Default::default();
        Self(Box::new(ProblemData { cause, row, column, member, bad_rows, remedies, tables, members, matching }))
    }
}

impl Deref for Problem {
    type Target = ProblemData;

    fn deref(&self) -> &ProblemData {
        &self.0
    }
}

impl DerefMut for Problem {
    fn deref_mut(&mut self) -> &mut ProblemData {
        &mut self.0
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code(), self.cause)
    }
}

impl std::error::Error for Problem {}

/// For the gateway's own files and sockets; nothing in an upload causes these.
impl From<io::Error> for Problem {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(problem) => problem,
            Err(error) if is_disk_full(&error) => Self::disk_full(),
            Err(error) => Self::internal(format_args!("a file or socket operation failed: {error}")),
        }
    }
}

pub fn is_disk_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

/// Lets a problem pass through `Write` and come out as itself.
impl From<Problem> for io::Error {
    fn from(problem: Problem) -> Self {
        Self::other(problem)
    }
}
