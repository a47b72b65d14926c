//! Nested values as JSON text.

use rowgate_sdk::Limits;
use rowgate_values::{format, records};

use crate::cursor::{Cursor, Step};
use crate::types::{Schema, Type};

/// Keeps its buffers from one value to the next.
pub struct Json<'s> {
    schema: &'s Schema,
    text: String,
    scratch: String,
    limits: Limits,
}

impl<'s> Json<'s> {
    pub fn new(schema: &'s Schema, limits: Limits) -> Self {
        Self { schema, text: String::new(), scratch: String::new(), limits }
    }

    pub fn format(&mut self, kind: &Type, cursor: &mut Cursor<'_>) -> Step<&str> {
        self.text.clear();
        self.value(kind, cursor, 0)?;
        Ok(&self.text)
    }

    fn value(&mut self, kind: &Type, cursor: &mut Cursor<'_>, depth: u64) -> Step {
        records::check_length(&self.text, &self.limits)?;
        match kind {
            Type::Scalar(scalar) => scalar.emit(cursor, &mut self.scratch, &mut self.text)?,
            Type::Union(branches) => self.value(cursor.choice(branches)?, cursor, depth)?,
            // A record may hold itself, so only the values show how deep they go.
            _ if depth == self.limits.nesting => return Err(records::too_deep().into()),
            Type::Record(index) => {
                self.text.push('{');
                for field in &self.schema.records[*index] {
                    self.text.push_str(&field.key);
                    self.member(&field.kind, cursor, depth)?;
                }
                records::close(&mut self.text, '}');
            }
            Type::Array(item) => {
                self.text.push('[');
                cursor.items(|cursor| self.member(item, cursor, depth))?;
                records::close(&mut self.text, ']');
            }
            Type::Map(value) => {
                self.text.push('{');
                cursor.items(|cursor| {
                    format::json_string(&mut self.text, cursor.text()?);
                    self.text.push(':');
                    self.member(value, cursor, depth)
                })?;
                records::close(&mut self.text, '}');
            }
        }
        Ok(())
    }

    fn member(&mut self, kind: &Type, cursor: &mut Cursor<'_>, depth: u64) -> Step {
        self.value(kind, cursor, depth + 1)?;
        self.text.push(',');
        Ok(())
    }
}
