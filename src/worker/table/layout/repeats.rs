//! Headers in the middle of a table: its own again, or that of a second table.

use std::collections::HashSet;

use super::look::{Look, TypedColumn, looks, typed_columns};
use crate::model::problem::Result;
use crate::worker::table::Rules;
use crate::worker::table::cells::cell::Cell;
use crate::worker::table::cells::chunk::{Chunk, OwnedChunk, Row};
use crate::worker::table::vocabulary::{self, Familiar};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// One word in a typed column is an odd cell. It takes this many to make a header.
const FEWEST_NAMES: usize = 2;

/// A table's header, and what tells its data from one.
pub struct KnownHeader {
    /// One row.
    names: OwnedChunk,
    /// The columns that hold no text near the top.
    typed: Vec<TypedColumn>,
    /// The one column that is looked at in every row, and the first byte of its name.
    telltale: (usize, u8),
}

impl KnownHeader {
    pub fn new(head: &Chunk<'_>, row: Row, below: &[Row], rules: &Rules) -> Result<Self> {
        // A second table may start after the first blank row, so only the rows before that are asked.
        let unbroken = below.windows(2).take_while(|pair| pair[1].number == pair[0].number + 1).count() + 1;
        let asked = if unbroken > 1 { &below[..unbroken] } else { below };
        let typed = typed_columns(head, asked, rules)?;
        let column = typed.first().map_or(0, |column| column.index);
        let telltale = (column, bare(head.cell(row, column), head.memory).first().copied().unwrap_or(0));
        let mut names = OwnedChunk::default();
        names.keep(head, row);
        Ok(Self { names, typed, telltale })
    }

    pub fn typed(&self) -> &[TypedColumn] {
        &self.typed
    }

    /// Whether one byte shows that the row is no header of either kind, as it does for nearly all.
    #[inline(always)]
    pub fn rules_out(&self, chunk: &Chunk<'_>, row: Row) -> bool {
        let (column, name_start) = self.telltale;
        let cell = chunk.cell(row, column);
        let Some(&first) = cell.bytes(chunk.memory).first() else { return false };
        let is_padded = first <= b' ' || first == BYTE_ORDER_MARK[0];
        let is_word_among_values = first >= b'A' && !self.typed.is_empty();
        first != name_start && !(cell.is_text() && (is_padded || is_word_among_values))
    }

    /// Files that were joined end to end repeat their header, each with its byte-order mark.
    ///
    /// ```text
    /// id;name
    /// 1;Ada
    /// id;name
    /// ```
    #[inline]
    pub fn is_repeated_by(&self, chunk: &Chunk<'_>, row: Row) -> bool {
        let header = self.names.chunk();
        let names = header.cells(header.rows[0]);
        names.len() == row.length as usize
            && chunk.cells(row).zip(names).all(|(cell, name)| bare(cell, chunk.memory) == bare(name, header.memory))
    }

    /// A row of distinct words where the table has numbers or dates. With one such column, it must follow a blank row.
    ///
    /// ```text
    /// item;count;price
    /// bolt;12;0.35
    /// town;people;area
    /// ```
    #[inline]
    pub fn is_followed_by_another(
        &self,
        chunk: &Chunk<'_>,
        row: Row,
        follows_gap: bool,
        rules: &Rules,
    ) -> Result<bool> {
        let Some(first_typed) = self.typed.first().map(|column| chunk.cell(row, column.index)) else {
            return Ok(false);
        };
        let starts_with_letter =
            first_typed.is_text() && first_typed.bytes(chunk.memory).first().is_some_and(|byte| *byte >= b'A');
        if !starts_with_letter || !(follows_gap || self.typed.len() >= FEWEST_NAMES) {
            return Ok(false);
        }
        let is_word = |cell| -> Result<bool> { Ok(Look::of(cell, chunk, rules)?.is_some_and(Look::is_word)) };
        // Tried first, since it settles most rows, such as those with `NA` there.
        if !is_word(first_typed)? {
            return Ok(false);
        }
        let mut names = HashSet::new();
        for cell in chunk.cells(row).filter(|cell| !cell.is_blank()) {
            if !is_word(cell)? || !names.insert(cell.bytes(chunk.memory)) {
                return Ok(false);
            }
        }
        let typed_and_named = self.typed.iter().filter(|column| !chunk.cell(row, column.index).is_blank()).count();
        Ok(names.len() >= FEWEST_NAMES && typed_and_named >= self.typed.len().min(FEWEST_NAMES))
    }

    /// Whether the row's first typed cell is the header's own, as a year is in both.
    #[inline]
    pub fn is_echoed_by(&self, chunk: &Chunk<'_>, row: Row) -> bool {
        let (header, (column, _)) = (self.names.chunk(), self.telltale);
        let name = bare(header.cell(header.rows[0], column), header.memory);
        !name.is_empty() && self.typed.len() >= FEWEST_NAMES && bare(chunk.cell(row, column), chunk.memory) == name
    }

    /// A second header that types alone do not show: it has years in order above other numbers, or the usual names
    /// above text. It costs more to tell, so it is only for a row near a blank one, or one that echoes the header.
    ///
    /// ```text
    /// region;2022;2023        name;team
    /// East;10;20              Ada;red
    ///
    /// product;2022;2023       site;manager
    /// ```
    pub fn is_followed_by_a_lookalike(&self, chunk: &Chunk<'_>, row: Row, rules: &Rules) -> Result<bool> {
        let looks = looks(chunk, row, rules)?;
        let is_familiar = |column: &usize| vocabulary::familiar(chunk.text(row, *column)) == Familiar::All;
        let (filled, familiar) = (looks.iter().flatten().count(), (0..looks.len()).filter(is_familiar).count());
        let mut years = Vec::new();
        for (index, look) in looks.iter().enumerate().filter_map(|(index, look)| Some((index, (*look)?))) {
            let holds_years = || self.typed.iter().any(|column| column.index == index && column.holds_years);
            match look.int {
                _ if look.is_word() => {}
                Some(year) if look.is_year() && !holds_years() => years.push(year),
                _ => return Ok(false),
            }
        }
        Ok(match years[..] {
            [] => familiar >= FEWEST_NAMES && familiar * 2 > filled,
            [_] => familiar > 0,
            _ => years.windows(2).all(|pair| pair[0].abs_diff(pair[1]) == 1),
        })
    }
}

/// A cell's text without a byte-order mark or padding.
fn bare(cell: Cell, memory: &[u8]) -> &[u8] {
    let text = cell.bytes(memory);
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).trim_ascii()
}
