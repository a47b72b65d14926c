//! What a schema's types mean as columns.

use rowgate_sdk::{Column, ColumnType, Inner};

use crate::types::{Scalar, Schema, Type};

/// A record can be used many times over, so a short schema can spell out billions of parts. Each is charged its name and
/// this much, and what lies beyond the budget stays json.
const PART_BYTES: usize = 64;
const BUDGET_BYTES: usize = 1 << 20;

pub struct Declarer<'s> {
    schema: &'s Schema,
    bytes_left: usize,
    /// The records around the part in hand. One that holds itself is json from there on.
    open_records: Vec<usize>,
}

impl<'s> Declarer<'s> {
    pub fn new(schema: &'s Schema, wants_inner_types: bool) -> Self {
        Self { schema, bytes_left: if wants_inner_types { BUDGET_BYTES } else { 0 }, open_records: Vec::new() }
    }

    pub fn column(&mut self, name: &str, kind: &Type) -> Column {
        self.part(name, kind, 0)
    }

    fn part(&mut self, name: &str, kind: &Type, depth: usize) -> Column {
        let column = Column::new(name);
        match (self.inner(kind.without_null(), depth), kind.column_type()) {
            (Some(inner), _) => column.holding(inner),
            _ if depth > 0 && matches!(kind.without_null(), Type::Scalar(Scalar::Float)) => {
                column.of_type(ColumnType::Float32)
            }
            (None, Some(declared)) => column.of_type(declared),
            (None, None) => column,
        }
    }

    fn inner(&mut self, kind: &Type, depth: usize) -> Option<Inner> {
        match kind {
            _ if depth == Inner::MAX_DEPTH => None,
            Type::Array(item) => {
                self.charge(PART_BYTES)?;
                Some(Inner::List(self.part("", item, depth + 1)))
            }
            Type::Map(value) => {
                self.charge(2 * PART_BYTES)?;
                Some(Inner::Map(Column::new("").of_type(ColumnType::Text), self.part("", value, depth + 1)))
            }
            Type::Record(index) if !self.open_records.contains(index) => {
                let fields = &self.schema.records[*index];
                fields.iter().try_for_each(|field| self.charge(PART_BYTES + field.name.len()))?;
                self.open_records.push(*index);
                let parts = fields.iter().map(|field| self.part(&field.name, &field.kind, depth + 1)).collect();
                self.open_records.pop();
                Some(Inner::Struct(parts))
            }
            _ => None,
        }
    }

    fn charge(&mut self, bytes: usize) -> Option<()> {
        self.bytes_left = self.bytes_left.checked_sub(bytes)?;
        Some(())
    }
}
