//! One record at a time: from its text to a row's cells.

use rowgate_sdk::{Cell, Column, Lender, Limits, Result, TableWriter, TextKind};

use crate::fast_path;
use crate::fault::{Cause, Scan};
use crate::keys::Keys;
use crate::scanner::{Kind, Scanner};
use crate::strings::unescape;

pub const LONE_SURROGATE: &str = "a string holds half of a surrogate pair (\\ud800 to \\udfff), which is no character";

/// The first record that is not null decides this for the table.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Object,
    Array,
    Value,
}

impl Shape {
    fn name(self) -> &'static str {
        match self {
            Self::Object => "an object",
            Self::Array => "an array",
            Self::Value => "a single value",
        }
    }
}

struct Field {
    column: usize,
    kind: Kind,
    start: usize,
    end: usize,
}

pub struct Record {
    table_shape: Option<Shape>,
    /// `None` for a null, which is a row of nulls in any table.
    shape: Option<Shape>,
    fields: Vec<Field>,
    is_in_order: bool,
    keys: Keys,
    /// The columns declared for arrays or single values.
    unnamed_columns: usize,
    max_columns: usize,
    buffer: Vec<u8>,
}

impl Record {
    pub fn new(limits: Limits) -> Self {
        Self {
            table_shape: None,
            shape: None,
            fields: Vec::new(),
            is_in_order: true,
            keys: Keys::new(),
            unnamed_columns: 0,
            max_columns: limits.columns.try_into().unwrap_or(usize::MAX),
            buffer: Vec::new(),
        }
    }

    /// Declares the first columns of a table of arrays.
    pub fn name_columns(&mut self, names: &[String], table: &mut TableWriter) -> Result {
        (self.table_shape, self.unnamed_columns) = (Some(Shape::Array), names.len());
        names.iter().try_for_each(|name| table.add_column(Column::new(name)))
    }

    /// Tries [`fast_path::object`] on the object at `at`.
    #[inline(always)]
    pub fn add_by_fast_path<'t>(
        &mut self,
        scanner: &mut Scanner<'t>,
        at: usize,
        depth: usize,
        table: &mut Lender<'_, '_, 't>,
    ) -> Option<usize> {
        if self.table_shape != Some(Shape::Object) {
            return None;
        }
        fast_path::object(self.keys.prefixes(), scanner, at + 1, depth + 1, &mut self.buffer, table)
    }

    /// Scans the record that starts with `first` at `at`. Nothing lasts until it is written.
    #[inline(always)]
    pub fn scan(&mut self, scanner: &mut Scanner, first: u8, at: usize, depth: usize) -> Scan {
        self.fields.clear();
        self.keys.forget_pending();
        (self.is_in_order, scanner.met_lone_surrogate) = (true, false);
        let is_split = self.table_shape != Some(Shape::Value);
        if first == b'{' && is_split {
            self.shape = Some(Shape::Object);
            self.object(scanner, scanner.open(at, depth)?, depth + 1)
        } else if first == b'[' && is_split {
            self.shape = Some(Shape::Array);
            self.array(scanner, scanner.open(at, depth)?, depth + 1)
        } else if first == b'n' {
            self.shape = None;
            Ok(scanner.scalar(first, at)?.1)
        } else {
            self.shape = Some(Shape::Value);
            self.field(scanner, 0, at, depth)
        }
    }

    #[inline(always)]
    fn object(&mut self, scanner: &mut Scanner, mut at: usize, depth: usize) -> Scan {
        let text = scanner.text;
        let mut slot = 0;
        loop {
            let column;
            if let Some(prefix) = self.keys.guess(slot, text, at) {
                scanner.line = scanner.line.wrapping_add(prefix.line_ends);
                (column, at) = (prefix.column, at + prefix.length);
            } else {
                let line = scanner.line;
                let key_at = match scanner.token(at) {
                    (b'}', end) => return Ok(end + 1),
                    (_, next) if slot == 0 => next,
                    (b',', next) => next + 1,
                    (_, next) => return Cause::CommaOrBrace.at(next),
                };
                (column, at) = self.look_up(scanner, slot, (at, line), key_at)?;
            }
            if column < slot {
                self.is_in_order = false;
                // Only a repeated key can make a record longer than the table is wide.
                if self.fields.len() > self.max_columns {
                    return Cause::TooWide.at(at);
                }
            }
            at = self.field(scanner, column, at, depth)?;
            slot = column + 1;
        }
    }

    /// Reads a key that was not guessed, and returns its column and where its value starts.
    #[inline(never)]
    fn look_up(&mut self, scanner: &mut Scanner, slot: usize, prefix: (usize, u32), at: usize) -> Scan<(usize, usize)> {
        let (key, after) = scanner.key(at)?;
        let column = self.keys.column(key.decoded(scanner.text, &mut self.buffer));
        if column >= self.max_columns {
            return Cause::TooWide.at(after - 1);
        }
        let (_, value_at) = scanner.token(after);
        let (start, line) = prefix;
        if !scanner.met_lone_surrogate {
            self.keys.learn(slot, scanner.text, start, value_at - start, scanner.line.wrapping_sub(line), column);
        }
        Ok((column, value_at))
    }

    #[inline(never)]
    fn array(&mut self, scanner: &mut Scanner, at: usize, depth: usize) -> Scan {
        let (first, mut at) = scanner.token(at);
        let mut has_more = first != b']';
        at += usize::from(!has_more);
        while has_more {
            if self.fields.len() >= self.max_columns {
                return Cause::TooWide.at(at);
            }
            let end = self.field(scanner, self.fields.len(), at, depth)?;
            (has_more, at) = scanner.separator(end, b']')?;
        }
        Ok(at)
    }

    #[inline(always)]
    fn field(&mut self, scanner: &mut Scanner, column: usize, at: usize, depth: usize) -> Scan {
        let (first, start) = scanner.token(at);
        let (kind, end) = scanner.value(first, start, depth)?;
        self.fields.push(Field { column, kind, start, end });
        Ok(end)
    }

    /// Why the record that was scanned cannot be a row, though its grammar is sound.
    #[inline(always)]
    pub fn bad_row_reason(&mut self, scanner: &Scanner) -> Option<String> {
        if scanner.met_lone_surrogate {
            return Some(LONE_SURROGATE.into());
        }
        if let (Some(shape), Some(others)) = (self.shape, self.table_shape)
            && shape != others
        {
            return Some(format!("this record is {}, but the first is {}", shape.name(), others.name()));
        }
        if self.is_in_order { None } else { self.put_in_order() }
    }

    #[inline(never)]
    fn put_in_order(&mut self) -> Option<String> {
        self.fields.sort_unstable_by_key(|field| field.column);
        let repeat = self.fields.windows(2).find(|pair| pair[0].column == pair[1].column)?;
        let key = self.keys.name(repeat[0].column);
        Some(format!("the key \"{key:.60}\" comes twice, and only one of its values could be kept"))
    }

    #[inline(always)]
    pub fn write<'t>(&mut self, text: &'t [u8], number: u32, table: &mut Lender<'_, '_, 't>) -> Result {
        self.table_shape = self.table_shape.or(self.shape);
        if self.shape == Some(Shape::Object) {
            self.keys.commit_pending(table)?;
        } else if self.fields.len() > self.unnamed_columns {
            self.add_unnamed_columns(table)?;
        }
        let mut next = 0;
        for &Field { column, kind, start, end } in &self.fields {
            if column > next {
                table.push(Cell::Gap((column - next) as u32));
            }
            next = column + 1;
            match kind {
                Kind::String => table.lend(TextKind::String, &text[start + 1..end - 1]),
                Kind::Number => table.lend(TextKind::Number, &text[start..end]),
                Kind::Nested => table.lend(TextKind::Json, &text[start..end]),
                Kind::EscapedString => table.push_text(TextKind::String, unescape(text, start + 1, &mut self.buffer)),
                Kind::True | Kind::False => table.push(Cell::Bool(kind == Kind::True)),
                Kind::Null => table.push(Cell::Null),
            }
        }
        table.end_row(number)
    }

    #[cold]
    fn add_unnamed_columns(&mut self, table: &mut TableWriter) -> Result {
        while self.unnamed_columns < self.fields.len() {
            self.unnamed_columns += 1;
            let is_array = self.shape == Some(Shape::Array);
            let name = if is_array { format!("column_{}", self.unnamed_columns) } else { "value".into() };
            table.add_column(Column::new(name))?;
        }
        Ok(())
    }
}
