//! What one job may use.

use std::fmt;
use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

use crate::problem::Problem;
use crate::text::grouped;

/// The name in a refusal's `limit`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    Upload,
    Memory,
    Time,
    Fuel,
    Unpacked,
    Result,
    Rows,
    Columns,
    Cell,
    ColumnName,
    Nesting,
    Entries,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The limits as configured. Their defaults stand in [`crate::config::SETTINGS`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub upload: u64,
    pub memory: u64,
    pub time_ms: u64,
    pub rows: u64,
    pub columns: u64,
    pub cell: u64,
    pub column_name: u64,
    pub nesting: u64,
    pub archive_depth: u64,
    pub entries: u64,
    pub fuel: Growing,
    pub fuel_per_unpacked_byte: u64,
    pub unpacked: Growing,
    pub result: Growing,
}

/// A limit that grows with the upload, so that a tiny file can never cost much.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Growing {
    pub base: u64,
    pub per_byte: u64,
    pub cap: u64,
}

impl Growing {
    fn at(self, bytes: u64) -> u64 {
        self.base.saturating_add(self.per_byte.saturating_mul(bytes)).min(self.cap)
    }
}

impl Limits {
    pub fn time(&self) -> Duration {
        Duration::from_millis(self.time_ms)
    }

    /// A row is held whole on both sides of the socket, so it gets a share of `memory`.
    pub fn row_bytes(&self) -> u64 {
        (self.memory / 4).max(self.cell).min(1 << 30)
    }
}

/// The limits as they stand for one upload.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Budget {
    pub limits: Limits,
    pub uploaded: u64,
    /// Bytes that archives have unpacked so far.
    pub unpacked_so_far: u64,
}

impl Budget {
    pub fn new(limits: Limits, uploaded: u64) -> Self {
        Self { limits, uploaded, unpacked_so_far: 0 }
    }

    pub fn fuel(&self) -> u64 {
        let earned = self.limits.fuel_per_unpacked_byte.saturating_mul(self.unpacked_so_far);
        self.limits.fuel.at(self.uploaded).saturating_add(earned).min(self.limits.fuel.cap)
    }

    pub fn unpacked(&self) -> u64 {
        self.limits.unpacked.at(self.uploaded)
    }

    pub fn result(&self) -> u64 {
        self.limits.result.at(self.uploaded)
    }

    /// Completes a refusal from [`Problem::over`] with the limit's value and the setting that raises it.
    pub fn explain(&self, mut problem: Problem) -> Problem {
        let Some(limit) = problem.limit else { return problem };
        let limits = &self.limits;
        let size = |bytes: u64| ByteSize(bytes).to_string();
        let fixed = |value: String| (value, format!("--max-{}", limit.to_string().replace('_', "-")));
        let growing = |value: u64, growing: Growing, spell: &dyn Fn(u64) -> String| match value == growing.cap {
            true => fixed(spell(value)),
            false => {
                (format!("{} for a file of this size", spell(value)), format!("--{limit}-base or --{limit}-per-byte"))
            }
        };
        let (value, setting) = match limit {
            Limit::Upload => fixed(size(limits.upload)),
            Limit::Memory => fixed(size(limits.memory)),
            Limit::Time => fixed(humantime::format_duration(limits.time()).to_string()),
            Limit::Rows => fixed(grouped(limits.rows)),
            Limit::Columns => fixed(grouped(limits.columns)),
            Limit::Cell => fixed(size(limits.cell)),
            Limit::ColumnName => fixed(size(limits.column_name)),
            Limit::Entries => fixed(grouped(limits.entries)),
            Limit::Nesting => (
                format!("{} levels in a document and {} of archives", limits.nesting, limits.archive_depth),
                "--max-nesting or --max-archive-depth".into(),
            ),
            Limit::Fuel => growing(self.fuel(), limits.fuel, &grouped),
            Limit::Unpacked => growing(self.unpacked(), limits.unpacked, &size),
            Limit::Result => growing(self.result(), limits.result, &size),
        };
        problem.detail =
            format!("{}; the `{limit}` limit is {value}. Send a smaller file, or raise {setting}", problem.detail);
        problem
    }
}
