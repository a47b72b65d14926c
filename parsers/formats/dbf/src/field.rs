//! What each field holds, and where in a record.

use std::ops::Range;

use rowgate_sdk::{ColumnType, Error, Result};
use rowgate_values::padding::unpadded;

use crate::damaged;
use crate::header::Layout;

/// The type of Visual FoxPro's hidden `_NullFlags`.
const SYSTEM: u8 = b'0';
const NULLABLE: u8 = 2;
/// dBase and FoxPro have no wider numbers. A wider field is how a shapefile stores a double.
const WIDEST_DECIMAL: usize = 20;

/// A field as the header describes it.
pub struct Descriptor<'h> {
    pub name: &'h [u8],
    pub letter: u8,
    pub length: usize,
    pub decimals: usize,
    pub flags: u8,
}

pub struct Field {
    /// In the table's encoding.
    pub name: Vec<u8>,
    pub kind: Kind,
    range: Range<usize>,
    /// Bits of `_NullFlags`, counted from the record's start. The first says that the last byte holds the length.
    short_bit: Option<usize>,
    null_bit: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Padded with spaces or NULs.
    Character,
    Varchar,
    Varbinary,
    /// These three are written out in digits.
    Whole,
    Decimal {
        scale: u8,
    },
    Float,
    /// `YYYYMMDD`.
    Date,
    Logical,
    Integer,
    Double,
    /// An integer of ten-thousandths.
    Currency,
    /// A Julian day and milliseconds.
    DateTime,
    /// dBase 7 stores these big-endian, so that they sort as bytes. All zeros is null.
    SortableInteger,
    SortableDouble,
    /// A double of milliseconds since the day before 0001-01-01.
    SortableTimestamp,
    /// The number of a block in a .dbt or .fpt file.
    Memo,
}

/// The fields that a user sees, and how many bytes of a record are left over.
pub fn lay_out(mut all: Vec<Descriptor<'_>>, record_length: usize, layout: Layout) -> Result<(Vec<Field>, usize)> {
    // Otherwise two bytes could make thousands of cells.
    if all.len() > record_length {
        return Err(damaged("many of its fields have no length"));
    }
    // Clipper keeps the high byte of a long text's length in place of its decimals. Others leave rubbish there.
    let long = |field: &Descriptor<'_>| field.length + if field.letter == b'C' { field.decimals << 8 } else { 0 };
    if all.iter().map(long).sum::<usize>() < record_length {
        all.iter_mut().for_each(|field| field.length = long(field));
    }
    // A record starts with the mark of deletion.
    let mut end = 1;
    let ranges = all.iter().map(|field| {
        end += field.length;
        end - field.length..end
    });
    let placed: Vec<_> = all.iter().zip(ranges).collect();
    let slack = record_length.checked_sub(end).ok_or_else(|| damaged("its fields are longer than its records"))?;

    let flags =
        placed.iter().find(|(field, _)| field.letter == SYSTEM && field.name.eq_ignore_ascii_case(b"_NullFlags"));
    let mut bits = flags.map(|(_, range)| range.start * 8..range.end * 8);
    let mut next_bit = |is_needed: bool| {
        let bits = bits.as_mut().filter(|_| is_needed);
        bits.map(|bits| bits.next().ok_or_else(|| damaged("it has too few null flags"))).transpose()
    };
    let mut fields = Vec::new();
    for (descriptor, range) in placed.iter().filter(|(field, _)| field.letter != SYSTEM) {
        let kind = Kind::of(descriptor, layout, flags.is_some())?;
        let short_bit = next_bit(matches!(kind, Kind::Varchar | Kind::Varbinary))?;
        let null_bit = next_bit(descriptor.flags & NULLABLE != 0)?;
        fields.push(Field { name: descriptor.name.into(), kind, range: range.clone(), short_bit, null_bit });
    }
    Ok((fields, slack))
}

impl Field {
    /// The field's bytes, or `None` if it is flagged as null. Text comes without its padding.
    #[inline(always)]
    pub fn bytes<'r>(&self, record: &'r [u8]) -> Option<&'r [u8]> {
        let is_set = |bit: Option<usize>| bit.is_some_and(|bit| record[bit / 8] >> (bit % 8) & 1 == 1);
        Some(match &record[self.range.clone()] {
            _ if is_set(self.null_bit) => return None,
            padded if self.kind == Kind::Character => unpadded(padded),
            [value @ .., length] if is_set(self.short_bit) => &value[..value.len().min(usize::from(*length))],
            whole => whole,
        })
    }

    pub fn length(&self) -> usize {
        self.range.len()
    }
}

impl Kind {
    fn of(field: &Descriptor<'_>, layout: Layout, has_flags: bool) -> Result<Self> {
        let is_sortable = layout == Layout::Dbase7;
        Ok(match (field.letter, field.length) {
            (b'C', _) => Self::Character,
            (b'V', _) if has_flags => Self::Varchar,
            (b'Q', _) if has_flags => Self::Varbinary,
            (b'N', _) if field.decimals == 0 => Self::Whole,
            (b'N', ..=WIDEST_DECIMAL) if field.decimals < field.length => Self::Decimal { scale: field.decimals as u8 },
            (b'N' | b'F', _) => Self::Float,
            (b'D', 8..) => Self::Date,
            (b'L', _) => Self::Logical,
            (b'I' | b'+', 4) if is_sortable => Self::SortableInteger,
            (b'O', 8) if is_sortable => Self::SortableDouble,
            (b'@', 8) if is_sortable => Self::SortableTimestamp,
            (b'I' | b'+', 4) if field.decimals == 0 => Self::Integer,
            (b'B' | b'O', 8) => Self::Double,
            (b'Y', 8) => Self::Currency,
            (b'T' | b'@', 8) => Self::DateTime,
            (b'M' | b'B' | b'G' | b'P' | b'W', _) => Self::Memo,
            (letter, _) if !letter.is_ascii_graphic() => return Err(damaged("its list of fields is unreadable")),
            (letter, length) => {
                return Err(Error::unsupported_format(format_args!(
                    "the field \"{}\" has the type {}({length}, {}), which is not read; export the table as CSV",
                    field.name.escape_ascii(),
                    char::from(letter),
                    field.decimals
                )));
            }
        })
    }

    pub fn column_type(self) -> ColumnType {
        match self {
            Self::Character | Self::Varchar | Self::Memo => ColumnType::Text,
            Self::Varbinary => ColumnType::Bytes,
            Self::Whole | Self::Integer | Self::SortableInteger => ColumnType::Int,
            Self::Decimal { scale } => ColumnType::Decimal { scale },
            Self::Currency => ColumnType::Decimal { scale: 4 },
            Self::Float | Self::Double | Self::SortableDouble => ColumnType::Float,
            Self::Date => ColumnType::Date,
            Self::Logical => ColumnType::Bool,
            Self::DateTime | Self::SortableTimestamp => ColumnType::Timestamp,
        }
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Character | Self::Varchar)
    }
}
