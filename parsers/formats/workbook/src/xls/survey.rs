//! One walk over a sheet's records for all but the cells' values: their order, active content, damage, areas, and
//! signs of its writer.

use rowgate_sdk::{Error, Result};
use rowgate_sheet::{Block, Layout};

use super::active;
use super::cells::{self, FORMULAS};
use super::damage::Watch;
use super::records::{Charset, Record, Substream};
use crate::bytes::{has_flag, u16_at, u32_at};
use crate::findings::Findings;
use crate::grid::Position;

const UNCALCULATED: u16 = 0x005E;
const COLUMNS: u16 = 0x007D;
const FILTER_MODE: u16 = 0x009B;
const FILTER: u16 = 0x009D;
const CRITERIA: u16 = 0x009E;
pub const MERGED: u16 = 0x00E5;
pub const ROW: u16 = 0x0208;
const INDEX: u16 = 0x020B;
const TABLES: [u16; 2] = [0x0872, 0x0878];

#[derive(Default)]
pub struct Survey {
    /// It refuses the file only if the sheet is read.
    pub damage: Option<Error>,
    pub seems_out_of_step: bool,
    pub layout: Layout,
    pub is_unordered: bool,
    pub last_column: u32,
    pub has_formulas: bool,
    /// Excel indexes its rows, and most libraries do not.
    has_index: bool,
    wants_calculation: bool,
}

impl Survey {
    /// `filter` is the range that the workbook has named for the sheet's filter, which may have been removed since.
    pub fn of(sheet: &[u8], filter: Option<&Block>, charset: &Charset, findings: &mut Findings) -> Self {
        let (mut survey, mut records, mut watch) = (Self::default(), Substream::new(sheet), Watch::default());
        let mut previous = Position::default();
        loop {
            let record = match records.next() {
                Ok(Some(record)) => record,
                Ok(None) => break,
                Err(error) => {
                    survey.damage.get_or_insert(error);
                    break;
                }
            };
            if let Some((first, last)) = cells::places(record) {
                survey.is_unordered |= first <= std::mem::replace(&mut previous, last);
                survey.last_column = survey.last_column.max(last.column);
            }
            if record.is_usual_cell() {
                watch.pass_cell();
                continue;
            }
            // The walk goes on after damage, which must not hide active content.
            if let Err(error) = watch.check(record) {
                survey.damage.get_or_insert(error);
            }
            findings.extend(active::in_record(record, charset));
            // A record that is too short to say anything marks nothing.
            survey.note(record, filter).ok();
        }
        Self { seems_out_of_step: watch.seems_out_of_step, ..survey }
    }

    /// Whether it looks as Excel leaves a sheet, with every formula worked out.
    pub fn seems_calculated(&self) -> bool {
        self.has_index && !self.wants_calculation
    }

    fn note(&mut self, Record { kind, body, .. }: Record, filter: Option<&Block>) -> Result {
        let place = |at| u16_at(body, at).map(|index| u32::from(index) + 1);
        match (kind, filter) {
            (ROW, _) if has_flag(body, 12, 0x20) => self.layout.hidden_rows(place(0)?..=place(0)?),
            (COLUMNS, _) if has_flag(body, 8, 0x01) => self.layout.hidden_columns(place(0)?..=place(2)?),
            (MERGED, _) => {
                for cells in body.get(2..).unwrap_or_default().as_chunks::<8>().0 {
                    self.layout.merged(block(cells, 0)?);
                }
            }
            (FILTER, Some(filter)) => self.layout.table(filter, true, false),
            (CRITERIA, Some(filter)) => self.layout.criteria(filter),
            (FILTER_MODE, _) => self.layout.filter_mode(),
            (INDEX, _) => self.has_index = true,
            (UNCALCULATED, _) => self.wants_calculation = true,
            _ if FORMULAS.contains(&kind) => {
                self.has_formulas = true;
                self.wants_calculation |= has_flag(body, 14, 0x02);
            }
            _ if TABLES.contains(&kind) => {
                // The table's own fields follow a list of ranges.
                let fields = 27 + 8 * usize::from(u16_at(body, 19)?);
                self.layout.table(&block(body, 4)?, u32_at(body, fields + 8)? != 0, u32_at(body, fields + 12)? != 0);
            }
            _ => {}
        }
        Ok(())
    }
}

/// The first and last row, then the first and last column.
pub fn block(body: &[u8], at: usize) -> Result<Block> {
    let indexes = [u16_at(body, at)?, u16_at(body, at + 2)?, u16_at(body, at + 4)?, u16_at(body, at + 6)?];
    Ok(Block::from_indexes(indexes.map(u32::from)))
}
