//! What `unique`, `uniqueKeys` and `primaryKey` have seen in one table, which may be joined from several members.
//!
//! The gateway remembers the first keys itself, which for most files is all of them. The rest go to the checker.

use super::checks::{CostlyChecks, too_many_values};
use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};
use crate::model::schema::fingerprint::Fingerprinter;
use crate::model::schema::keys::{Keys, Sighting};
use crate::value::text::{grouped, quoted};

/// The gateway's sets take no more keys once they have passed this together.
const OWN_BYTES: u64 = 4 << 20;

pub struct Seen {
    sets: Vec<Keys>,
    own_bytes: u64,
    /// For the gateway's sets and the checker's together.
    most_bytes: u64,
    has_overflowed: bool,
    pub(super) fingerprinter: Fingerprinter,
    /// The joined members so far, each with what is added to its rows' numbers, so that those rise through them all.
    members: Vec<(u32, String)>,
    last_row: u32,
}

impl Seen {
    pub fn new(most_bytes: u64) -> Self {
        let (sets, fingerprinter, members) = Default::default();
        Self { sets, own_bytes: 0, most_bytes, has_overflowed: false, fingerprinter, members, last_row: 0 }
    }

    pub fn begin_member(&mut self, name: &str) {
        self.members.push((self.last_row, name.into()));
    }

    /// What to add to the numbers of a batch's rows, of which `last` is the last.
    pub(super) fn rows_before(&mut self, last: u32) -> Result<u32> {
        let before = self.members.last().map_or(0, |(before, _)| *before);
        let too_many =
            || Problem::over(Limit::Rows, "the members have too many rows between them, counting blank ones");
        self.last_row = before.checked_add(last).ok_or_else(too_many)?;
        Ok(before)
    }

    /// In words, a row that [`Self::add`] has returned.
    pub(super) fn place(&self, row: u32) -> String {
        match self.members[..self.members.partition_point(|(before, _)| *before < row)].last() {
            Some((before, name)) => format!("row {} of {}", grouped((row - before).into()), quoted(name)),
            None => format!("row {}", grouped(row.into())),
        }
    }

    /// The row that first had each key in the set, or 0 for one that is new.
    pub(super) fn add(&mut self, set: usize, keys: &[Sighting], checker: &mut dyn CostlyChecks) -> Result<Vec<u32>> {
        if self.sets.len() <= set {
            self.sets.resize_with(set + 1, Keys::default);
        }
        let own = &mut self.sets[set];
        if self.own_bytes <= OWN_BYTES {
            self.own_bytes -= own.bytes();
            let rows = keys.iter().map(|key| own.insert(*key)).collect();
            self.own_bytes += own.bytes();
            return if self.own_bytes > self.most_bytes { Err(too_many_values()) } else { Ok(rows) };
        }
        self.has_overflowed = true;
        let rows_there = checker.remember(set, keys, self.most_bytes - self.own_bytes)?;
        Ok(keys.iter().zip(rows_there).map(|(key, row)| own.row_of(*key).unwrap_or(row)).collect())
    }

    /// Forgets the table before, unless this one is joined to it.
    pub(super) fn begin_table(&mut self, checker: &mut dyn CostlyChecks) -> Result {
        if !self.members.is_empty() {
            return Ok(());
        }
        let old = std::mem::replace(self, Self::new(self.most_bytes));
        if old.has_overflowed { checker.forget() } else { Ok(()) }
    }
}
