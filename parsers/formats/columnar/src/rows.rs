//! Batches of columns, turned into rows.

use arrow_array::RecordBatch;
use arrow_schema::Fields;
use rowgate_sdk::{Cell, Lender, Options, Output, Result, TableWriter, TextKind};
use rowgate_values::records;

use crate::json::Json;
use crate::view::{Ints, Values, View};
use crate::{columns, damaged};

pub struct Rows<'o> {
    table: TableWriter<'o>,
    fields: Fields,
    written: u32,
    buffers: Buffers,
}

struct Buffers {
    json: Json,
    scratch: String,
}

impl<'o> Rows<'o> {
    pub fn start(format: &str, fields: &Fields, count: u64, options: &Options, output: &'o mut Output) -> Result<Self> {
        let declare = if options.inner_types { columns::declare_in_full } else { columns::declare };
        let declared = fields.iter().map(|field| declare(field)).collect();
        let table = records::start(format, declared, count, options, output)?;
        let buffers = Buffers { json: Json::new(options.limits), scratch: String::new() };
        Ok(Self { table, fields: fields.clone(), written: 0, buffers })
    }

    /// Where the next batch starts, to place a refusal.
    pub fn next_number(&self) -> u32 {
        self.written.saturating_add(1)
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result {
        if batch.num_columns() != self.fields.len() {
            return Err(damaged("a batch does not have the schema's columns"));
        }
        let arrays: Vec<_> = batch.columns().iter().map(|array| array.to_data()).collect();
        let views = self.fields.iter().zip(&arrays).map(|(field, data)| View::new(field, data));
        let views = views.collect::<Result<Vec<_>>>()?;
        let mut table = self.table.lender();
        for row in 0..batch.num_rows() {
            self.written = self.written.saturating_add(1);
            for (index, view) in views.iter().enumerate() {
                if let Err(error) = push(view, row, &mut table, &mut self.buffers) {
                    return Err(error.at_row(self.written).at_column(index as u32 + 1));
                }
            }
            table.end_row(self.written)?;
        }
        table.finish()
    }
}

#[inline(always)]
fn push<'a>(mut view: &View<'a>, mut row: usize, table: &mut Lender<'_, '_, 'a>, buffers: &mut Buffers) -> Result {
    loop {
        match &view.values {
            _ if view.is_null(row) => table.push(Cell::Null),
            Values::Null => table.push(Cell::Null),
            Values::Bool(values) => table.push(Cell::Bool(values.value(row))),
            Values::Int(Ints::I64(values)) => table.lend_int(&values[row]),
            Values::Int(values) => table.push(Cell::Int(values.get(row))),
            Values::Double(values) => table.lend_float(&values[row]),
            Values::Text(values) => table.lend(TextKind::String, values.get(row)),
            Values::Scalar(scalar) => scalar.emit(row, &mut buffers.scratch, &mut **table)?,
            Values::Encoded(lookup, values) => {
                (view, row) = (values, lookup.get(row));
                continue;
            }
            _ => table.push(records::nested_cell(buffers.json.format(view, row)?)),
        }
        return Ok(());
    }
}
