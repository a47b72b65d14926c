//! The variables, put together from the records that later versions added to describe them.

use std::collections::{BTreeMap, VecDeque};
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use rowgate_sdk::{ColumnType, Error, Limit, Limits, Result};
use rowgate_statistics::{Code, Decoder, Labels, Source, Variable, damaged};
use rowgate_values::padding::unpadded;

use crate::dates;
use crate::records::{Header, LabelSet, Records, Segment};

/// A very long string has a segment for every 252 bytes of its width, though each but the last holds 255.
pub const SEGMENT_BYTES: usize = 255;
const WIDTH_PER_SEGMENT: usize = 252;
/// A variable with several sets of labels gets a copy of them all, so thousands that share two could fill the memory.
const MOST_COPIED_LABELS: usize = 200_000;

pub struct Dictionary {
    pub variables: Vec<Variable>,
    /// One for each variable.
    pub fields: Vec<Field>,
    /// Whether it has labels or missing values for a variable that is not there.
    pub has_strays: bool,
}

/// Where a variable's values are, and which of them its author declared missing.
pub struct Field {
    pub units: Range<usize>,
    pub kind: Kind,
}

pub enum Kind {
    Number { missing: Vec<RangeInclusive<f64>> },
    Text { width: usize, is_segmented: bool, missing: Vec<Vec<u8>> },
}

impl Dictionary {
    pub fn new(records: Records, decoder: &mut Decoder, limits: &Limits) -> Result<Self> {
        let mut dictionary = Self { variables: Vec::new(), fields: Vec::new(), has_strays: false };
        let (mut long_names, mut widths) = (pairs(&records.long_names), pairs(&records.very_long_strings));
        let mut by_name = BTreeMap::new();
        let mut segments = records.segments.iter();
        while let Some(first) = segments.next() {
            if dictionary.fields.len() as u64 == limits.columns {
                return Err(Error::limit_exceeded(Limit::Columns, "the file has too many variables"));
            }
            let key = first.short_name.to_ascii_uppercase();
            let mut field = Field::new(first, records.header);
            if let Some(width) = widths.get_mut(&key).filter(|_| first.width > 0).and_then(VecDeque::pop_front) {
                field.join(width, &mut segments)?;
            }
            let name = long_names.get_mut(&key).and_then(VecDeque::pop_front).unwrap_or(&first.short_name);
            by_name.entry(key).or_insert(dictionary.fields.len());
            by_name.insert(name.to_ascii_uppercase(), dictionary.fields.len());
            let (declared, convert) = match dates::meaning(first.format) {
                _ if first.width > 0 => (ColumnType::Text, None),
                Some((declared, convert)) => (declared, Some(convert)),
                None => (ColumnType::Float, None),
            };
            let (name, label) = (decoder.string(name)?, decoder.string(unpadded(&first.label))?);
            dictionary.variables.push(Variable { name, label, declared, convert, labels: None });
            dictionary.fields.push(field);
        }
        if widths.values().any(|unused| !unused.is_empty()) {
            return Err(damaged("a very long string has no variable"));
        }

        let mut copies_left = MOST_COPIED_LABELS;
        for set in &records.label_sets {
            dictionary.add_labels(set, records.header, decoder, &mut copies_left)?;
        }
        for mut record in records.long_string_labels {
            while record.left() > 0 {
                let index = by_name.get(&record.counted(4)?.to_ascii_uppercase());
                let labels = long_string_labels(&mut record, decoder)?;
                match index {
                    Some(index) => dictionary.variables[*index].labels = Some(Rc::new(labels)),
                    None => dictionary.has_strays = true,
                }
            }
        }
        for mut record in records.long_string_missing {
            while record.left() > 0 {
                let index = by_name.get(&record.counted(4)?.to_ascii_uppercase());
                let values = long_string_missing(&mut record)?;
                match index.map(|index| &mut dictionary.fields[*index].kind) {
                    Some(Kind::Text { missing, .. }) => *missing = values,
                    _ => dictionary.has_strays = true,
                }
            }
        }
        Ok(dictionary)
    }

    fn add_labels(&mut self, set: &LabelSet, header: Header, decoder: &mut Decoder, copies_left: &mut usize) -> Result {
        // Only the variable shows whether the values are numbers or text.
        let mut by_kind: [Option<Rc<Labels>>; 2] = [None, None];
        for position in &set.positions {
            let Ok(index) = self.fields.binary_search_by_key(position, |field| field.units.start + 1) else {
                self.has_strays = true;
                continue;
            };
            let is_text = matches!(self.fields[index].kind, Kind::Text { .. });
            let labels = match &mut by_kind[usize::from(is_text)] {
                Some(labels) => labels,
                unread => unread.insert(Rc::new(decode_labels(set, is_text, header, decoder)?)),
            };
            match &mut self.variables[index].labels {
                Some(earlier) => {
                    let copies = labels.len() + if Rc::strong_count(earlier) > 1 { earlier.len() } else { 0 };
                    *copies_left =
                        copies_left.checked_sub(copies).ok_or_else(|| damaged("it repeats its value labels"))?;
                    Rc::make_mut(earlier).extend(Labels::clone(labels));
                }
                none => *none = Some(labels.clone()),
            }
        }
        Ok(())
    }
}

impl Field {
    fn new(segment: &Segment, header: Header) -> Self {
        let kind = if segment.width == 0 {
            let numbers: Vec<_> = segment.missing.iter().map(|unit| header.number(*unit)).collect();
            let (range, values) = numbers.split_at(if segment.has_range { 2 } else { 0 });
            let range = range.first_chunk().map(|[low, high]| *low..=*high);
            Kind::Number { missing: values.iter().map(|value| *value..=*value).chain(range).collect() }
        } else {
            let missing = segment.missing.iter().map(|unit| unpadded(unit).into()).collect();
            Kind::Text { width: segment.width, is_segmented: false, missing }
        };
        Self { units: segment.start..segment.start + segment.units(), kind }
    }

    /// Takes in the further segments of a string whose width is `stated`, in digits.
    fn join<'s>(&mut self, stated: &[u8], segments: &mut impl Iterator<Item = &'s Segment>) -> Result {
        let misfit = || damaged("a very long string does not fit its segments");
        let stated: usize = String::from_utf8_lossy(stated).trim().parse().map_err(|_| misfit())?;
        let Kind::Text { width, is_segmented, .. } = &mut self.kind else { return Err(misfit()) };
        if stated <= *width {
            return Ok(());
        }
        let (mut last_width, mut room) = (*width, *width);
        for _ in 1..stated.div_ceil(WIDTH_PER_SEGMENT) {
            let next = segments.next().filter(|next| next.width > 0 && last_width == SEGMENT_BYTES);
            let next = next.ok_or_else(misfit)?;
            (last_width, room, self.units.end) = (next.width, room + next.width, next.start + next.units());
        }
        (*width, *is_segmented) = (stated, true);
        if room < stated { Err(misfit()) } else { Ok(()) }
    }
}

/// The values under each short name. Some writers repeat a short name, and then only the order tells them apart.
fn pairs(list: &[u8]) -> BTreeMap<Vec<u8>, VecDeque<&[u8]>> {
    let mut pairs = BTreeMap::<_, VecDeque<_>>::new();
    for pair in list.split(|byte| *byte == b'\t') {
        if let Some(at) = pair.iter().position(|byte| *byte == b'=') {
            pairs.entry(unpadded(&pair[..at]).to_ascii_uppercase()).or_default().push_back(unpadded(&pair[at + 1..]));
        }
    }
    pairs
}

fn decode_labels(set: &LabelSet, is_text: bool, header: Header, decoder: &mut Decoder) -> Result<Labels> {
    let mut labels = Labels::new();
    for (unit, label) in &set.labels {
        let code =
            if is_text { Code::Text(decoder.string(unpadded(unit))?) } else { Code::number(header.number(*unit)) };
        labels.insert(code, decoder.string(unpadded(label))?);
    }
    Ok(labels)
}

fn long_string_labels(record: &mut Source, decoder: &mut Decoder) -> Result<Labels> {
    let (_width, count) = (record.i32()?, record.unsigned(4)?);
    let mut string = || decoder.string(unpadded(record.counted(4)?));
    (0..count).map(|_| Ok((Code::Text(string()?), string()?))).collect()
}

fn long_string_missing(record: &mut Source) -> Result<Vec<Vec<u8>>> {
    let count = record.unsigned(1)?;
    let stored_length = record.peek(4).to_vec();
    let length = record.unsigned(4)?;
    let value = |_| {
        // Old versions of PSPP and ReadStat repeat the length before each value.
        if record.peek(4) == stored_length {
            record.skip(4)?;
        }
        Ok(unpadded(record.take(length)?).into())
    };
    (0..count).map(value).collect()
}
