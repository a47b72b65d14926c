//! Applying `edits` to rows of data, once the header is known and before the cells are typed.
//!
//! Edits take effect in their order, so a replacement also finds the value that an earlier edit has put in a cell. Where
//! each edit's value ends up is worked out once, and a cell then costs one look-up however many edits there are.

use std::collections::{BTreeMap, HashMap};

use super::body::{Body, Work};
use super::cells::cell::Cell;
use super::cells::chunk::{Chunk, OwnedChunk, Row};
use super::{Meter, Rules};
use crate::model::edit::{Edit, NewValue};
use crate::model::limits::Limit;
use crate::model::problem::{Problem, Result};
use crate::protocol::abi::kind;

/// What a copy may take beyond one long row: a chunk, and the nulls that pad its short rows out to an edited column.
const COPY_BYTES: u64 = 32 << 20;

/// An edit is known by its index.
#[derive(Default)]
pub struct Editor {
    columns: BTreeMap<String, ColumnEdits>,
    drops: HashMap<u32, Vec<usize>>,
    outcomes: Outcomes,
    /// The number of the last row that has been edited, or passed as it was.
    last_row: u32,
}

#[derive(Default)]
struct ColumnEdits {
    /// Its index in a row, once the table has such a column.
    place: Option<usize>,
    /// By row, the last edit first.
    cells: HashMap<u32, Vec<usize>>,
    /// The first that replaces each text.
    replacements: HashMap<String, usize>,
}

/// For each edit.
#[derive(Default)]
struct Outcomes {
    /// The replacement that takes up its value, and the last in that chain.
    next: Vec<Option<usize>>,
    last: Vec<usize>,
    is_applied: Vec<bool>,
}

impl Body {
    /// `data` are the rows of `given` that fit the table. Returns a copy of them if `edits` may change their cells.
    pub fn edit(&self, given: &Chunk<'_>, data: &[Row], work: &mut Work<'_>) -> Result<Option<OwnedChunk>> {
        let Work { rules, meter, columns, editor, .. } = work;
        if editor.changes_cells() {
            match &rules.options.schema {
                Some(schema) => {
                    let names = schema.fields.iter().map(|field| field.name.as_str());
                    editor.locate(names.zip((0..).map(|field| self.typing.place(field, columns))));
                }
                None => {
                    let names = columns.names(rules);
                    editor.locate(names.iter().map(String::as_str).zip(0..).skip(self.shape.first_column));
                }
            }
        }
        editor.note_dropped(&given.with_rows(&self.shape.dropped), rules)?;
        let width = columns.sources.len();
        editor.changes_cells().then(|| editor.apply(&given.with_rows(data), width, rules, meter)).transpose()
    }
}

impl Editor {
    pub fn new(edits: &[Edit]) -> Self {
        let count = edits.len();
        let outcomes = Outcomes { next: vec![None; count], last: (0..count).collect(), is_applied: vec![false; count] };
        let mut editor = Self { outcomes, ..Self::default() };
        edits.iter().enumerate().rev().for_each(|(index, edit)| editor.add_before_the_others(index, edit));
        editor
    }

    fn add_before_the_others(&mut self, index: usize, edit: &Edit) {
        let (name, value) = match edit {
            Edit::Drop { row } => return self.drops.entry(*row).or_default().push(index),
            Edit::Set { column, value, .. } | Edit::Replace { column, to: value, .. } => (column, value),
        };
        let column = self.columns.entry(name.clone()).or_default();
        if let Some(&next) = column.replacements.get(value.text()) {
            (self.outcomes.next[index], self.outcomes.last[index]) = (Some(next), self.outcomes.last[next]);
        }
        match edit {
            Edit::Set { row, .. } => column.cells.entry(*row).or_default().push(index),
            Edit::Replace { from, .. } => drop(column.replacements.insert(from.clone(), index)),
            Edit::Drop { .. } => {}
        }
    }

    pub fn changes_cells(&self) -> bool {
        !self.columns.is_empty()
    }

    /// Says where in a row the result's columns are.
    ///
    /// A record far down can bring a new column, when the rows above have been typed without it. The edits that would
    /// reach those rows are given up whole, so they count as matching nothing, and a second pass reads the same cells.
    fn locate<'n>(&mut self, places: impl Iterator<Item = (&'n str, usize)>) {
        for (name, place) in places {
            if let Some(column) = self.columns.get_mut(name)
                && column.place.replace(place).is_none()
                && self.last_row > 0
            {
                column.cells.retain(|row, _| *row > self.last_row);
                column.replacements.remove("");
            }
        }
    }

    /// Takes note of rows that have been left out. An edit to one of their cells did match.
    fn note_dropped(&mut self, rows: &Chunk<'_>, rules: &Rules) -> Result {
        for &row in rows.rows {
            self.drops.get(&row.number).into_iter().flatten().for_each(|edit| self.outcomes.apply(*edit));
            if !rows.is_bad(row) {
                for column in self.columns.values() {
                    column.find(rows, row, rules, &mut self.outcomes)?;
                }
            }
        }
        Ok(())
    }

    /// A copy of the rows with the edits made. `width` is the number of the file's columns.
    fn apply(&mut self, rows: &Chunk<'_>, width: usize, rules: &Rules, meter: &Meter) -> Result<OwnedChunk> {
        meter.count(rows.rows.len() * self.columns.len())?;
        // A new value is copied once, however many cells get it.
        let (mut edited, mut cells, mut copies) = (OwnedChunk::default(), Vec::new(), HashMap::new());
        for &row in rows.rows {
            let row = Row { length: row.length.min(width as u32), ..row };
            cells.clear();
            cells.extend(rows.cells(row).map(|cell| edited.add_cell(cell.kind(), cell.bytes(rows.memory))));
            for column in self.columns.values() {
                let Some((place, edit)) = column.find(rows, row, rules, &mut self.outcomes)? else { continue };
                cells.resize(cells.len().max(place + 1), Cell::NULL);
                cells[place] = *copies.entry(edit).or_insert_with(|| new_cell(&rules.options.edits[edit], &mut edited));
            }
            edited.add_row(row.number, &cells);
            self.last_row = row.number;
            if edited.bytes() as u64 > rules.limits.row_bytes() + COPY_BYTES {
                return Err(Problem::over(Limit::Memory, "the `edits` fill too many cells of a wide table"));
            }
        }
        Ok(edited)
    }

    /// The most that replacements can add to one row.
    pub fn added_bytes(edits: &[Edit]) -> usize {
        let mut longest = HashMap::<&str, usize>::new();
        for edit in edits {
            if let Edit::Replace { column, to, .. } = edit {
                let bytes = longest.entry(column).or_default();
                *bytes = to.text().len().max(*bytes);
            }
        }
        longest.values().sum()
    }

    pub fn unapplied(&self) -> Vec<usize> {
        self.outcomes.is_applied.iter().enumerate().filter(|(_, is_applied)| !**is_applied).map(|(at, _)| at).collect()
    }
}

impl ColumnEdits {
    /// If this column's cell in `row` changes: its index, and the edit whose value it ends with.
    fn find(
        &self,
        rows: &Chunk<'_>,
        row: Row,
        rules: &Rules,
        outcomes: &mut Outcomes,
    ) -> Result<Option<(usize, usize)>> {
        let Some(place) = self.place else { return Ok(None) };
        let own = self.cells.get(&row.number).map_or(&[][..], Vec::as_slice);
        let mut replacement = None;
        if !self.replacements.is_empty() {
            let text = rules.value(rows.cell(row, place), rows.memory)?.to_text();
            // One that comes after an edit to the cell itself no longer finds the file's text there.
            replacement = self.replacements.get(&text).filter(|found| own.last().is_none_or(|first| *found < first));
        }
        own.iter().chain(replacement).for_each(|edit| outcomes.apply(*edit));
        Ok(own.first().or(replacement).map(|edit| (place, outcomes.last[*edit])))
    }
}

impl Outcomes {
    fn apply(&mut self, edit: usize) {
        let mut chain = Some(edit);
        while let Some(edit) = chain.filter(|edit| !self.is_applied[*edit]) {
            self.is_applied[edit] = true;
            chain = self.next[edit];
        }
    }
}

fn new_cell(edit: &Edit, edited: &mut OwnedChunk) -> Cell {
    let (Edit::Set { value, .. } | Edit::Replace { to: value, .. }) = edit else { return Cell::NULL };
    match value {
        NewValue::Null => Cell::NULL,
        NewValue::Text(text) => edited.add_cell(kind::RAW, text.as_bytes()),
        NewValue::Number(digits) => edited.add_cell(kind::NUMBER, digits.as_bytes()),
        NewValue::Bool(value) => edited.add_cell(kind::BOOL, &[(*value).into()]),
    }
}
