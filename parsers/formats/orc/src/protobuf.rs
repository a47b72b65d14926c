//! As much of Protocol Buffers as ORC's metadata needs. Lists are walked in place, so a long one takes no memory.

use rowgate_sdk::Result;

use crate::damaged;

/// Each look-up walks the message. As the format has it, a field of an unexpected kind is passed over.
#[derive(Clone, Copy)]
pub struct Message<'a>(&'a [u8]);

enum Value<'a> {
    Number(u64),
    Bytes(&'a [u8]),
    Fixed,
}

impl<'a> Message<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut rest = bytes;
        while !rest.is_empty() {
            field(&mut rest).ok_or_else(|| damaged("it is cut off, or its metadata cannot be decoded"))?;
        }
        Ok(Self(bytes))
    }

    pub fn number(self, id: u64) -> Option<u64> {
        self.values(id).filter_map(|value| if let Value::Number(number) = value { Some(number) } else { None }).last()
    }

    /// A list of numbers may be packed into one field, or repeat it.
    pub fn numbers(self, id: u64) -> impl Iterator<Item = u64> + use<'a> {
        self.values(id).flat_map(|value| {
            let (single, mut packed) = match value {
                Value::Number(number) => (Some(number), &[][..]),
                Value::Bytes(packed) => (None, packed),
                Value::Fixed => (None, &[][..]),
            };
            single.into_iter().chain(std::iter::from_fn(move || varint(&mut packed)))
        })
    }

    pub fn strings(self, id: u64) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.values(id).filter_map(|value| if let Value::Bytes(bytes) = value { Some(bytes) } else { None })
    }

    pub fn messages(self, id: u64) -> impl Iterator<Item = Result<Self>> + use<'a> {
        self.strings(id).map(Self::parse)
    }

    fn values(self, id: u64) -> impl Iterator<Item = Value<'a>> + use<'a> {
        let mut rest = self.0;
        std::iter::from_fn(move || field(&mut rest)).filter_map(move |(found, value)| (found == id).then_some(value))
    }
}

fn field<'a>(rest: &mut &'a [u8]) -> Option<(u64, Value<'a>)> {
    let tag = varint(rest).filter(|tag| tag >> 3 > 0)?;
    let value = match tag & 7 {
        0 => Value::Number(varint(rest)?),
        1 => rest.split_off(..8).map(|_| Value::Fixed)?,
        2 => {
            let length: usize = varint(rest)?.try_into().ok()?;
            Value::Bytes(rest.split_off(..length)?)
        }
        5 => rest.split_off(..4).map(|_| Value::Fixed)?,
        _ => return None,
    };
    Some((tag >> 3, value))
}

fn varint(rest: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *rest.split_off_first()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}
