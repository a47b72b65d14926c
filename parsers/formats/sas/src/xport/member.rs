//! The records that describe one data set in a transport file.

use std::ops::Range;

use rowgate_sdk::{Input, Options, Result};
use rowgate_values::padding::unpadded;

use super::{RECORD, header_name};
use crate::dataset::Variable;
use crate::{check_variable_count, cut_off, damaged};

/// Where a header record's numbers start.
const NUMBERS: usize = 48;

pub struct Member {
    pub variables: Vec<Variable>,
    /// The rows' bytes in the file, with the padding after them.
    pub body: Range<u64>,
    /// Only some writers of version 8 state it.
    pub stated_rows: Option<u64>,
}

/// What is left of a member's bytes.
struct Records<'a> {
    input: &'a Input,
    rest: Range<u64>,
}

impl Member {
    pub fn read_name(input: &Input, start: u64) -> Result<Vec<u8>> {
        let records = Records { input, rest: start..input.size() }.take(3 * RECORD)?;
        let width = if header_name(&records) == Some(b"MEMBV8") { 32 } else { 8 };
        Ok(unpadded(&records[2 * RECORD + 8..][..width]).to_vec())
    }

    pub fn read(input: &Input, place: Range<u64>, options: &Options) -> Result<Self> {
        let mut records = Records { input, rest: place };
        let member_header = records.take(RECORD)?;
        let is_version_8 = header_name(&member_header) == Some(b"MEMBV8");
        // VAX/VMS leaves off four unused bytes.
        let description_length = if member_header[75..78] == *b"136" { 136 } else { 140 };
        expect(&records.take(3 * RECORD)?, [b"DSCRPTR", b"DSCPTV8"])?;

        let names_header = records.take(RECORD)?;
        expect(&names_header, [b"NAMESTR", b"NAMSTV8"])?;
        let count =
            number(&names_header[NUMBERS..][..10]).ok_or_else(|| damaged("it states no number of variables"))?;
        let count = usize::try_from(count).unwrap_or(usize::MAX);
        check_variable_count(count, options)?;
        let mut variables: Vec<Variable> = Vec::new();
        for description in records.take(count.saturating_mul(description_length))?.chunks(description_length) {
            // The stated positions are not used, as they are not by other readers.
            let offset = variables.last().map_or(0, |last| last.place.end);
            variables.push(variable(description, offset, is_version_8)?);
        }

        let mut header = records.next_record()?;
        if matches!(header_name(&header), Some(b"LABELV8" | b"LABELV9")) {
            read_long_texts(&mut records, &header, &mut variables)?;
            header = records.next_record()?;
        }
        expect(&header, [b"OBS", b"OBSV8"])?;
        let stated_rows = number(&header[NUMBERS..][..15]).filter(|rows| is_version_8 && *rows > 0);
        Ok(Self { variables, body: records.rest, stated_rows })
    }
}

/// From its description, which SAS calls a NAMESTR.
fn variable(description: &[u8], offset: usize, is_version_8: bool) -> Result<Variable> {
    let (kind @ (1 | 2), width) = (short(description, 0), short(description, 2)) else {
        return Err(damaged("a variable has an unknown type"));
    };
    let long_name = Some(unpadded(&description[88..120])).filter(|name| is_version_8 && !name.is_empty());
    Ok(Variable {
        name: long_name.unwrap_or(&description[8..16]).to_vec(),
        label: description[16..56].to_vec(),
        format: description[56..64].to_vec(),
        is_text: kind == 2,
        place: offset..offset.saturating_add(width),
    })
}

/// The labels, and in version 9 the formats, that are too long for a description. Each entry has its variable's number,
/// the lengths of its texts, and then the texts: the name, the label, and in version 9 the format and the informat.
fn read_long_texts(records: &mut Records<'_>, header: &[u8], variables: &mut [Variable]) -> Result {
    let text_count = if header_name(header) == Some(b"LABELV9") { 4 } else { 2 };
    // The count may stand anywhere among spaces, or be five digits with zeros after them.
    let field = &header[NUMBERS..][..30];
    let count = number(if field.contains(&b' ') { field } else { &field[..5] });
    let count = count.filter(|count| *count <= variables.len() as u64);
    for _ in 0..count.ok_or_else(|| damaged("it states an impossible number of long labels"))? {
        let numbers = records.take(2 + 2 * text_count)?;
        let variable = variables.get_mut(short(&numbers, 0).wrapping_sub(1));
        let Variable { name, label, format, .. } = variable.ok_or_else(|| damaged("a long label has no variable"))?;
        for (index, target) in (1..=text_count).zip([name, label, format, &mut Vec::new()]) {
            let text = records.take(short(&numbers, index))?;
            if !unpadded(&text).is_empty() {
                *target = text;
            }
        }
    }
    Ok(())
}

impl Records<'_> {
    fn take(&mut self, length: usize) -> Result<Vec<u8>> {
        let start = self.rest.start;
        self.rest.start = start.saturating_add(length as u64);
        if self.rest.start > self.rest.end { Err(cut_off()) } else { Ok(self.input.bytes_at(start, length)) }
    }

    /// Passes over the padding of the current one.
    fn next_record(&mut self) -> Result<Vec<u8>> {
        self.rest.start = self.rest.start.next_multiple_of(RECORD as u64);
        self.take(RECORD)
    }
}

/// `names` are the header's in versions 5 and 8.
fn expect(record: &[u8], names: [&[u8]; 2]) -> Result {
    match header_name(record) {
        Some(name) if names.contains(&name) => Ok(()),
        _ => Err(damaged(format_args!("its {} header is missing", names[0].escape_ascii()))),
    }
}

/// The integer at `index`, among integers of two bytes.
fn short(bytes: &[u8], index: usize) -> usize {
    u16::from_be_bytes([bytes[2 * index], bytes[2 * index + 1]]).into()
}

fn number(digits: &[u8]) -> Option<u64> {
    str::from_utf8(digits).ok()?.trim().parse().ok()
}
