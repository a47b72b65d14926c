//! A Table Schema that describes what was read, in place of the rows: to edit, and then to enforce.

use serde_json::{Value, json};

use super::Rows;
use super::{Encoder, Payload, SpillBuffer};
use crate::model::column::Type;
use crate::model::problem::Result;
use crate::model::report::{ColumnFacts, Report};
use crate::value::text::NULL_WORDS;

pub struct InferredSchema {
    pub has_row_numbers: bool,
    pub spill: SpillBuffer,
}

impl Encoder for InferredSchema {
    fn write(&mut self, _: &Rows) -> Result {
        Ok(())
    }

    fn finish(mut self: Box<Self>, report: &Report) -> Result<Payload> {
        self.spill.buffer = format!("{:#}\n", describe(report, self.has_row_numbers)).into_bytes();
        self.spill.finish_headless()
    }

    fn bytes(&self) -> u64 {
        0
    }
}

fn describe(report: &Report, has_row_numbers: bool) -> Value {
    // A schema describes the file, so the columns that rowgate puts first are left out.
    let columns = report.columns.iter().skip(usize::from(report.is_joined()) + usize::from(has_row_numbers));
    let is_grid = report.read_as.contains_key("skip_rows");
    json!({"fields": columns.map(|column| field(column, is_grid)).collect::<Vec<_>>()})
}

fn field(column: &ColumnFacts, is_grid: bool) -> Value {
    let mut field = match column.kind {
        Type::Bool => json!({"type": "boolean"}),
        Type::Int => json!({"type": "integer"}),
        Type::Float => json!({"type": "number"}),
        Type::Decimal { precision, scale } => json!({"type": "number", "precision": precision, "scale": scale}),
        Type::Text | Type::Bytes => json!({"type": "string"}),
        Type::Date => json!({"type": "date", "format": "any"}),
        Type::Time(_) => json!({"type": "time", "format": "any"}),
        Type::Timestamp(_) => json!({"type": "datetime", "format": "any", "zoned": false}),
        Type::TimestampTz(_) => json!({"type": "datetime", "format": "any", "zoned": true}),
        Type::Duration(_) => json!({"type": "duration"}),
        Type::Json => json!({"type": "any", "format": "json"}),
    };
    for (option, keyword) in [("decimal", "decimalChar"), ("thousands", "groupChar"), ("date_order", "dateOrder")] {
        if let Some(value) = column.read_as.get(option).filter(|value| option != "decimal" || *value != ".") {
            field[keyword] = value.clone();
        }
    }
    if column.nulls > 0 && !matches!(column.kind, Type::Text | Type::Bytes | Type::Json) {
        field["missingValues"] = json!(NULL_WORDS);
    }
    // Records have a null of their own, and their empty text is a value.
    if !is_grid && matches!(column.kind, Type::Text | Type::Bytes) {
        field["missingValues"] = json!([]);
    }
    let keywords = field.as_object().into_iter().flatten().map(|(keyword, value)| (keyword.clone(), value.clone()));
    [("name".into(), json!(column.name))].into_iter().chain(keywords).collect::<serde_json::Map<_, _>>().into()
}
