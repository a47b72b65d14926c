//! What the two formats have in common: variables, and rows of fixed width that become cells.

use std::ops::Range;

use rowgate_sdk::{
    Cell, Column, ColumnType, Error, Options, Output, Result, Table, TableWriter, TextKind, Warning, WarningCode,
};
use rowgate_values::padding::unpadded;

use crate::damaged;
use crate::number::Floats;
use crate::temporal::Temporal;
use crate::text::Decoder;

pub struct Dataset<'a> {
    pub variables: Vec<Variable>,
    pub floats: Floats,
    /// SAS's number for the encoding, or 0 if the file has none.
    pub encoding_code: u8,
    pub rows: &'a dyn Rows,
}

/// A column. Its texts are in the file's encoding.
pub struct Variable {
    pub name: Vec<u8>,
    pub label: Vec<u8>,
    pub format: Vec<u8>,
    pub is_text: bool,
    /// Its bytes in a row.
    pub place: Range<usize>,
}

/// Takes a row's number and bytes.
pub type Visit<'a> = &'a mut dyn FnMut(u32, &[u8]) -> Result;

pub trait Rows {
    /// Visits every row in order, and returns what the uploader should know of them. Each row has room for every
    /// variable. One walk may begin while another is under way.
    fn walk(&self, visit: Visit<'_>) -> Result<Vec<Warning>>;
}

enum Kind {
    Text,
    Number,
    Temporal(Temporal),
}

struct Field {
    kind: Kind,
    place: Range<usize>,
    /// From 1.
    position: u32,
    has_warned: bool,
}

impl Dataset<'_> {
    pub fn write(&self, table: Table, options: &Options, output: &mut Output) -> Result {
        if self.variables.is_empty() {
            return Err(Error::empty("the SAS data set has no variables; send one that holds data"));
        }
        let fields = (1..).zip(&self.variables).map(|(position, variable)| Field::new(variable, position));
        let mut fields = fields.collect::<Result<Vec<_>>>()?;
        let mut decoder = Decoder::new(self, options)?;
        let mut table = output.table(table)?;
        for (variable, field) in self.variables.iter().zip(&fields) {
            let name = decoder.decode_lossily(&variable.name, field.position, table.output())?;
            let label = decoder.decode_lossily(&variable.label, field.position, table.output())?;
            table.add_column(Column::new(name).of_type(field.column_type()).label(&label))?;
        }
        let warnings =
            self.rows.walk(&mut |number, row| self.write_row(number, row, &mut fields, &mut decoder, &mut table))?;
        warnings.into_iter().try_for_each(|warning| table.output().warn(warning))
    }

    fn write_row(
        &self,
        number: u32,
        row: &[u8],
        fields: &mut [Field],
        decoder: &mut Decoder<'_>,
        table: &mut TableWriter<'_>,
    ) -> Result {
        for field in fields {
            let bytes = &row[field.place.clone()];
            match field.kind {
                Kind::Number => match self.floats.read(bytes) {
                    Some(value) => table.push(Cell::Float(value)),
                    None => table.push(Cell::Null),
                },
                Kind::Temporal(temporal) => match self.floats.read(bytes).map(|value| (value, temporal.cell(value))) {
                    Some((_, Some(cell))) => table.push(cell),
                    Some((value, None)) => {
                        let message =
                            "a value is beyond the range of its date or time format, and was kept as a number";
                        field.warn(number, message, table.output())?;
                        table.push(Cell::Float(value));
                    }
                    None => table.push(Cell::Null),
                },
                Kind::Text => match unpadded(bytes) {
                    // Blank is how SAS spells missing text.
                    [] => table.push(Cell::Null),
                    text if text.is_ascii() => table.push_text(TextKind::String, text),
                    text => {
                        let Some(decoded) = decoder.decode(text, table.output())? else {
                            let reason = decoder.explain_failure(field.position);
                            return table.bad_row(number, reason, &String::from_utf8_lossy(text));
                        };
                        if decoded.is_cut {
                            let message = "a text ends in part of a character, which was left out; \
                                           SAS cuts text at a number of bytes";
                            field.warn(number, message, table.output())?;
                        }
                        table.push(Cell::String(decoded.text));
                    }
                },
            }
        }
        table.end_row(number)
    }
}

impl Field {
    fn new(variable: &Variable, position: u32) -> Result<Self> {
        let width = variable.place.len();
        if !variable.is_text && !(2..=8).contains(&width) {
            return Err(damaged(format_args!("a number is said to have {width} bytes")).at_column(position));
        }
        let kind = match Temporal::of_format(&variable.format) {
            _ if variable.is_text => Kind::Text,
            Some(temporal) => Kind::Temporal(temporal),
            None => Kind::Number,
        };
        Ok(Self { kind, place: variable.place.clone(), position, has_warned: false })
    }

    fn column_type(&self) -> ColumnType {
        match self.kind {
            Kind::Text => ColumnType::Text,
            Kind::Number => ColumnType::Float,
            Kind::Temporal(temporal) => temporal.column_type(),
        }
    }

    /// Only once, since a warning costs far more fuel than a cell earns.
    #[cold]
    fn warn(&mut self, row: u32, message: &str, output: &mut Output) -> Result {
        if std::mem::replace(&mut self.has_warned, true) {
            return Ok(());
        }
        output.warn(Warning::new(WarningCode::BadCell, message).at_row(row).at_column(self.position))
    }
}
