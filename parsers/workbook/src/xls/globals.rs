//! The records at the head of a workbook stream: its sheets, strings and styles.

use std::collections::BTreeSet;
use std::ops::Range;

use rowgate_sdk::{Entry, Error, Result};

use super::active;
use super::records::{BOF, Charset, Record, Substream};
use crate::bytes::{u8_at, u16_at, u32_at};
use crate::context::{Context, SharedStrings, Styles};
use crate::damaged;
use crate::dates::Epoch;
use crate::findings::{Finding, Findings};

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
}

pub fn read(stream: &[u8], charset: &mut Charset, findings: &mut Findings) -> Result<(Vec<Sheet>, Context)> {
    let (mut context, mut styles, mut listed) = (Context::default(), Styles::default(), Vec::new());
    let mut records = Substream::new(stream);
    while let Some(record) = records.next()? {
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
            SHEET => listed.push(record),
            STRINGS => context.strings = read_strings(record, charset)?,
            _ => findings.extend(active::in_record(record, charset)),
        }
    }
    context.formats = styles.formats();
    let sheets = match begins(stream, 0) {
        // Simple exporters write one sheet, with no workbook around it.
        Some(kind @ (WORKSHEET | MACRO_SHEET)) if listed.is_empty() => {
            findings.extend((kind == MACRO_SHEET).then_some(Finding::MacroSheet));
            vec![Sheet { entry: Entry::new("Sheet1"), records: 0..stream.len() }]
        }
        _ => read_sheets(stream, stream.len() - records.rest.len(), &listed, charset, findings)?,
    };
    Ok((sheets, context))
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
fn read_strings(record: Record, charset: &Charset) -> Result<SharedStrings> {
    let (mut strings, mut cursor) = (SharedStrings::default(), record.from(8)?);
    while let Ok(count) = cursor.u16()
        && strings.add_decoded(|text| charset.append(&mut cursor, count, text)).is_ok()
    {}
    Ok(strings)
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
        sheets.push(Sheet { entry: Entry::new(name).hidden(u8_at(record.body, 4)? & 3 != 0), records: 0..0 });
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
