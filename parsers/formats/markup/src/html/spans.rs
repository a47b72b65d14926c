//! Where each cell stands, given the spans before it.

use rowgate_sdk::{Error, Limit, Result};

/// The cells that a `rowspan` has taken in the rows below it.
#[derive(Clone, Default)]
pub struct Spans {
    /// For each column, the first row in which it is free again.
    free_from: Vec<u32>,
    pub next_column: u32,
}

impl Spans {
    /// A span ends with its section.
    pub fn clear(&mut self) {
        self.free_from.clear();
    }

    /// The columns that a finished row takes, with those at its end that are spanned from above. They are charged to
    /// `budget`, and are not counted once that is spent.
    #[inline]
    pub fn width(&self, row: u32, budget: &mut u64) -> u32 {
        let ahead = self.free_from.get(self.next_column as usize..).unwrap_or_default();
        let affordable = usize::try_from(*budget).unwrap_or(usize::MAX);
        let covered = ahead.iter().take(affordable).take_while(|free_from| **free_from > row).count() as u32;
        *budget -= u64::from(covered);
        self.next_column + covered
    }

    /// Finds the next cell's column. Columns past the limit are all one, since a value in any refuses the table.
    /// Each spanned cell is charged to `budget`, which keeps a few wide, tall spans from costing rows times columns.
    pub fn place(&mut self, row: u32, [across, down]: [u32; 2], limit: u32, budget: &mut u64) -> Result<u32> {
        let ahead = self.free_from.get(self.next_column as usize..).unwrap_or_default();
        let mut covered = ahead.iter().take_while(|free_from| **free_from > row).count() as u32;
        let column = self.next_column + covered;
        self.next_column = column.saturating_add(across).min(limit);
        if down > 1 {
            let (start, end) = (column as usize, self.next_column as usize);
            covered += end.saturating_sub(start.min(self.free_from.len())) as u32;
            self.free_from.resize(self.free_from.len().max(end), 0);
            self.free_from[start..end].iter_mut().for_each(|free| *free = row.saturating_add(down).max(*free));
        }
        *budget = budget.checked_sub(covered.into()).ok_or_else(|| {
            Error::limit_exceeded(Limit::Columns, "merged cells make a table far too wide for the file's size")
                .at_row(row)
        })?;
        Ok(column)
    }
}
