//! Why something failed, as data. The words are made here, when a person is about to read them.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;

use serde::{Deserialize, Serialize};

use super::Code;
use crate::model::limits::{Budget, Limit, MODULE_STACK_BYTES};
use crate::value::text::count;

/// A cause gets a variant as soon as some code must tell it from the others, or add to it.
#[derive(Debug, Clone, PartialEq)]
pub enum Cause {
    /// Nothing acts on more than its code. `detail` gives the cause and the remedy.
    Plain {
        code: Code,
        detail: String,
    },
    OverLimit(Overrun),
    /// The form that was asked for cannot hold the table, and no setting changes that. `detail` has the remedy.
    TooLargeForItsForm {
        limit: Limit,
        detail: String,
    },
    Module(ModuleFault),
    /// A worker sent what a sound worker never sends, whatever the file or the module.
    ProtocolViolation(&'static str),
    /// A worker ended without saying how its job had gone.
    WorkerDied(ExitStatus),
    /// Others have room, and this project has had its share of what is named.
    OverShare(String),
    /// A ticket or a job token has as many requests open as it may.
    BearerIsBusy,
    /// The system would not give one more process or thread.
    NoProcess,
    /// The text may name a path, so it is for the operator and never for a caller.
    TempFolder(String),
    /// The `error` may name an address or a path, so it is for the operator and never for a caller.
    StoreAway {
        store: &'static str,
        error: String,
    },
    /// `folder` is the embedded store's.
    StoreNotOpened {
        folder: Option<PathBuf>,
        cause: Box<Cause>,
    },
    OutOfAttempts {
        attempts: u64,
        last: Box<Cause>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Overrun {
    pub limit: Limit,
    /// What went past the limit, such as "the table has too many rows".
    pub what: String,
    /// Gives the limit's value, and the setting that raises it. Whoever meets a limit seldom knows these.
    pub budget: Option<Budget>,
    /// The rows are stored, and could be fetched a page at a time.
    pub is_pageable: bool,
}

/// How a parser module failed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ModuleFault {
    /// With its own message, which in Rust starts "panicked at PLACE:".
    Panicked(String),
    /// With wasmtime's name for the trap.
    Trapped(String),
    StackOverflow,
    /// The text completes "the parser …".
    BrokeAbi(String),
}

impl Cause {
    pub fn code(&self) -> Code {
        match self {
            Self::Plain { code, .. } => *code,
            Self::OverLimit(Overrun { limit: Limit::Upload, .. }) => Code::UploadTooLarge,
            Self::OverLimit(_) | Self::TooLargeForItsForm { .. } => Code::LimitExceeded,
            Self::Module(_) | Self::ProtocolViolation(_) | Self::WorkerDied(_) => Code::ParserFailed,
            Self::OverShare(_) | Self::BearerIsBusy => Code::Busy,
            Self::NoProcess | Self::TempFolder(_) | Self::StoreAway { .. } => Code::Busy,
            Self::StoreNotOpened { cause, .. } => cause.code(),
            Self::OutOfAttempts { .. } => Code::Internal,
        }
    }

    /// What the operator may be told besides.
    pub fn for_the_operator(&self) -> Option<&str> {
        match self {
            Self::StoreAway { error, .. } | Self::TempFolder(error) => Some(error),
            Self::StoreNotOpened { cause, .. } => cause.for_the_operator(),
            _ => None,
        }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain { detail, .. } | Self::TooLargeForItsForm { detail, .. } => f.write_str(detail),
            Self::OverLimit(overrun) => overrun.fmt(f),
            Self::Module(fault) => write!(f, "the parser {fault}"),
            Self::ProtocolViolation(what) => {
                write!(f, "the parser process broke the protocol ({what}) and was stopped; report this as a fault")
            }
            Self::WorkerDied(status) => {
                write!(f, "the parser process ended before it had finished ({}); send the file again", death(*status))
            }
            Self::BearerIsBusy => {
                f.write_str("this ticket or token has too many requests open; let one end, and try again")
            }
            Self::NoProcess => f.write_str(
                "no further process or thread can be started; try again shortly, or raise the limit on them \
                 (`ulimit -u`, TasksMax or pids.max)",
            ),
            Self::TempFolder(_) => f.write_str("the folder for temporary files cannot be written; check --temp-dir"),
            Self::OverShare(what) => write!(f, "this project holds its share of {what}; try again shortly"),
            Self::StoreAway { store, .. } => write!(f, "the server cannot reach its {store}; try again shortly"),
            Self::StoreNotOpened { folder: None, cause } => write!(f, "cannot open the store: {cause}"),
            Self::StoreNotOpened { folder: Some(folder), cause } => {
                write!(f, "cannot open the store in {}: {cause}", folder.display())
            }
            Self::OutOfAttempts { attempts, last } => {
                write!(f, "the job was started {} and gave no result: {last}", count(*attempts, "time"))
            }
        }
    }
}

/// How a jailed process ended.
pub fn death(status: ExitStatus) -> String {
    match status.signal() {
        Some(libc::SIGSYS) => format!(
            "{status}, for a system call that its jail forbids, or for running out of memory; the kernel's log gives \
             the call after `syscall=`"
        ),
        _ => status.to_string(),
    }
}

impl fmt::Display for Overrun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { limit, what, budget, is_pageable } = self;
        f.write_str(what)?;
        if *is_pageable {
            f.write_str(", and `offset` and `limit` would take it in pages")?;
        }
        let Some(budget) = budget else { return Ok(()) };
        let (value, setting) = budget.value_and_setting(*limit);
        write!(f, "; the `{limit}` limit is {value}. Send a smaller file, or raise {setting}")
    }
}

impl fmt::Display for ModuleFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Panicked(text) | Self::BrokeAbi(text) => f.write_str(text),
            Self::Trapped(trap) => write!(f, "crashed ({trap})"),
            Self::StackOverflow => write!(f, "ran out of its {} KiB of stack", MODULE_STACK_BYTES / 1024),
        }
    }
}
