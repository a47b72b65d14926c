//! An outermost array that is not the table, but holds it beside its paging.
//!
//! ```text
//! [{"page": 1, "pages": 3, "total": 120}, [{…}, {…}]]        the World Bank
//! [{"page": 0, "pages": 0, "total": 0}, null]                the same, when nothing was found
//! [[{…}, {…}], 120]                                          records and their count in all
//! ```

use rowgate_sdk::{Options, Result, TableWriter};

use crate::header::Naming;
use crate::layout::Layout;
use crate::rows::{self, Framing};
use crate::stream::{Position, Source, Stream};
use crate::vocabulary::Role;
use crate::wrapper::{self, Elements, Wrapper};

pub struct Page {
    /// Where the records' array is, unless null stands for it.
    start: Option<Position>,
    pub rows: u64,
    /// Otherwise the outer array is a sound table too, and the page is only offered.
    pub is_default: bool,
}

/// An element of the outer array.
#[derive(Clone, Copy)]
enum Part {
    Object(Position),
    Array(Position, Elements),
    Count(u64),
    Null,
}

impl Page {
    pub fn read(&self, source: &Source, options: &Options, table: &mut TableWriter) -> Result {
        let Some(start) = self.start else { return Ok(()) };
        let mut stream = Stream::new(source);
        stream.skip_to(start)?;
        rows::write(&mut stream, Framing::Array, 1, Naming { header: options.header, listed: None }, table)
    }
}

/// The layout of the array that comes next, unless it is an ordinary one. That shows by its third element at the latest.
pub fn survey(stream: &mut Stream, wanted: Option<&str>) -> Result<Option<Layout>> {
    let parts = parts(stream)?.unwrap_or_default();
    let mut object_at = |start| -> Result<Wrapper> {
        let mut wrapper = Wrapper::new(wanted);
        stream.skip_to(start)?;
        wrapper.survey(stream)?;
        Ok(wrapper)
    };
    let page = |start, rows, is_default| Layout::Page(Page { start, rows, is_default });
    Ok(match parts[..] {
        [Part::Object(object)] => Some(Layout::ObjectInArray(object_at(object)?)),
        [Part::Object(object), Part::Array(start, elements)] | [Part::Array(start, elements), Part::Object(object)] => {
            is_paging(&object_at(object)?, elements.count).then(|| page(Some(start), elements.count, true))
        }
        [Part::Object(object), Part::Null] => is_paging_of_nothing(&object_at(object)?).then(|| page(None, 0, true)),
        [Part::Array(start, Elements { count, first: None | Some(b'{') }), Part::Count(total)] if total >= count => {
            Some(page(Some(start), count, true))
        }
        // After a single value, anything is a value in the same column.
        [Part::Count(total), Part::Array(start, Elements { count, first: Some(b'{') })] if total >= count => {
            Some(page(Some(start), count, false))
        }
        _ => None,
    })
}

/// The elements, if there are at most two, each could be part of a page, and the file ends after them.
fn parts(stream: &mut Stream) -> Result<Option<Vec<Part>>> {
    let (mut parts, mut has_more) = (Vec::new(), stream.enter(b']', 0)?);
    while has_more && parts.len() < 2 {
        let (first, start) = (stream.peek()?, stream.position());
        let part = if first == Some(b'[') {
            let inside = stream.look_ahead(|scanner, at| Ok(scanner.token(at + 1)))?;
            if !b"{[]".contains(&inside) {
                return Ok(None);
            }
            Part::Array(start, wrapper::pass_array(stream, 1, u64::MAX, None)?)
        } else {
            match (first, wrapper::pass_value(stream, 1)?) {
                (Some(b'{'), _) => Part::Object(start),
                (Some(b'n'), _) => Part::Null,
                (_, Some(count)) => Part::Count(count),
                _ => return Ok(None),
            }
        };
        parts.push(part);
        has_more = stream.step(|scanner, at| scanner.separator(at, b']'))?;
    }
    Ok((!has_more && stream.peek()?.is_none()).then_some(parts))
}

/// Whether the object only describes the records beside it, so that no data is lost with it.
fn is_paging(object: &Wrapper, rows: u64) -> bool {
    let has_data = object.arrays.iter().any(|array| !array.is_empty() && array.role != Role::Description);
    let is_paged = object.has_paging && (!object.members.has_identity || !object.counts.is_empty());
    let is_counted = object.counts.contains(&rows) && !object.members.has_identity;
    // Beside an empty array, `{"date": …, "type": …}` may be all the data that there is.
    let is_envelope = object.weighed_members > 0 && !object.members.any() && (rows > 0 || !object.counts.is_empty());
    !has_data && (is_paged || is_counted || is_envelope)
}

/// A record and a null are a sound table of two rows, so this takes more proof.
fn is_paging_of_nothing(object: &Wrapper) -> bool {
    let is_bare = !object.members.any() && !object.counts.is_empty();
    is_paging(object, 0) && object.has_paging && !object.members.has_identity && (is_bare || object.counts.contains(&0))
}
