//! The `footer` step of `tidy`: rows that may close the table are held back, and go if no record follows them.

use super::totals::{Above, MOST_FOOTER_ROWS, may_close};
use crate::model::problem::Result;
use crate::model::tidy::{Step, Tidied};
use crate::worker::table::Rules;
use crate::worker::table::cells::chunk::{Chunk, OwnedChunk, Row};

pub struct Closing {
    above: Above,
    held: OwnedChunk,
}

/// Rows that had been held, of which the first `count` have turned out to be part of the table.
pub struct Released {
    rows: OwnedChunk,
    count: usize,
}

impl Released {
    pub fn chunk(&self) -> Chunk<'_> {
        let all = self.rows.chunk();
        Chunk { rows: &all.rows[..self.count], ..all }
    }
}

impl Closing {
    /// Takes a table's first rows, whose header ends in row `top`, and returns those that may be read now.
    ///
    /// If other rows follow, it also returns what is to take them. If none do, it says what the step did, or without
    /// `tidy` what it would do.
    pub fn start<'c>(
        head: &Chunk<'c>,
        top: u32,
        is_whole: bool,
        rules: &Rules,
    ) -> Result<(Chunk<'c>, Option<Self>, Option<Tidied>)> {
        let (is_wanted, start) =
            (rules.options.tidy.has(Step::Footer), head.rows.partition_point(|row| row.number <= top));
        let is_a_trial = is_whole && !rules.options.tidy.any();
        // A table keeps its first row, whatever that looks like.
        let Some(after_first) = head.rows.get(start + 1..).filter(|_| rules.is_grid && (is_wanted || is_a_trial))
        else {
            return Ok((*head, None, None));
        };
        let end = head.rows.len() - closing_rows(&head.with_rows(after_first), rules);
        if is_whole && end == head.rows.len() {
            return Ok((*head, None, None));
        }
        let above = Above::new(&head.with_rows(&head.rows[start..end]), is_whole, rules)?;
        let mut closing = Self { above, held: OwnedChunk::default() };
        head.rows[end..].iter().for_each(|row| closing.held.keep(head, *row));
        if !is_whole {
            return Ok((head.with_rows(&head.rows[..end]), Some(closing), None));
        }
        let (released, tidied) = closing.finish(rules)?;
        let end = if is_wanted { end + released.count } else { head.rows.len() };
        Ok((head.with_rows(&head.rows[..end]), None, tidied))
    }

    /// Returns the rows that no longer wait, and then those of `chunk` that need not.
    pub fn push<'c>(&mut self, chunk: &Chunk<'c>, rules: &Rules) -> Result<(Released, &'c [Row])> {
        let (records, last) = chunk.rows.split_at(chunk.rows.len() - closing_rows(chunk, rules));
        let rows = std::mem::take(&mut self.held);
        let waiting = rows.chunk();
        let room = if records.is_empty() { MOST_FOOTER_ROWS - last.len() } else { 0 };
        let count = waiting.rows.len().saturating_sub(room);
        waiting.rows[count..].iter().for_each(|row| self.held.keep(&waiting, *row));
        last.iter().for_each(|row| self.held.keep(chunk, *row));
        self.above.add(&waiting.with_rows(&waiting.rows[..count]), rules)?;
        self.above.add(&chunk.with_rows(records), rules)?;
        Ok((Released { rows, count }, records))
    }

    /// At the table's end: the held rows that stay, and what is to be said of those that go.
    pub fn finish(mut self, rules: &Rules) -> Result<(Released, Option<Tidied>)> {
        let held = self.held.chunk();
        let mut count = 0;
        let example = loop {
            let Some(&row) = held.rows.get(count) else { break None };
            let example = self.above.closed_by(&held.with_rows(&held.rows[count..]), rules)?;
            if example.is_some() {
                break example;
            }
            self.above.add_record(&held, row, rules)?;
            count += 1;
        };
        // A line of spaces is no row, with this step or without.
        let is_a_row = |row: &&Row| row.length > 1 || held.is_filled(**row, 0);
        let gone = held.rows[count..].iter().filter(is_a_row).map(|row| row.number).collect();
        let tidied = example.map(|example| Tidied::of_rows(Step::Footer, gone, &example));
        Ok((Released { rows: self.held, count }, tidied))
    }
}

/// How many of the last rows may be a footer.
fn closing_rows(chunk: &Chunk<'_>, rules: &Rules) -> usize {
    chunk.rows.iter().rev().take(MOST_FOOTER_ROWS).take_while(|row| may_close(chunk, **row, rules)).count()
}
