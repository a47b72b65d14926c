//! What counts as a finding.

use std::fmt;

use super::bench::{Bench, Observed, gist};
use crate::model::limits::{Growing, Limit, Limits};
use crate::model::problem::{Cause, ModuleFault, Result};
use crate::value::text::grouped;

const MEGABYTE: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum FaultKind {
    /// A panic or a trap.
    Crash,
    /// It broke the ABI.
    BadOutput,
    Unrepeatable,
    Fuel,
    Memory,
    /// Another reader saw other cells.
    Disagreement,
    SilentDamage,
}

#[derive(Debug, Clone)]
pub struct Fault {
    pub kind: FaultKind,
    pub detail: String,
    /// Tells bugs of one kind apart, where that can be done.
    pub(super) bug: String,
}

impl Fault {
    fn new(kind: FaultKind, detail: String) -> Self {
        Self { kind, detail, bug: String::new() }
    }

    /// The fault behind a refusal, if the parser is to blame for it.
    fn of_parser(cause: &Cause) -> Option<Self> {
        let detail = cause.to_string();
        let (kind, bug) = match cause {
            Cause::Module(ModuleFault::Panicked(message)) => (FaultKind::Crash, panic_site(message)),
            Cause::Module(ModuleFault::BrokeAbi(what)) => (FaultKind::BadOutput, gist(what)),
            Cause::Module(ModuleFault::Trapped(_) | ModuleFault::StackOverflow)
            | Cause::WorkerDied(_)
            | Cause::ProtocolViolation(_) => (FaultKind::Crash, gist(&detail)),
            _ => return None,
        };
        Some(Self { kind, detail, bug })
    }

    /// Equal for faults that are probably one bug.
    pub fn identity(&self) -> String {
        format!("{} {}", self.kind, self.bug)
    }
}

/// A Rust module's message has its place in the source on its first line: `panicked at src/lib.rs:7:5:`.
fn panic_site(escaped_message: &str) -> String {
    match escaped_message.split_once("panicked at ") {
        Some((_, rest)) => rest.split("\\n").next().unwrap_or(rest).into(),
        None => gist(escaped_message),
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Crash => "crash",
            Self::BadOutput => "bad_output",
            Self::Unrepeatable => "unrepeatable",
            Self::Fuel => "fuel",
            Self::Memory => "memory",
            Self::Disagreement => "disagreement",
            Self::SilentDamage => "silent_damage",
        })
    }
}

impl Bench<'_> {
    /// Limits at which running out is out of proportion for a fuzzer's small inputs.
    ///
    /// A file that honestly holds a lot meets the small `result` or `unpacked` limit first, which is no finding.
    pub fn tight(limits: Limits) -> Limits {
        let fixed = |bytes| Growing { base: bytes, per_byte: 0, cap: bytes };
        Limits {
            memory: limits.memory.min(256 * MEGABYTE),
            fuel: Growing { base: limits.fuel.base.min(200_000_000), ..limits.fuel },
            unpacked: fixed(MEGABYTE),
            result: fixed(MEGABYTE),
            cell: limits.cell.min(MEGABYTE),
            ..limits
        }
    }

    /// With `repeat`, the file is read again to see that the two runs agree.
    pub fn fault(&self, name: &str, file: &[u8], observed: &Observed, repeat: bool) -> Result<Option<Fault>> {
        let used = |what: String| format!("it used {what} on {} bytes", grouped(file.len() as u64));
        if let Err(problem) = &observed.outcome {
            let fault = match problem.limit() {
                Some(Limit::Fuel | Limit::Time) => {
                    Some(Fault::new(FaultKind::Fuel, used(format!("over {} fuel", grouped(observed.usage.fuel)))))
                }
                Some(Limit::Memory) => {
                    Some(Fault::new(FaultKind::Memory, used(format!("over {} MiB", self.limits.memory / MEGABYTE))))
                }
                _ => Fault::of_parser(&problem.cause),
            };
            if fault.is_some() {
                return Ok(fault);
            }
        }
        if let Some(detail) = &observed.disagreement {
            return Ok(Some(Fault { kind: FaultKind::Disagreement, detail: detail.clone(), bug: gist(detail) }));
        }
        if repeat {
            let again = self.observe(name, file)?;
            if again.digest != observed.digest || again.usage.fuel != observed.usage.fuel {
                let detail = "two runs on the same file gave different results".into();
                return Ok(Some(Fault::new(FaultKind::Unrepeatable, detail)));
            }
        }
        Ok(None)
    }
}
