//! Attributes. They hold no rows, but PyTables and pandas say in them what a dataset means.

use std::collections::BTreeMap;

use rowgate_sdk::Result;

use super::btree;
use super::dataset::Shape;
use super::datatype::Class;
use super::fields::{name, until_nul};
use super::file::File;
use super::fractal_heap::FractalHeap;
use super::global_heap::GlobalHeap;
use super::object::{CommittedTypes, Object, message, shared_messages};
use crate::damaged;
use crate::pickle::{self, Value};

#[derive(Default)]
pub struct Attributes {
    /// Only a single string or integer is decoded. Any other value is `Value::Other`.
    values: BTreeMap<String, Value>,
    /// The name of an attribute that would run code when it is unpickled.
    pub with_code: Option<String>,
}

impl Attributes {
    pub fn read(file: &File, object: &Object, types: &mut CommittedTypes, heap: &mut GlobalHeap<'_>) -> Result<Self> {
        let mut attributes = Self::default();
        for body in object.all(message::ATTRIBUTE) {
            attributes.add(file, body?, types, heap)?;
        }
        let Some(info) = object.first(message::ATTRIBUTE_INFO)? else { return Ok(attributes) };
        let mut info = file.fields(info);
        let (_, flags) = (info.uint(1)?, info.uint(1)?);
        info.skip(if flags & 1 != 0 { 2 } else { 0 })?;
        if let Some(dense) = info.optional_address()? {
            let dense = FractalHeap::read(file, dense)?;
            btree::visit_v2(file, info.address()?, &mut |mut record| {
                let (id, flags) = (record.take(8)?, record.uint(1)?);
                if flags & 2 != 0 {
                    Err(shared_messages())
                } else {
                    attributes.add(file, &dense.object(id)?, types, heap)
                }
            })?;
        }
        Ok(attributes)
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    /// `Value::None` if there is no such attribute.
    pub fn get(&self, name: &str) -> &Value {
        self.values.get(name).unwrap_or(&Value::None)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name).text()
    }

    fn add(&mut self, file: &File, body: &[u8], types: &mut CommittedTypes, heap: &mut GlobalHeap<'_>) -> Result {
        let mut fields = file.fields(body);
        let (version, flags) = (fields.uint(1)?, fields.uint(1)?);
        let sizes = [fields.uint(2)?, fields.uint(2)?, fields.uint(2)?];
        let (alignment, flags) = if version == 1 { (8, 0) } else { (1, flags) };
        if flags & 2 != 0 {
            return Err(shared_messages());
        }
        fields.skip(u64::from(version >= 3))?;
        let [key, datatype, shape] = sizes.map(|size| fields.take(size.next_multiple_of(alignment)));
        let key = name(until_nul(key?));
        let (datatype, shape) = (types.resolve(file, datatype?, flags & 1 != 0)?, Shape::parse(file.fields(shape?))?);

        let size = datatype.size as u64;
        let value = match (&datatype.class, shape.count()) {
            (Class::Int(int) | Class::Bits(int) | Class::Bool(int), 1) => Value::Int(int.get(fields.take(size)?)),
            (Class::Text { is_utf8, .. }, 1) => self.string(&key, fields.take(size)?, *is_utf8),
            (Class::HeapText { is_utf8 }, 1) => self.string(&key, heap.items(fields.take(size)?, 1)?, *is_utf8),
            // PyTables' empty string.
            (Class::Text { .. }, 0) => Value::Text("".into()),
            _ => Value::Other,
        };
        match self.values.insert(key, value) {
            Some(_) => Err(damaged("an object has two attributes with one name")),
            None => Ok(()),
        }
    }

    /// PyTables tries to unpickle every string that is marked as ASCII and ends in a full stop.
    fn string(&mut self, key: &str, bytes: &[u8], is_utf8: bool) -> Value {
        let may_be_pickle = !is_utf8 && bytes.iter().rfind(|byte| **byte != 0) == Some(&b'.');
        if may_be_pickle && pickle::runs_code(bytes) {
            self.with_code = Some(key.into());
        }
        let literal = if may_be_pickle { pickle::literal(bytes) } else { None };
        literal.unwrap_or_else(|| Value::Text(name(until_nul(bytes)).into()))
    }
}
