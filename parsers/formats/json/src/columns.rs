//! An object of columns: a row for each index.
//!
//! Each column has a small window of its own on the file, so the text is read once however many there are. Only UTF-8
//! can be entered at any place. In another encoding, the columns' text is decoded first and held.

use rowgate_sdk::{Cell, Error, Input, Limits, Result, TableWriter, TextKind};

use crate::fault::Scan;
use crate::record::LONE_SURROGATE;
use crate::rows::quote;
use crate::scanner::{Key, Kind, Scanner};
use crate::stream::{Position, Source, Stream};
use crate::strings::unescape;

/// For all the windows together.
const WINDOW_BYTES: usize = 4 << 20;
const MIN_WINDOW_BYTES: usize = 256;

/// A column, whose grammar an earlier pass has found sound.
pub struct Span {
    pub name: String,
    /// Its opening bracket.
    pub start: Position,
    /// The offset after its closing bracket.
    pub end: u64,
    pub length: u64,
}

/// The columns are of one length. If they `are_labelled` they are objects, and with `has_keys` a row starts with its label.
pub fn write(source: &Source, spans: &[Span], are_labelled: bool, has_keys: bool, table: &mut TableWriter) -> Result {
    let (Some(first), Some(last)) = (spans.first(), spans.last()) else { return Ok(()) };
    let text = Text::new(source, first.start, last.end)?;
    let window_bytes = (WINDOW_BYTES / spans.len()).max(MIN_WINDOW_BYTES).min(source.block_bytes);
    let reader = Reader { text, window_bytes, are_labelled, limits: source.limits };
    let mut cursors: Vec<_> = spans.iter().map(Cursor::new).collect();
    let (mut label, mut buffer) = (Vec::new(), Vec::new());
    for row in 1..=first.length {
        let (number, mut broken) = (row.try_into().unwrap_or(u32::MAX), None);
        for (index, cursor) in cursors.iter_mut().enumerate() {
            let value = reader.next(cursor)?;
            let text = &cursor.window[..];
            if let Some(key) = value.label {
                let key = key.decoded(text, &mut buffer);
                if index == 0 {
                    key.clone_into(&mut label);
                    if has_keys {
                        table.push_text(TextKind::String, key);
                    }
                } else if key != label {
                    return Err(other_labels(first, &spans[index]).at_row(number));
                }
            }
            if value.has_lone_surrogate {
                broken = Some(quote(&text[value.start..value.end]));
            }
            value.push(text, &mut buffer, table);
            // Or each column would keep the room for its longest value.
            if cursor.window.len() > window_bytes {
                (cursor.offset, cursor.at, cursor.window) = (cursor.offset + cursor.at as u64, 0, Vec::new());
            }
        }
        match broken {
            None => table.end_row(number)?,
            Some(text) => table.bad_row(number, LONE_SURROGATE, &text)?,
        }
    }
    Ok(())
}

fn other_labels(one: &Span, other: &Span) -> Error {
    Error::malformed(format_args!(
        "the columns \"{:.60}\" and \"{:.60}\" do not label their rows alike; \
         give them the same labels in the same order, or set `table=$` to get the file as it is",
        one.name, other.name
    ))
    .remedy(crate::arrays::whole_object_remedy())
}

struct Reader<'s> {
    text: Text<'s>,
    window_bytes: usize,
    are_labelled: bool,
    limits: Limits,
}

struct Cursor {
    window: Vec<u8>,
    /// Where the window starts in the text, and where the column ends.
    offset: u64,
    end: u64,
    /// How much of the window has been dealt with.
    at: usize,
}

struct Value {
    label: Option<Key>,
    kind: Kind,
    start: usize,
    end: usize,
    has_lone_surrogate: bool,
}

impl Cursor {
    fn new(span: &Span) -> Self {
        Self { window: Vec::new(), offset: span.start.offset + 1, end: span.end, at: 0 }
    }
}

impl Reader<'_> {
    /// Passes a column's next value, which then lies in its window.
    #[inline(always)]
    fn next(&self, cursor: &mut Cursor) -> Result<Value> {
        loop {
            // The text is sound, so a fault only means that the window ends too early.
            if let Ok((value, next)) = self.scan(&cursor.window, cursor.at) {
                cursor.at = next;
                return Ok(value);
            }
            self.read_more(cursor)?;
        }
    }

    /// The separator is passed too, which proves that the value is whole.
    #[inline(always)]
    fn scan(&self, window: &[u8], at: usize) -> Scan<(Value, usize)> {
        let mut scanner = Scanner::new(window, 1, self.limits);
        let (label, at) =
            if self.are_labelled { scanner.key(at).map(|(key, at)| (Some(key), at))? } else { (None, at) };
        let (first, start) = scanner.token(at);
        let (kind, end) = scanner.value(first, start, 0)?;
        let (_, next) = scanner.separator(end, if self.are_labelled { b'}' } else { b']' })?;
        Ok((Value { label, kind, start, end, has_lone_surrogate: scanner.met_lone_surrogate }, next))
    }

    /// A value longer than the window doubles it, so that it is scanned only a few times.
    #[inline(never)]
    fn read_more(&self, cursor: &mut Cursor) -> Result {
        let kept = cursor.window.len() - cursor.at;
        (cursor.offset, cursor.at) = (cursor.offset + cursor.at as u64, 0);
        let length = (cursor.end - cursor.offset).min(self.window_bytes.max(kept.saturating_mul(2)) as u64) as usize;
        if length == kept {
            return Err(Error::malformed("a column of the JSON ends too early; export it again"));
        }
        cursor.window.resize(length, 0);
        self.text.read_at(cursor.offset, &mut cursor.window);
        Ok(())
    }
}

impl Value {
    #[inline(always)]
    fn push(&self, text: &[u8], buffer: &mut Vec<u8>, table: &mut TableWriter) {
        let Self { kind, start, end, .. } = *self;
        match kind {
            Kind::String => table.push_text(TextKind::String, &text[start + 1..end - 1]),
            Kind::EscapedString => table.push_text(TextKind::String, unescape(text, start + 1, buffer)),
            Kind::Number => table.push_text(TextKind::Number, &text[start..end]),
            Kind::Nested => table.push_text(TextKind::Json, &text[start..end]),
            Kind::True | Kind::False => table.push(Cell::Bool(kind == Kind::True)),
            Kind::Null => table.push(Cell::Null),
        }
    }
}

enum Text<'s> {
    /// The text starts at this place in the file.
    File(&'s Input, u64),
    /// The text from this offset.
    Held(Vec<u8>, u64),
}

impl<'s> Text<'s> {
    fn new(source: &'s Source, start: Position, end: u64) -> Result<Self> {
        if let Some((input, start)) = source.as_utf8() {
            return Ok(Self::File(input, start));
        }
        let mut held = Vec::with_capacity((end - start.offset).try_into().unwrap_or(0));
        let mut stream = Stream::new(source);
        stream.skip_to(start)?;
        loop {
            let (window, left) = (&stream.scanner().text[stream.at..], end - stream.position().offset);
            let length = left.min(window.len() as u64) as usize;
            held.extend_from_slice(&window[..length]);
            if length as u64 == left || stream.is_last() {
                return Ok(Self::Held(held, start.offset));
            }
            stream.at += length;
            stream.read_more()?;
        }
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) {
        match self {
            Self::File(input, start) => _ = input.read_at(start + offset, buffer),
            Self::Held(text, start) => buffer.copy_from_slice(&text[(offset - start) as usize..][..buffer.len()]),
        }
    }
}
