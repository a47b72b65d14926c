//! The records at the head of a workbook stream: its sheets, strings and styles.

use std::collections::BTreeSet;
use std::ops::Range;

use rowgate_sdk::{Entry, Error, Result};
use rowgate_sheet::{Block, Epoch};

use super::damage::{self, Watch};
use super::records::{BOF, Charset, Record, Substream};
use super::{active, survey};
use crate::bytes::{u8_at, u16_at, u32_at};
use crate::context::Context;
use crate::damaged;
use crate::findings::{Finding, Findings};
use crate::shared_strings::SharedStrings;
use crate::styles::Styles;

const NAME: u16 = 0x0018;
const WRITER: u16 = 0x005C;
const FILE_PASSWORD: u16 = 0x002F;
const CODE_PAGE: u16 = 0x0042;
const DATE_MODE: u16 = 0x0022;
const FORMAT: u16 = 0x041E;
const STYLE: u16 = 0x00E0;
const SHEET: u16 = 0x0085;
const STRINGS: u16 = 0x00FC;

/// What a BOF says that it begins.
const WORKSHEET: u16 = 0x10;
const CHART: u16 = 0x20;
const MACRO_SHEET: u16 = 0x40;

pub struct Sheet {
    pub entry: Entry,
    /// Where its records are in the stream. Empty for a chart or a VBA module, which have no cells.
    pub records: Range<usize>,
    /// The range of its filter, if it has or once had one.
    pub filter: Option<Block>,
}

pub struct Globals {
    pub sheets: Vec<Sheet>,
    pub context: Context,
    /// LibreOffice calculates, but leaves none of the signs that Excel does.
    pub is_from_libreoffice: bool,
    /// Whether the strings may have been moved by damage.
    pub seems_out_of_step: bool,
}

pub fn read(stream: &[u8], charset: &mut Charset, findings: &mut Findings) -> Result<Globals> {
    let (mut context, mut styles, mut listed) = (Context::default(), Styles::default(), Vec::new());
    let mut records = Substream::new(stream);
    let (mut watch, mut filters, mut is_from_libreoffice) = (Watch::default(), Vec::new(), false);
    let mut seems_out_of_step = false;
    while let Some(record) = records.next()? {
        watch.check(record)?;
        match record.kind {
            FILE_PASSWORD => {
                return Err(Error::encrypted(
                    "the workbook is encrypted; save it with no password, and with its structure unprotected",
                ));
            }
            CODE_PAGE => charset.code_page = Some(u16_at(record.body, 0)?),
            DATE_MODE if u16_at(record.body, 0)? == 1 => context.epoch = Epoch::From1904,
            FORMAT => styles.define(u16_at(record.body, 0)?.into(), &format_code(record, charset)?),
            STYLE => styles.add_style(u16_at(record.body, 2)?.into()),
            WRITER => is_from_libreoffice = record.body.starts_with(b"\x04\0\0Calc"),
            NAME => filters.extend(filter_range(record.body)),
            SHEET => listed.push(record),
            STRINGS => (context.strings, seems_out_of_step) = read_strings(record, charset)?,
            _ => findings.extend(active::in_record(record, charset)),
        }
    }
    context.formats = styles.formats();
    let mut sheets = match begins(stream, 0) {
        // Simple exporters write one sheet, with no workbook around it.
        Some(kind @ (WORKSHEET | MACRO_SHEET)) if listed.is_empty() => {
            if kind == MACRO_SHEET {
                findings.insert(Finding::MacroSheet);
            }
            vec![Sheet { entry: Entry::new("Sheet1"), records: 0..stream.len(), filter: None }]
        }
        _ => read_sheets(stream, stream.len() - records.rest.len(), &listed, charset, findings)?,
    };
    for (index, range) in filters {
        sheets.get_mut(index).into_iter().for_each(|sheet| sheet.filter = Some(range.clone()));
    }
    Ok(Globals { sheets, context, is_from_libreoffice, seems_out_of_step })
}

/// The sheet's index and the range, if this is BIFF8's built-in name `_FilterDatabase`.
fn filter_range(name: &[u8]) -> Option<(usize, Block)> {
    const FILTER_DATABASE: u8 = 0x0D;
    const AREA: u8 = 0x3B;
    let ([0, FILTER_DATABASE, AREA, _, _, area @ ..] | [1, FILTER_DATABASE, 0, AREA, _, _, area @ ..]) =
        name.get(14..)?
    else {
        return None;
    };
    Some((usize::from(u16_at(name, 8).ok()?).checked_sub(1)?, survey::block(area, 0).ok()?))
}

fn format_code(record: Record, charset: &Charset) -> Result<String> {
    if !charset.is_unicode {
        return charset.short(record, 2);
    }
    let mut code = String::new();
    charset.append_long(record, 2, &mut code)?;
    Ok(code)
}

/// Writers miscount their strings, so all that are whole are kept. A cell that needs another refuses the file.
/// Also tells whether the table is miscounted and ends within a string, as it does after a length has been overwritten.
fn read_strings(record: Record, charset: &Charset) -> Result<(SharedStrings, bool)> {
    let (mut strings, mut cursor, mut is_cut) = (SharedStrings::default(), record.from(8)?, false);
    while !is_cut && let Ok(count) = cursor.u16() {
        is_cut = strings.add_decoded(|text| charset.append(&mut cursor, count, text)).is_err();
    }
    let is_miscounted = u32_at(record.body, 4)? as usize != strings.count();
    // Zeros can leave the count right by chance.
    if is_miscounted || is_cut {
        damage::check_miscounted_strings(record)?;
    }
    Ok((strings, is_miscounted && is_cut))
}

fn read_sheets(
    stream: &[u8],
    globals_end: usize,
    listed: &[Record],
    charset: &Charset,
    findings: &mut Findings,
) -> Result<Vec<Sheet>> {
    let (mut sheets, mut names, mut starts) = (Vec::new(), BTreeSet::new(), Vec::new());
    for (index, record) in listed.iter().enumerate() {
        let name = charset.short(*record, 6)?;
        if !names.insert(name.clone()) {
            return Err(damaged(format_args!("the sheet \"{name:.60}\" shares its name with another")));
        }
        sheets.push(Sheet {
            entry: Entry::new(name).hidden(u8_at(record.body, 4)? & 3 != 0),
            records: 0..0,
            filter: None,
        });
        match u8_at(record.body, 5)? {
            1 => findings.extend([Finding::MacroSheet]),
            6 => {
                findings.insert(Finding::Vba);
                continue;
            }
            _ => {}
        }
        starts.push((u32_at(record.body, 0)? as usize, index));
    }
    starts.sort_unstable();
    let are_distinct = starts.is_sorted_by(|one, next| one.0 < next.0);
    if !are_distinct || starts.iter().any(|(start, _)| *start < globals_end || begins(stream, *start).is_none()) {
        recount(stream, globals_end, &mut starts)?;
    }
    // No sheet reaches into the next, so no record is read for two.
    let ends = starts.iter().skip(1).map(|(start, _)| *start).chain([stream.len()]);
    for (&(start, index), end) in starts.iter().zip(ends) {
        match begins(&stream[..end], start) {
            None => return Err(damaged("its sheets overlap")),
            Some(CHART) => continue,
            Some(MACRO_SHEET) => findings.extend([Finding::MacroSheet]),
            Some(_) => {}
        }
        sheets[index].records = start..end;
    }
    if sheets.is_empty() { Err(damaged("it lists no sheets")) } else { Ok(sheets) }
}

/// Where a writer has miscalculated its offsets, takes the sheets to follow each other.
fn recount(stream: &[u8], mut at: usize, starts: &mut [(usize, usize)]) -> Result {
    for (start, _) in starts {
        begins(stream, at).ok_or_else(|| damaged("a sheet is not where the workbook says"))?;
        *start = at;
        let mut records = Substream::new(&stream[at..]);
        while records.next()?.is_some() {}
        at = stream.len() - records.rest.len();
    }
    Ok(())
}

/// The kind of substream that begins at an offset, if one does.
fn begins(stream: &[u8], at: usize) -> Option<u16> {
    u16_at(Record::first(stream.get(at..)?).filter(|record| record.kind == BOF)?.body, 2).ok()
}
