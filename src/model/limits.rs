//! What one job may use.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::value::text::grouped;

/// The wasm stack of every module. It is no setting, since a worker's own stack must have room for it.
pub const MODULE_STACK_BYTES: usize = 512 * 1024;

/// The name in a refusal's `limit`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ToSchema)]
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
    Members,
}

impl Limit {
    #[rustfmt::skip]
    pub const ALL: [Self; 13] = [
        Self::Upload, Self::Memory, Self::Time, Self::Fuel, Self::Unpacked, Self::Result, Self::Rows, Self::Columns,
        Self::Cell, Self::ColumnName, Self::Nesting, Self::Entries, Self::Members,
    ];

    /// Its value as a person reads it. Time is in milliseconds.
    pub fn format(self, value: u64) -> String {
        match self {
            Self::Time => humantime::format_duration(Duration::from_millis(value)).to_string(),
            Self::Fuel | Self::Rows | Self::Columns | Self::Nesting | Self::Entries | Self::Members => grouped(value),
            _ => ByteSize(value).to_string(),
        }
    }
}

/// Limits lower than the server's, as a key or a ticket sets them.
pub type Caps = BTreeMap<Limit, u64>;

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
    pub members: u64,
    pub fuel: Growing,
    pub fuel_per_unpacked_byte: u64,
    pub unpacked: Growing,
    pub result: Growing,
    /// A bit for each [`Limit`] that a credential has lowered, and no setting can raise.
    #[serde(skip)]
    pub lowered: u16,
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

    /// The value of the setting `max_LIMIT`.
    pub fn most(mut self, limit: Limit) -> u64 {
        *self.most_mut(limit)
    }

    fn most_mut(&mut self, limit: Limit) -> &mut u64 {
        match limit {
            Limit::Upload => &mut self.upload,
            Limit::Memory => &mut self.memory,
            Limit::Time => &mut self.time_ms,
            Limit::Fuel => &mut self.fuel.cap,
            Limit::Unpacked => &mut self.unpacked.cap,
            Limit::Result => &mut self.result.cap,
            Limit::Rows => &mut self.rows,
            Limit::Columns => &mut self.columns,
            Limit::Cell => &mut self.cell,
            Limit::ColumnName => &mut self.column_name,
            Limit::Nesting => &mut self.nesting,
            Limit::Entries => &mut self.entries,
            Limit::Members => &mut self.members,
        }
    }

    /// A cap above the server's own limit changes nothing.
    pub fn under(mut self, caps: &Caps) -> Self {
        for (&limit, &cap) in caps {
            if cap < self.most(limit) {
                *self.most_mut(limit) = cap;
                self.lowered |= 1 << limit as u16;
            }
        }
        self
    }

    /// With `table=*` the gateway holds every table's report until the last, so those get a share of `memory`.
    pub fn reports_bytes(&self) -> u64 {
        (self.memory / 8).max(16 << 20)
    }

    /// The survey of an archive's members passes through the gateway in several copies, so it gets less than reports do.
    pub fn survey_bytes(&self) -> u64 {
        (self.reports_bytes() / 4).min(15 << 20)
    }

    /// A row is held whole on both sides of the socket, so it gets a share of `memory`.
    pub fn row_bytes(&self) -> u64 {
        (self.memory / 4).max(self.cell).min(1 << 30)
    }

    /// The most that the nested values of one frame may [weigh](super::nested::Nested::weight).
    pub fn nested_weight(&self) -> usize {
        self.row_bytes().min(32 << 20) as usize
    }
}

/// The limits as they stand for one upload.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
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

    /// What an archive, or a format that compresses its own cells, can earn on top as it hands over what it unpacked.
    pub fn earnable_fuel(&self) -> u64 {
        let most = self.limits.fuel_per_unpacked_byte.saturating_mul(self.unpacked_left());
        most.min(self.limits.fuel.cap - self.fuel())
    }

    pub fn unpacked(&self) -> u64 {
        self.limits.unpacked.at(self.uploaded)
    }

    pub fn unpacked_left(&self) -> u64 {
        self.unpacked().saturating_sub(self.unpacked_so_far)
    }

    pub fn result(&self) -> u64 {
        self.limits.result.at(self.uploaded)
    }

    /// For a refusal: the limit's value in words, and the setting that would raise it.
    pub fn value_and_setting(&self, limit: Limit) -> (String, String) {
        let limits = &self.limits;
        let most = limits.most(limit);
        let in_force = match limit {
            Limit::Fuel => self.fuel(),
            Limit::Unpacked => self.unpacked(),
            Limit::Result => self.result(),
            _ => most,
        };
        let value = limit.format(in_force);
        let flag = format!("--max-{}", limit.to_string().replace('_', "-"));
        let flag = if limits.lowered & 1 << limit as u16 == 0 { flag } else { format!("the credential's own {flag}") };
        match limit {
            Limit::Nesting => (
                format!("{value} levels in a document and {} of archives", limits.archive_depth),
                format!("{flag} or --max-archive-depth"),
            ),
            _ if in_force == most => (value, flag),
            _ => (format!("{value} for a file of this size"), format!("--{limit}-base or --{limit}-per-byte")),
        }
    }
}

#[cfg(test)]
impl Limits {
    /// Roomy enough for any unit test.
    pub fn for_tests() -> Self {
        let ample = Growing { base: 1 << 30, per_byte: 0, cap: 1 << 30 };
        Self {
            upload: 1 << 30,
            memory: 1 << 29,
            time_ms: 1000,
            rows: 1 << 20,
            columns: 1000,
            cell: 1 << 20,
            column_name: 1000,
            nesting: 100,
            archive_depth: 2,
            entries: 1000,
            members: 3,
            fuel: ample,
            fuel_per_unpacked_byte: 0,
            unpacked: ample,
            result: ample,
            lowered: 0,
        }
    }
}
