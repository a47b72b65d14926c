//! Nested values as JSON text.

use rowgate_sdk::{Cell, Error, Limits, Result};
use rowgate_values::records::{self, Sink};
use serde_json::value::RawValue;

use crate::damaged;
use crate::view::{Values, View};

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

    pub fn format(&mut self, view: &View<'_>, row: usize) -> Result<&str> {
        self.text.clear();
        self.value(view, row, 0)?;
        Ok(&self.text)
    }

    fn value(&mut self, view: &View<'_>, row: usize, depth: u64) -> Result {
        records::check_length(&self.text, &self.limits)?;
        match &view.values {
            _ if view.is_null(row) => self.text.take(Cell::Null),
            Values::Null => self.text.take(Cell::Null),
            Values::Bool(values) => self.text.take(Cell::Bool(values.value(row))),
            Values::Int(values) => self.text.take(Cell::Int(values.get(row))),
            Values::Double(values) => self.text.take(Cell::Float(f64::from_le_bytes(values[row]))),
            Values::Text(values) => self.text.take(Cell::String(utf8(values.get(row))?)),
            Values::Json(values) => self.embed(utf8(values.get(row))?, depth)?,
            Values::Scalar(scalar) => scalar.emit(row, &mut self.scratch, &mut self.text)?,
            Values::Encoded(lookup, values) => self.value(values, lookup.get(row), depth)?,
            Values::List(spans, items) => {
                self.enclose(['[', ']'], spans.get(row), |json, item| json.value(items, item, depth + 1))?;
            }
            Values::Object(spans, parts) => {
                self.enclose(['{', '}'], spans.get(row), |json, entry| json.entry(parts, entry, depth + 1))?;
            }
            Values::Struct(members) => self.enclose(['{', '}'], members.iter(), |json, (key, member)| {
                json.text.push_str(key);
                json.value(member, row, depth + 1)
            })?,
            Values::Union { tags, offsets, members } => {
                let member = members.iter().find(|(tag, _)| i64::from(*tag) == tags.get(row));
                let (_, member) = member.ok_or_else(|| damaged("a union's value has no type"))?;
                self.value(member, offsets.map_or(row, |offsets| offsets.get(row) as usize), depth)?;
            }
        }
        Ok(())
    }

    fn enclose<T>(
        &mut self,
        [open, close]: [char; 2],
        items: impl Iterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> Result,
    ) -> Result {
        self.text.push(open);
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.text.push(',');
            }
            write(self, item)?;
        }
        self.text.push(close);
        Ok(())
    }

    fn entry(&mut self, [keys, values]: &[View<'_>; 2], entry: usize, depth: u64) -> Result {
        self.value(keys, entry, depth)?;
        if !self.text.ends_with('"') {
            return Err(damaged("a map has a null key"));
        }
        self.text.push(':');
        self.value(values, entry, depth)
    }

    /// Text that the file says is JSON already.
    fn embed(&mut self, text: &str, depth: u64) -> Result {
        let value: &RawValue = serde_json::from_str(text).map_err(|error| {
            Error::malformed(format_args!("a JSON column holds invalid JSON ({error}); export that column as text"))
        })?;
        if depth + deepest(value.get()) > self.limits.nesting {
            return Err(records::too_deep());
        }
        self.text.push_str(value.get());
        Ok(())
    }
}

fn utf8(bytes: &[u8]) -> Result<&str> {
    str::from_utf8(bytes).map_err(|_| damaged("text is not UTF-8"))
}

fn deepest(valid_json: &str) -> u64 {
    let (mut depth, mut deepest, mut in_string) = (0, 0, false);
    let mut bytes = valid_json.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => {
                depth += 1;
                deepest = deepest.max(depth);
            }
            b']' | b'}' if !in_string => depth -= 1,
            _ => {}
        }
    }
    deepest
}
