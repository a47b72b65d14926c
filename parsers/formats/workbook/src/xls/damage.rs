//! Signs that part of a workbook stream has been overwritten.
//!
//! The format has no checksum, and its counts are no help: honest writers get DIMENSIONS, INDEX and the columns of a ROW
//! wrong. But each record says where the next begins, so damage that reaches a record's header puts the walk out of
//! step, and it then meets headers that no writer makes. Damage inside a long record shows if it is a sector of zeros.
//! Damage inside one number cannot be told from another number.

use rowgate_sdk::Result;

use super::cells::{LABEL, RK_RUN};
use super::records::Record;
use super::survey::{MERGED, ROW};
use crate::bytes::{has_zeros, u16_at};
use crate::damaged;

/// Four zero bytes read as an empty record of kind 0. Crystal Reports leaves single ones between its page settings.
const MAX_EMPTY_RECORDS: u32 = 3;
/// Above those of a chart, which are the highest.
const MAX_KIND: u16 = 0x10FF;
const MAX_LENGTH: usize = 8224;
/// Text, strings, merged cells, pictures and continuations, which careless writers do not split.
const MAY_BE_LONG: [u16; 12] =
    [0x003C, 0x007F, 0x00D6, 0x00E5, 0x00E9, 0x00EB, 0x00EC, 0x00FC, 0x00FF, 0x0204, 0x0207, 0x020B];
/// What careless writers put between cells, wherever their caller asked for it.
#[rustfmt::skip]
const SETTINGS: [u16; 42] = [
    // Links, notes and drawings.
    0x01B8, 0x0800, 0x001C, 0x005D, 0x00EC, 0x01B6, 0x007F, 0x00E9, 0x00EF,
    // Fonts, formats, styles, merged cells, conditional formats and validations.
    0x0031, 0x041E, 0x00E0, 0x00E5, 0x01B0, 0x01B1, 0x01B2, 0x01BE,
    // Sizes, windows and protection.
    0x0200, 0x007D, 0x0055, 0x0225, 0x00AB, 0x003D, 0x023E, 0x001D, 0x0041, 0x00A0, 0x0012, 0x0013, 0x0867,
    // Printing.
    0x001A, 0x001B, 0x0014, 0x0015, 0x0026, 0x0027, 0x0028, 0x0029, 0x002B, 0x0083, 0x0084, 0x00A1,
];
/// What a careless writer may leave unused at the end of a record.
const SPARE_BYTES: usize = 256;
/// A sector, less what may lie beyond the record.
const SECTOR_OF_ZEROS: usize = 500;

/// Watches one substream's records go by.
#[derive(Default)]
pub struct Watch {
    empty_records: u32,
    has_cells: bool,
    /// Whether a record that does not belong among cells has come since the first of them.
    has_stranger: bool,
    /// Whether a cell has followed such a record.
    pub seems_out_of_step: bool,
}

impl Watch {
    pub fn check(&mut self, Record { kind, body, .. }: Record) -> Result {
        self.empty_records = if kind == 0 && body.is_empty() { self.empty_records + 1 } else { 0 };
        if self.empty_records > MAX_EMPTY_RECORDS || (kind == RK_RUN && has_zeroed_numbers(body)) {
            return Err(damaged("some of its records have been overwritten with zeros"));
        }
        if kind > MAX_KIND || (body.len() > MAX_LENGTH && !MAY_BE_LONG.contains(&kind)) {
            return Err(damaged("some of its records have been overwritten"));
        }
        match kind {
            // A length that has been overwritten can leap over many cells, and land on a record by chance.
            _ if belies_its_length(kind, body) => self.has_stranger = self.has_cells,
            // Cells: formulas, runs, text and booleans. Some writers add a byte or two to a short one.
            0x0006 | 0x0206 | 0x0406 | 0x00BD | 0x00BE | 0x00D6 | 0x0204 => self.pass_cell(),
            0x0201 | 0x0203 | 0x0205 | 0x00FD | 0x027E if body.len() <= 16 => self.pass_cell(),
            // Rows and their index, and what follows a formula.
            0x0208 | 0x00D7 | 0x0207 | 0x04BC | 0x00BC | 0x0221 | 0x0236 | 0x003C | 0x005E => {}
            _ if SETTINGS.contains(&kind) => {}
            _ => self.has_stranger = self.has_cells,
        }
        Ok(())
    }

    /// All that [`Self::check`] does for a [usual cell](Record::is_usual_cell).
    #[inline]
    pub fn pass_cell(&mut self) {
        self.seems_out_of_step |= self.has_stranger;
        (self.has_cells, self.empty_records) = (true, 0);
    }
}

fn belies_its_length(kind: u16, body: &[u8]) -> bool {
    let count = |at| u16_at(body, at).map_or(0, usize::from);
    match kind {
        MERGED => body.len().abs_diff(2 + 8 * count(0)) > SPARE_BYTES,
        // Long text goes on in further records, so only an excess counts.
        LABEL => body.len() > 9 + 2 * count(6) + SPARE_BYTES,
        ROW => body.len() > 16 + SPARE_BYTES,
        _ => false,
    }
}

/// In a run of numbers, zeros read as the number 0 in style 0. That style is no cell's, unless it is every cell's.
fn has_zeroed_numbers(run: &[u8]) -> bool {
    let has_style = || run[4..].as_chunks::<6>().0.iter().any(|cell| cell[..2] != [0, 0]);
    has_zeros(run, SECTOR_OF_ZEROS) && has_style()
}

/// Zeros in the table of strings read as empty strings, which move all later ones to other cells. Writers miscount their
/// strings, and others repeat empty ones, but the two together are damage.
pub fn check_miscounted_strings(table: Record) -> Result {
    const SUSPECT_ZEROS: usize = 32;
    if table.with_continuations().any(|record| has_zeros(record.body, SUSPECT_ZEROS)) {
        return Err(damaged("some of its text has been overwritten with zeros"));
    }
    Ok(())
}
