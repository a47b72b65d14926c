//! A review: each row as it is written, beside its rejects.
//!
//! Rows and rejects each come in order, but not in step. Both wait on disk, and are merged once the table has ended.

use std::io::{self, BufReader};

use arrow_array::Array;
use arrow_array::cast::AsArray;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{SpillBuffer, SpillDir};
use crate::gateway::verify::Batch;
use crate::model::column::Column;
use crate::model::limits::Limit;
use crate::model::problem::{Cause, Problem, Result};
use crate::model::reject::Reject;
use crate::value::text::grouped;

/// The gateway holds a row of a review whole, in several copies, so both its text and its rejects are bounded.
const MOST_ROW_BYTES: usize = 2 << 20;
const MOST_REJECTS_IN_A_ROW: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
pub struct ReviewRow {
    pub row: u32,
    /// One for each column, or none at all if the parser could not read the row.
    pub values: Vec<Option<String>>,
    pub rejects: Vec<Reject>,
}

pub struct Review {
    pub columns: Vec<String>,
    /// The table that was chosen has been read to its end. The file may still have been refused for what that showed.
    pub is_whole: bool,
    /// Lines of JSON.
    rows: SpillBuffer,
    rejects: SpillBuffer,
}

impl Review {
    /// The rows may take `max_bytes`, and so may the rejects.
    pub fn new(dir: SpillDir<'_>, max_bytes: u64) -> Self {
        let [rows, rejects] = [(); 2].map(|()| SpillBuffer::new(dir, 0, max_bytes));
        Self { columns: Vec::new(), is_whole: false, rows, rejects }
    }

    /// Forgets any earlier table.
    pub fn begin(&mut self, columns: &[Column]) {
        self.columns = columns.iter().map(|column| column.name.clone()).collect();
        (self.rows, self.rejects) = (self.rows.emptied(), self.rejects.emptied());
    }

    /// Its columns are all text.
    pub fn add_rows(&mut self, batch: &Batch) -> Result {
        let columns: Vec<_> = batch.arrays().iter().map(|array| array.as_string::<i32>()).collect();
        for (index, row) in batch.numbers().iter().enumerate() {
            let values: Vec<_> =
                columns.iter().map(|texts| texts.is_valid(index).then(|| texts.value(index))).collect();
            if values.iter().flatten().map(|text| text.len()).sum::<usize>() > MOST_ROW_BYTES {
                let (number, most) = (grouped((*row).into()), MOST_ROW_BYTES >> 20);
                let detail =
                    format!("row {number} has over {most} MiB of text, which is too much to review; shorten it");
                return Err(
                    Problem::from(Cause::TooLargeForItsForm { limit: Limit::Cell, detail }).at(Some(*row), None)
                );
            }
            write_line(&mut self.rows, &(row, values))?;
        }
        Ok(())
    }

    pub fn add_reject(&mut self, reject: &Reject) -> Result {
        write_line(&mut self.rejects, reject)
    }

    /// Gives each row to `take`, in order.
    pub fn merge(self, mut take: impl FnMut(ReviewRow) -> Result) -> Result {
        let (mut rows, mut rejects) = (read_lines(self.rows)?, read_lines::<Reject>(self.rejects)?);
        let (mut next_row, mut next_reject): (Option<(u32, _)>, _) = (rows()?, rejects()?);
        while let Some(row) = next_row.iter().map(|(row, _)| *row).chain(next_reject.iter().map(|bad| bad.row)).min() {
            let mut whole = ReviewRow { row, ..ReviewRow::default() };
            if let Some((_, values)) = next_row.take_if(|(number, _)| *number == row) {
                (whole.values, next_row) = (values, rows()?);
            }
            while let Some(reject) = next_reject.take_if(|reject| reject.row == row) {
                whole.rejects.extend((whole.rejects.len() < MOST_REJECTS_IN_A_ROW).then_some(reject));
                next_reject = rejects()?;
            }
            take(whole)?;
        }
        Ok(())
    }
}

fn write_line(spill: &mut SpillBuffer, value: &impl Serialize) -> Result {
    serde_json::to_writer(&mut spill.buffer, value).map_err(Problem::internal)?;
    spill.buffer.push(b'\n');
    spill.spill_if_full()
}

/// Each call gives the next value, until there is none.
fn read_lines<T: DeserializeOwned>(spill: SpillBuffer) -> Result<impl FnMut() -> Result<Option<T>>> {
    let mut lines = io::BufRead::lines(BufReader::new(spill.finish_headless()?.into_reader()));
    Ok(move || lines.next().map(|line| serde_json::from_str(&line?).map_err(Problem::internal)).transpose())
}
