//! The sets of value labels, which end the file.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rowgate_sdk::Result;
use rowgate_statistics::{Code, Decoder, Labels, Source, damaged};

use crate::dictionary::{Dictionary, until_nul};
use crate::release::Release;

/// Old disks and transfers filled a file's last block with NUL or Ctrl-Z.
const MOST_PADDING: u64 = 512;

/// The sets that some variable uses, by name.
pub fn read(
    source: &mut Source,
    dictionary: &Dictionary,
    decoder: &mut Decoder,
) -> Result<BTreeMap<Vec<u8>, Rc<Labels>>> {
    let release = dictionary.release;
    let used: BTreeSet<_> = dictionary.fields.iter().map(|field| &field.label_set).collect();
    let mut sets = BTreeMap::new();
    release.tag(source, "<value_labels>")?;
    while has_another(source, release) {
        release.tag(source, "<lbl>")?;
        let is_fixed = release.0 < 108;
        let size = source.unsigned(if is_fixed { 2 } else { 4 })?;
        let name = until_nul(source.take(release.name_bytes())?).to_vec();
        source.skip(if is_fixed { 1 } else { 3 })?;
        let mut table = source.part(if is_fixed { size * 10 } else { size })?;
        let entries = if is_fixed { fixed_entries(&mut table, size) } else { entries(&mut table) }?;
        release.tag(source, "</lbl>")?;
        if name.is_empty() && !release.has_tags() {
            return Err(damaged("what follows its data is no set of value labels"));
        }
        if !name.is_empty() && used.contains(&name) {
            let labels = entries.into_iter().map(|(value, label)| Ok((code(value, release), decoder.string(label)?)));
            sets.insert(name, Rc::new(labels.collect::<Result<_>>()?));
        }
    }
    release.tag(source, "</value_labels>")?;
    Ok(sets)
}

fn has_another(source: &mut Source, release: Release) -> bool {
    if release.has_tags() {
        return source.peek(5) == b"<lbl>";
    }
    source.left() >= MOST_PADDING || source.peek(MOST_PADDING).iter().any(|byte| !matches!(byte, 0 | 0x1a))
}

/// Before release 108: the values, and then eight bytes for each label.
fn fixed_entries(table: &mut Source, count: u64) -> Result<Vec<(i32, &[u8])>> {
    let values = (0..count).map(|_| Ok(i32::from(table.unsigned(2)? as i16))).collect::<Result<Vec<_>>>()?;
    Ok(values.into_iter().zip(table.take(count * 8)?.chunks(8).map(until_nul)).collect())
}

/// Each label's offset, the values, and then the text.
fn entries(table: &mut Source) -> Result<Vec<(i32, &[u8])>> {
    let mut room = table.left();
    let (count, text_bytes) = (table.unsigned(4)?, table.unsigned(4)?);
    let (mut offsets, mut values) = (table.part(count * 4)?, table.part(count * 4)?);
    let text = table.take(text_bytes)?;
    let entry = |_| {
        let label = text.get(offsets.unsigned(4)? as usize..).map(until_nul);
        let label = label.ok_or_else(|| damaged("a value label lies outside its set"))?;
        // Every entry could point at the same long text, and each would be a copy.
        room = room.checked_sub(label.len() as u64).ok_or_else(|| damaged("its value labels overlap"))?;
        Ok((values.i32()?, label))
    };
    (0..count).map(entry).collect()
}

/// A missing value may have a label too, and is spelt as in Stata.
fn code(value: i32, release: Release) -> Code {
    match i64::from(value) - i64::from(release.largest().long) {
        ..=0 => Code::number(value.into()),
        1 => Code::Text(".".into()),
        above => Code::Text(format!(".{}", char::from(b'a' + (above - 2) as u8))),
    }
}
