//! Nested values as JSON text.

use rowgate_sdk::{Limits, Result};
use rowgate_values::records;

use crate::column::{Column, Values};
use crate::damaged;

/// Keeps its buffers from one value to the next.
pub struct Json {
    text: String,
    scratch: String,
    limits: Limits,
}

impl Json {
    pub fn new(limits: Limits) -> Self {
        Self { text: String::new(), scratch: String::new(), limits }
    }

    /// The next of `values`, which is known to be present.
    pub fn format(&mut self, values: &mut Values<'_>) -> Result<&str> {
        self.text.clear();
        self.value(values)?;
        Ok(&self.text)
    }

    fn value(&mut self, values: &mut Values<'_>) -> Result {
        match values {
            Values::Scalar(scalar) => scalar.emit(&mut self.scratch, &mut self.text)?,
            Values::Struct(members) => {
                self.text.push('{');
                for (field, member) in members {
                    self.member(&field.key, member, ",")?;
                }
                records::close(&mut self.text, '}');
            }
            Values::List { lengths, item } => {
                self.text.push('[');
                for _ in 0..lengths.count()? {
                    self.member("", item, ",")?;
                }
                records::close(&mut self.text, ']');
            }
            Values::Map { lengths, entry, has_text_keys: true } => {
                self.text.push('{');
                for _ in 0..lengths.count()? {
                    self.member("", &mut entry[0], "")?;
                    if !self.text.ends_with('"') {
                        return Err(damaged("a map has a null key"));
                    }
                    self.member(":", &mut entry[1], ",")?;
                }
                records::close(&mut self.text, '}');
            }
            Values::Map { lengths, entry, has_text_keys: false } => {
                self.text.push('[');
                for _ in 0..lengths.count()? {
                    self.member("{\"key\":", &mut entry[0], ",")?;
                    self.member("\"value\":", &mut entry[1], "},")?;
                }
                records::close(&mut self.text, ']');
            }
            Values::Union { tags, branches } => {
                let branch = branches.get_mut(usize::from(tags.next()? as u8));
                self.member("", branch.ok_or_else(|| damaged("a union's value has no type"))?, "")?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn member(&mut self, before: &str, column: &mut Column<'_>, after: &str) -> Result {
        records::check_length(&self.text, &self.limits)?;
        self.text.push_str(before);
        if column.presence.next()? {
            self.value(&mut column.values)?;
        } else {
            self.text.push_str("null");
        }
        self.text.push_str(after);
        Ok(())
    }
}
