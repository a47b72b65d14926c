//! Where the records are, judged from the file's first value and from whether another follows it.

use rowgate_sdk::{Error, RefusalCode, Result};

use crate::page::{self, Page};
use crate::rows::Framing;
use crate::scanner::Scanner;
use crate::stream::{Source, Stream};
use crate::wrapper::{self, Wrapper};

/// An array that runs on for longer is the table itself, and not the first of many lines. This saves a pass over it.
const MAX_FIRST_ROW_BYTES: u64 = 1 << 20;

pub enum Layout {
    Plain(Framing),
    /// One object, which may hold arrays of records.
    Object(Wrapper),
    /// An array of one object, in which some tools wrap every answer.
    ObjectInArray(Wrapper),
    Page(Page),
}

/// `wanted` is the `table` option, if it may be the path of an object.
pub fn survey(source: &Source, wanted: Option<&str>) -> Result<Layout> {
    let (mut stream, mut wrapper) = (Stream::new(source), Wrapper::new(wanted));
    let first = stream.peek()?.ok_or_else(|| Error::empty("the file holds nothing but white space"))?;
    let start = stream.position();
    if first == b'[' {
        // A fault is left to the passes that follow, which know its row.
        if let Ok(Some(layout)) = page::survey(&mut stream, wanted) {
            return Ok(layout);
        }
        stream.skip_to(start)?;
    }
    let fault = match first {
        b'[' => wrapper::pass_array(&mut stream, 0, start.offset + MAX_FIRST_ROW_BYTES, None).err(),
        b'{' => wrapper.survey(&mut stream).err(),
        _ => return Ok(Layout::Plain(Framing::Lines)),
    };
    let end = stream.position();
    if wrapper.has_too_many_arrays {
        let is_chosen = wrapper.wanted_object.is_some() && fault.is_none() && stream.peek()?.is_none();
        return if is_chosen { Ok(Layout::Object(wrapper)) } else { Err(wrapper.too_many_arrays()) };
    }
    Ok(match fault {
        Some(error) if is_malformed(&error) && has_later_record(source, first) => Layout::Plain(Framing::Lines),
        // The fault is met again in its turn, when its row is known.
        Some(_) if first == b'[' => Layout::Plain(Framing::Array),
        Some(error) => return Err(error),
        None if first == b'[' && end.offset > start.offset + MAX_FIRST_ROW_BYTES => Layout::Plain(Framing::Array),
        None => match stream.peek()? {
            None if first == b'[' => Layout::Plain(Framing::Array),
            None => Layout::Object(wrapper),
            Some(next) if next == first || has_later_record(source, first) => {
                Layout::Plain(if end.line == start.line { Framing::Lines } else { Framing::Sequence })
            }
            // A document with something else after it, which as lines would be one row of nested values.
            Some(_) if first == b'[' || wrapper.holds_table() || end.line > start.line => {
                return Err(stream.trailing_text());
            }
            Some(_) => Layout::Plain(Framing::Lines),
        },
    })
}

fn is_malformed(error: &Error) -> bool {
    error.refusal().is_some_and(|refusal| refusal.code == RefusalCode::Malformed)
}

/// Whether one of the next few lines is a whole value, not indented, that opens with the same bracket as the first.
fn has_later_record(source: &Source, bracket: u8) -> bool {
    const LINES: usize = 5;
    let head = source.head(MAX_FIRST_ROW_BYTES as usize);
    let lines = head.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii_end).filter(|line| !line.is_empty());
    let mut lines = lines.map(|line| line.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(line));
    let is_record = |line: &[u8]| {
        line.first() == Some(&bracket)
            && Scanner::new(line, 1, source.limits).value(bracket, 0, 0).is_ok_and(|(_, end)| end == line.len())
    };
    // A first line that ends by opening an array is a document's, and what follows are its elements.
    lines.next().is_some_and(|first| first.len() > 1 && !first.ends_with(b"[")) && lines.take(LINES).any(is_record)
}
