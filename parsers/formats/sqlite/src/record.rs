//! A record: a header with a serial type for each value, and then the values.

use rowgate_sdk::Result;

use crate::damaged;

/// One value of a record, in its storage class.
#[derive(Clone, Copy)]
pub enum Value<'r> {
    Null,
    Integer(i64),
    Real(f64),
    /// In the database's encoding, if its writer kept to that.
    Text(&'r [u8]),
    Blob(&'r [u8]),
}

/// Where a value stands in its record.
#[derive(Clone, Copy)]
pub struct Field {
    serial_type: usize,
    start: usize,
    end: usize,
}

/// Finds the fields of a record, which may have fewer than `most` but not more. They must fill it exactly.
#[inline(always)]
pub fn split(record: &[u8], most: usize, fields: &mut Vec<Field>) -> Result {
    fields.clear();
    let mut fill = || {
        let mut at = 0;
        let mut start = usize::try_from(varint(record, &mut at)?).ok()?;
        let header = record.get(..start)?;
        while at < header.len() && fields.len() < most {
            let serial_type = usize::try_from(varint(header, &mut at)?).ok()?;
            let length = match serial_type {
                12.. => (serial_type - 12) / 2,
                _ => *[0, 1, 2, 3, 4, 6, 8, 8, 0, 0].get(serial_type)?,
            };
            let end = start.checked_add(length)?;
            fields.push(Field { serial_type, start, end });
            start = end;
        }
        (at == header.len() && start == record.len()).then_some(())
    };
    fill().ok_or_else(|| damaged("a row does not fit its own length or its table's columns"))
}

impl Field {
    #[inline(always)]
    pub fn value(self, record: &[u8]) -> Value<'_> {
        let bytes = &record[self.start..self.end];
        match self.serial_type {
            0 => Value::Null,
            1..=6 => {
                let first = i64::from(bytes[0].cast_signed());
                Value::Integer(bytes[1..].iter().fold(first, |value, byte| value << 8 | i64::from(*byte)))
            }
            // SQLite has no NaN, and reads one as null.
            7 => {
                let real = bytes.first_chunk().map(|bytes| f64::from_be_bytes(*bytes));
                real.filter(|real| !real.is_nan()).map_or(Value::Null, Value::Real)
            }
            8 => Value::Integer(0),
            9 => Value::Integer(1),
            even if even % 2 == 0 => Value::Blob(bytes),
            _ => Value::Text(bytes),
        }
    }
}

/// Reads up to eight bytes of seven bits each, and a ninth of eight, and moves `at` past them.
#[inline(always)]
pub fn varint(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let (mut value, ninth) = (0, *at + 8);
    loop {
        let byte = u64::from(*bytes.get(*at)?);
        *at += 1;
        if *at > ninth {
            return Some(value << 8 | byte);
        }
        value = value << 7 | byte & 0x7F;
        if byte < 0x80 {
            return Some(value);
        }
    }
}
