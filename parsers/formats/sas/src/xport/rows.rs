//! A member's rows, and where they end. Version 5 states no count, and fills the last record with spaces.

use rowgate_sdk::{Input, Result, Warning, WarningCode};
use rowgate_values::padding::unpadded;

use super::member::Member;
use super::{BLOCK, RECORD};
use crate::dataset::{Rows, Visit};
use crate::{cut_off, damaged};

pub struct PackedRows<'a> {
    input: &'a Input,
    start: u64,
    row_length: usize,
    pub count: u64,
    may_be_cut: bool,
}

impl<'a> PackedRows<'a> {
    pub fn find(input: &'a Input, member: &Member) -> Result<Self> {
        let (start, end) = (member.body.start, member.body.end);
        let row_length = member.variables.last().map_or(0, |last| last.place.end);
        let mut rows = Self { input, start, row_length, count: 0, may_be_cut: false };
        if row_length == 0 {
            return Ok(rows);
        }
        let (length, row_length) = (end - start, row_length as u64);
        let room = length / row_length;
        if !unpadded(&input.bytes_at(start + room * row_length, (length % row_length) as usize)).is_empty() {
            return Err(cut_off());
        }

        // Spaces are a blank row of text, but no number that anyone means. So with only text, just the rows that fit in
        // the last record's padding are taken for padding.
        let has_numbers = member.variables.iter().any(|variable| !variable.is_text);
        let most_padding = length.min(if has_numbers { BLOCK } else { RECORD - 1 } as u64);
        let tail = input.bytes_at(end - most_padding, most_padding as usize);
        let padding = tail.iter().rev().take_while(|byte| **byte == b' ').count() as u64;
        let fewest = (length - padding).div_ceil(row_length).min(room);

        rows.count = member.stated_rows.unwrap_or(fewest);
        if rows.count > room {
            return Err(cut_off());
        }
        let is_overstated = rows.count > fewest && has_numbers;
        if is_overstated || (rows.count < fewest && !is_padding(input, start + rows.count * row_length, end)) {
            return Err(damaged(format_args!("it states {} rows, and holds {fewest}", rows.count)));
        }
        let is_padded = length.is_multiple_of(RECORD as u64) && length % row_length < RECORD as u64;
        rows.may_be_cut = member.stated_rows.is_none() && !is_padded;
        Ok(rows)
    }
}

/// Some writers fill the last record with NULs.
fn is_padding(input: &Input, start: u64, end: u64) -> bool {
    end - start < RECORD as u64 && unpadded(&input.bytes_at(start, (end - start) as usize)).is_empty()
}

impl Rows for PackedRows<'_> {
    fn walk(&self, visit: Visit<'_>) -> Result<Vec<Warning>> {
        let mut number = 0;
        while number < self.count {
            let count = (self.count - number).min(BLOCK.div_ceil(self.row_length) as u64) as usize;
            let block = self.input.bytes_at(self.start + number * self.row_length as u64, count * self.row_length);
            for row in block.chunks_exact(self.row_length) {
                number += 1;
                visit(number.try_into().unwrap_or(u32::MAX), row)?;
            }
        }
        let message = "the transport file does not end as one should, so rows may have been cut off; \
                       if any are missing, send the whole file again";
        Ok(self.may_be_cut.then(|| Warning::new(WarningCode::SkippedRows, message)).into_iter().collect())
    }
}
