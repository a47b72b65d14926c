//! An object that was chosen as the table. One pass finds its shape and its columns, and the next writes its rows.

use std::collections::BTreeSet;

use rowgate_sdk::{Column, Entry, Error, Limit, Output, Result, Warning, WarningCode};

use crate::columns::{self, Span};
use crate::record::LONE_SURROGATE;
use crate::shape::{Shape, Tally};
use crate::stream::{Source, Stream};
use crate::wrapper::{self, Place, WrappedArray};
use crate::{arrays, keyed, offers};

/// The column for the records' keys, or for the labels of pandas' rows.
const KEY_COLUMN: &str = "_key";

/// The object is listed after `arrays`, so that they keep their positions.
pub fn read(source: &Source, name: &str, place: Place, arrays: &[WrappedArray], output: &mut Output) -> Result {
    output.list_tables(&arrays.iter().map(|array| Entry::new(&array.name)).collect::<Vec<_>>())?;
    let mut stream = Stream::new(source);
    stream.skip_to(place.start)?;
    let outline = Outline::take(&mut stream, place.depth)?;
    let subject = offers::subject(name);
    let shape = outline.tally.shape().ok_or_else(|| {
        let remedy = match arrays.first() {
            Some(array) => format!("set `table` to an array, such as \"{:.60}\"", array.name),
            None => "leave `table` out".into(),
        };
        Error::table_not_found(format_args!(
            "{subject} is no table, since it holds neither records nor columns; {remedy}"
        ))
    })?;
    output.list_tables(&[Entry::new(name)])?;
    let table = crate::records().index(arrays.len());
    if shape == Shape::Records {
        let mut table = output.table(table.row_count(outline.tally.members))?;
        table.add_column(key_column(|name| outline.key_like_fields.contains(name)))?;
        stream.skip_to(place.start)?;
        return keyed::write(&mut stream, place.depth, &mut table);
    }
    let columns = outline.columns(shape, &subject, source, output)?;
    let has_keys = shape == Shape::LabelledColumns && !outline.tally.has_plain_labels();
    let mut table = output.table(table.row_count(columns.first().map_or(0, |column| column.length)))?;
    if has_keys {
        let names: BTreeSet<_> = columns.iter().map(|column| column.name.trim()).collect();
        table.add_column(key_column(|name| names.contains(name)))?;
    }
    columns.iter().try_for_each(|column| table.add_column(Column::new(&column.name)))?;
    columns::write(source, columns, shape == Shape::LabelledColumns, has_keys, &mut table)
}

/// The file's own names stay as they are, so this column is the one to give way.
fn key_column(is_taken: impl Fn(&str) -> bool) -> Column {
    let (mut name, mut number) = (KEY_COLUMN.to_string(), 1);
    while is_taken(&name) {
        number += 1;
        name = format!("{KEY_COLUMN}_{number}");
    }
    Column::new(name)
}

#[derive(Default)]
struct Outline {
    tally: Tally,
    /// The members that are arrays, and those that are objects: of each, no more than a table may have columns.
    arrays: Vec<Span>,
    objects: Vec<Span>,
    has_broken_key: bool,
    /// The names in the records that [`KEY_COLUMN`] could clash with.
    key_like_fields: BTreeSet<String>,
}

impl Outline {
    fn take(stream: &mut Stream, depth: usize) -> Result<Self> {
        let (mut outline, max_columns) = (Self::default(), stream.source.limits.columns);
        each_member(stream, depth, |stream, member| {
            let start = stream.position();
            outline.tally.add_member(&member.key, member.first);
            outline.has_broken_key |= member.has_lone_surrogate;
            let (spans, length) = match member.first {
                b'[' => {
                    let elements = wrapper::pass_array(stream, depth + 1, u64::MAX, None)?;
                    outline.tally.add_array(elements);
                    (&mut outline.arrays, elements.count)
                }
                b'{' => {
                    let fields = &mut outline.key_like_fields;
                    let object = Tally::of_keys(stream, depth + 1, |key| {
                        if key.trim_ascii_start().starts_with(KEY_COLUMN.as_bytes())
                            && (fields.len() as u64) < max_columns
                        {
                            fields.insert(String::from_utf8_lossy(key.trim_ascii()).into());
                        }
                    })?;
                    outline.tally.add_object(&object);
                    (&mut outline.objects, object.members)
                }
                _ => return wrapper::pass_value(stream, depth + 1).map(drop),
            };
            if (spans.len() as u64) < max_columns {
                let name = String::from_utf8_lossy(&member.key).into();
                spans.push(Span { name, start, end: stream.position().offset, length });
            }
            Ok(())
        })?;
        Ok(outline)
    }

    /// The columns, if they make a table. Warns of members that are none.
    fn columns(&self, shape: Shape, subject: &str, source: &Source, output: &mut Output) -> Result<&[Span]> {
        let (columns, count) =
            (if shape == Shape::Columns { &self.arrays } else { &self.objects }, self.tally.columns(shape));
        if count > source.limits.columns {
            return Err(Error::limit_exceeded(Limit::Columns, format_args!("{subject} holds {count} columns")));
        }
        if self.has_broken_key {
            return Err(Error::malformed(format_args!("among the keys of {subject}, {LONE_SURROGATE}; correct it")));
        }
        if let Some([one, other]) = columns.windows(2).find(|pair| pair[0].length != pair[1].length) {
            let message = format_args!(
                "the columns of {subject} differ in length: \"{:.60}\" has {} and \"{:.60}\" has {}; \
                 make them equal, or set `table=$` to get the file as it is",
                one.name, one.length, other.name, other.length
            );
            return Err(Error::malformed(message).remedy(arrays::whole_object_remedy()));
        }
        if count < self.tally.members {
            let message = format_args!(
                "only {count} of the {} members of {subject} are columns, and the rest were left out; \
                 set `table=$` to get the file as it is",
                self.tally.members
            );
            output.warn(Warning::new(WarningCode::Assumed, message).remedy(arrays::whole_object_remedy()))?;
        }
        Ok(columns)
    }
}

#[derive(Default)]
pub struct Member {
    pub key: Vec<u8>,
    has_lone_surrogate: bool,
    /// The first byte of its value.
    pub first: u8,
}

/// Passes the object that comes next. `pass_value` is called at each member's value, and must pass it.
pub fn each_member(
    stream: &mut Stream,
    depth: usize,
    mut pass_value: impl FnMut(&mut Stream, &Member) -> Result,
) -> Result {
    let (mut member, mut buffer) = (Member::default(), Vec::new());
    let mut has_more = stream.enter(b'}', depth)?;
    while has_more {
        member.first = stream.step(|scanner, at| {
            let (key, end) = scanner.key(at)?;
            key.decoded(scanner.text, &mut buffer).clone_into(&mut member.key);
            member.has_lone_surrogate = scanner.met_lone_surrogate;
            Ok(scanner.token(end))
        })?;
        pass_value(stream, &member)?;
        has_more = stream.step(|scanner, at| scanner.separator(at, b'}'))?;
    }
    Ok(())
}
