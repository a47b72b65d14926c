//! Turns cells that each know their place into rows, without holding anything for the places between them.

use rowgate_sdk::{Cell, Error, Lender, Result, TableWriter, TextKind, Warning, WarningCode};
use rowgate_sheet::Layout;

use crate::damaged;

/// A cell's row and column, from 1. Ordered as a sheet is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub row: u32,
    pub column: u32,
}

impl Position {
    pub fn locate(self, error: Error) -> Error {
        error.at_row(self.row).at_column(self.column)
    }
}

pub struct Grid<'t, 'o, 'text> {
    table: Lender<'t, 'o, 'text>,
    /// Row 0 until there is a cell.
    last: Position,
}

impl<'t, 'o, 'text> Grid<'t, 'o, 'text> {
    pub fn new(table: &'t mut TableWriter<'o>) -> Self {
        Self { table: table.lender(), last: Position::default() }
    }

    #[inline(always)]
    pub fn put(&mut self, position: Position, cell: Cell) -> Result {
        self.move_to(position)?;
        self.table.push(cell);
        Ok(())
    }

    /// Text that is not copied, so that one long string in many cells costs its length once.
    #[inline(always)]
    pub fn put_shared(&mut self, position: Position, text: &'text str) -> Result {
        self.move_to(position)?;
        self.table.lend(TextKind::String, text.as_bytes());
        Ok(())
    }

    /// A stand-in for a value that breaks the format's rules, and a warning that says what it is.
    pub fn put_flagged(&mut self, position: Position, cell: Cell, message: &str) -> Result {
        self.flag(position, message)?;
        self.put(position, cell)
    }

    pub fn flag(&mut self, position: Position, message: &str) -> Result {
        self.table
            .output()
            .warn(Warning::new(WarningCode::BadCell, message).at_row(position.row).at_column(position.column))
    }

    /// Passes on the areas gathered so far. None may lie above the row of the latest cell, unless its rows are empty.
    #[inline]
    pub fn mark(&mut self, layout: &mut Layout) -> Result {
        layout.send(&mut self.table)
    }

    pub fn finish(mut self) -> Result {
        self.end_row()?;
        self.table.finish()
    }

    #[inline(always)]
    fn move_to(&mut self, position: Position) -> Result {
        // Earlier rows have been sent, and programs disagree on which of two values for one cell counts.
        if position <= self.last {
            return Err(position.locate(damaged("a cell is repeated or out of order")));
        }
        if position.row != self.last.row {
            self.end_row()?;
            self.last.column = 0;
        }
        self.table.push(Cell::Gap((position.column - self.last.column).saturating_sub(1)));
        self.last = position;
        Ok(())
    }

    fn end_row(&mut self) -> Result {
        if self.last.row == 0 { Ok(()) } else { self.table.end_row(self.last.row) }
    }
}
