//! A stripe's footer: where each column's streams are, and how they are encoded.

use std::ops::Range;
use std::rc::Rc;

use rowgate_sdk::Result;

use crate::damaged;
use crate::protobuf::Message;
use crate::runs::{Encoding, Runs, Sign};
use crate::stream::{Source, Stream};
use crate::tail::{StripeEntry, Tail};

const STREAMS: u64 = 1;
const ENCODINGS: u64 = 2;
const ZONE: u64 = 3;

pub struct Stripe {
    /// By the id of their type.
    pub columns: Vec<Streams>,
    /// The writer's time zone.
    pub zone: Option<String>,
}

/// The kinds of stream that hold values, by their numbers. Higher ones are indexes.
#[derive(Clone, Copy)]
pub enum Part {
    Present = 0,
    Data = 1,
    Length = 2,
    Dictionary = 3,
    Secondary = 5,
}

/// One column's. Writers may leave out a stream that is empty.
pub struct Streams {
    source: Rc<Source>,
    places: [Range<u64>; Part::Secondary as usize + 1],
    is_v2: bool,
    pub dictionary_size: Option<u64>,
}

impl Stripe {
    pub fn read(entry: &StripeEntry, tail: &Tail) -> Result<Self> {
        let bytes = Stream::new(&tail.source, entry.footer.clone()).read_to_end()?;
        let footer = Message::parse(&bytes)?;
        let encodings = footer.messages(ENCODINGS).take(tail.type_count);
        let mut columns = encodings.map(|encoding| Streams::new(encoding?, tail)).collect::<Result<Vec<_>>>()?;
        if columns.len() < tail.type_count {
            return Err(damaged("a stripe lacks some of the columns"));
        }
        let mut start = entry.streams.start;
        for stream in footer.messages(STREAMS) {
            let stream = stream?;
            let [part, column, length] = [1, 2, 3].map(|id| stream.number(id).unwrap_or(0));
            if length > entry.streams.end - start {
                return Err(damaged("a stream goes past the end of its stripe"));
            }
            let find = |column: u64, part: u64| Some((usize::try_from(column).ok()?, usize::try_from(part).ok()?));
            let place = find(column, part).and_then(|(column, part)| columns.get_mut(column)?.places.get_mut(part));
            if place.is_some_and(|place| !std::mem::replace(place, start..start + length).is_empty()) {
                return Err(damaged("a stripe has the same stream twice"));
            }
            start += length;
        }
        let zone = footer.strings(ZONE).last().filter(|name| !name.is_empty());
        Ok(Self { columns, zone: zone.map(|name| String::from_utf8_lossy(name).into()) })
    }
}

impl Streams {
    fn new(encoding: Message<'_>, tail: &Tail) -> Result<Self> {
        let [kind, dictionary_size] = [1, 2].map(|id| encoding.number(id).unwrap_or(0));
        let (is_v2, has_dictionary) = match kind {
            0 | 1 => (false, kind == 1),
            2 | 3 => (true, kind == 3),
            _ => return Err(damaged("a column has an unknown encoding")),
        };
        let dictionary_size = has_dictionary.then_some(dictionary_size);
        Ok(Self { source: tail.source.clone(), places: Default::default(), is_v2, dictionary_size })
    }

    pub fn has(&self, part: Part) -> bool {
        !self.places[part as usize].is_empty()
    }

    pub fn open(&self, part: Part) -> Stream {
        Stream::new(&self.source, self.places[part as usize].clone())
    }

    pub fn runs(&self, part: Part, encoding: Encoding) -> Runs {
        Runs::new(self.open(part), encoding)
    }

    pub fn integers(&self, part: Part, sign: Sign) -> Runs {
        self.runs(part, if self.is_v2 { Encoding::V2(sign) } else { Encoding::V1(sign) })
    }
}
