//! The fast path: cells that are spelt just as LibreOffice spells its plainest ones.
//!
//! ```text
//! <table:table-cell table:style-name="ce1" office:value-type="float" office:value="2" calcext:value-type="float"><text:p>2</text:p></table:table-cell>
//! ```
//!
//! Only these attributes may be there, in this order, and at most one paragraph of bare text. So a plain cell is well-formed,
//! binds no prefix, and holds nothing active. The XML reader takes any other cell.

use std::borrow::Cow;

use rowgate_xml::Element;
use wide::u8x16;

use super::Reader;
use super::names::Namespace::{Calc, Office, Other, Table, Text};

/// A cell and its paragraph.
const LEVELS: u64 = 2;

pub struct PlainCell<'x> {
    pub style: Option<&'x str>,
    kind: Option<&'x str>,
    calc_kind: Option<&'x str>,
    number: Option<&'x str>,
    date: Option<&'x str>,
    boolean: Option<&'x str>,
    pub paragraph: Option<&'x str>,
    /// Of its XML.
    pub length: usize,
}

impl<'x> PlainCell<'x> {
    /// The next cell of `row`, if it is plain. The caller consumes it.
    #[inline(always)]
    pub fn next_in(reader: &'x Reader, row: Element, prefixes: Prefixes) -> Option<Self> {
        let mut scanner = Scanner { xml: reader.unread_text(row, LEVELS), at: 0 };
        (prefixes != Prefixes::Unusual && scanner.skip(b"<table:table-cell")).then_some(())?;
        let style = scanner.attribute(b" table:style-name=\"")?;
        let kind = scanner.attribute(b" office:value-type=\"")?;
        let number = scanner.attribute(b" office:value=\"")?;
        let date = scanner.attribute(b" office:date-value=\"")?;
        let boolean = scanner.attribute(b" office:boolean-value=\"")?;
        let calc_kind = if prefixes == Prefixes::Usual { scanner.attribute(b" calcext:value-type=\"")? } else { None };
        let paragraph = if scanner.skip(b"><text:p>") {
            let text = scanner.until(b'<')?;
            scanner.skip(b"</text:p></table:table-cell>").then_some(Some(text))?
        } else {
            scanner.skip(b"/>").then_some(None)?
        };
        Some(Self { style, kind, calc_kind, number, date, boolean, paragraph, length: scanner.at })
    }

    /// As [`CellAttributes::set`](super::values::CellAttributes::set) takes them.
    #[inline(always)]
    pub fn attributes(&self) -> [Option<Cow<'x, str>>; 8] {
        [None, self.kind, self.calc_kind, self.number, self.date, None, self.boolean, None].map(|it| it.map(Cow::from))
    }
}

/// What the prefixes stand for inside a row.
#[derive(Clone, Copy, PartialEq)]
pub enum Prefixes {
    Usual,
    /// Other writers than LibreOffice have no `calcext`.
    UsualWithoutCalc,
    Unusual,
}

impl Prefixes {
    pub fn of(reader: &Reader) -> Self {
        match ["table", "office", "text", "calcext"].map(|prefix| reader.namespace_of(prefix)) {
            [Table, Office, Text, Calc] => Self::Usual,
            [Table, Office, Text, Other] => Self::UsualWithoutCalc,
            _ => Self::Unusual,
        }
    }
}

/// Moves to the end of a sheet whose cells are not wanted. The reader's observer sees all but the plain ones.
pub fn skip_sheet(reader: &mut Reader, sheet: Element) -> rowgate_sdk::Result {
    while reader.next_descendant(sheet)? {
        if reader.tag().name() != (Table, "table-row") {
            continue;
        }
        let (row, prefixes) = (reader.element(), Prefixes::of(reader));
        loop {
            while let Some(cell) = PlainCell::next_in(reader, row, prefixes) {
                reader.consume(cell.length);
            }
            if !reader.next_child(row)? {
                break;
            }
            reader.skip_to_end(row.child())?;
        }
    }
    Ok(())
}

struct Scanner<'x> {
    xml: &'x str,
    at: usize,
}

impl<'x> Scanner<'x> {
    #[inline(always)]
    fn skip<const N: usize>(&mut self, wanted: &[u8; N]) -> bool {
        let Some(found) = self.xml.as_bytes()[self.at..].first_chunk::<N>() else { return false };
        // wasm's own comparison goes byte by byte.
        let word = |bytes: &[u8; N], at: usize| bytes[at.min(N - 8)..].first_chunk::<8>().copied();
        let is_there =
            if N < 8 { found == wanted } else { (0..N).step_by(8).all(|at| word(found, at) == word(wanted, at)) };
        self.at += if is_there { N } else { 0 };
        is_there
    }

    /// `None` if it is there, but is not plain.
    #[inline(always)]
    fn attribute<const N: usize>(&mut self, opening: &[u8; N]) -> Option<Option<&'x str>> {
        if !self.skip(opening) {
            return Some(None);
        }
        let value = self.until(b'"')?;
        self.at += 1;
        Some(Some(value))
    }

    /// The text before the next `end`, unless it has anything that XML would change or refuse.
    #[inline(always)]
    fn until(&mut self, end: u8) -> Option<&'x str> {
        let start = self.at;
        loop {
            let lane = u8x16::from_array(*self.xml.as_bytes()[self.at..].first_chunk()?);
            let is_control = lane.min(u8x16::splat(0x1F)).simd_eq(lane);
            let stops = [end, b'<', b'&'].iter().fold(is_control, |stops, it| stops | lane.simd_eq(u8x16::splat(*it)));
            let plain = (stops.to_bitmask() | 1 << 16).trailing_zeros() as usize;
            self.at += plain;
            if plain < 16 {
                return self.xml.get(start..self.at).filter(|_| self.xml.as_bytes()[self.at] == end);
            }
        }
    }
}
