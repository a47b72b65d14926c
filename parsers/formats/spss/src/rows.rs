//! Cases, turned into rows.

use rowgate_sdk::{Result, Warning, WarningCode};
use rowgate_statistics::{Cases, cut_short, damaged};
use rowgate_values::padding::unpadded;

use crate::data::{Data, Next};
use crate::dictionary::{Field, Kind, SEGMENT_BYTES};
use crate::records::{Header, Unit};

/// The system-missing value is the lowest double, and `LOWEST` and `HIGHEST` are no values either. The last digits are
/// left open, for writers that took these from a rounded constant.
const RESERVED: f64 = 1.797_69e308;

pub fn write(mut data: Data, header: Header, fields: &[Field], cases: &mut Cases<'_>) -> Result {
    let mut joined = Vec::new();
    loop {
        let row = cases.row();
        let is_complete = header.count.map(|count| u64::from(row) > count);
        match (data.next().map_err(|error| error.at_row(row))?, is_complete) {
            (Next::Case(_), Some(true)) => return Err(damaged("it has more cases than it says")),
            (Next::Case(case), _) => write_case(case, header, fields, &mut joined, cases)?,
            (Next::End, None | Some(true)) => return Ok(()),
            (Next::Fragment, Some(true)) => {
                let message = "some bytes follow the last case, and were passed over; the file may be damaged";
                return cases.output().warn(Warning::new(WarningCode::SkippedRows, message));
            }
            (Next::End | Next::Fragment, _) => return Err(cut_short().at_row(row)),
        }
    }
}

#[inline(always)]
fn write_case(case: &[Unit], header: Header, fields: &[Field], joined: &mut Vec<u8>, cases: &mut Cases<'_>) -> Result {
    for (index, field) in fields.iter().enumerate() {
        match &field.kind {
            Kind::Number { missing } => {
                let value = header.number(case[field.units.start]);
                let is_value = value.abs() < RESERVED || value.is_infinite();
                if is_value && !missing.iter().any(|range| range.contains(&value)) {
                    cases.float(index, value)?;
                } else {
                    cases.missing();
                }
            }
            Kind::Text { width, is_segmented, missing } => {
                let stored = case[field.units.clone()].as_flattened();
                let text = unpadded(if *is_segmented { join(stored, *width, joined) } else { &stored[..*width] });
                if missing.iter().any(|value| value == text) { cases.missing() } else { cases.text(index, text)? }
            }
        }
    }
    cases.end_case()
}

/// Each segment is padded to whole units.
fn join<'j>(stored: &[u8], width: usize, joined: &'j mut Vec<u8>) -> &'j [u8] {
    joined.clear();
    for segment in unpadded(stored).chunks(SEGMENT_BYTES + 1) {
        joined.extend_from_slice(&segment[..segment.len().min(SEGMENT_BYTES)]);
    }
    joined.truncate(width);
    joined
}
