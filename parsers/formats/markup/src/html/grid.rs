//! One table's values, each in the column that the spans before it leave free.

use std::ops::Range;

use rowgate_choice::Content;
use rowgate_sdk::Entry;

use super::alignment::HiddenCell;
use super::cell_text::slice;
use super::stored::Stored;

const MAX_NAME_BYTES: usize = 200;

/// In the order shown, whatever the order in the file.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Head,
    #[default]
    Body,
    Foot,
}

#[derive(Clone, Default)]
pub struct Row {
    pub section: Section,
    /// Rows between the same `<tbody>` tags, or the like, share this number.
    pub group: u32,
    /// Its index in the order of the file.
    pub place: u32,
    pub values: Range<u32>,
    pub is_hidden: bool,
    /// In columns, with its hidden cells and without them.
    pub width: u32,
    pub shown_width: u32,
    /// How many of its values are in a `<th>`.
    pub headings: u32,
    /// Whether a `<td>` follows a `<th>`, as a value follows its label.
    pub has_labelled_cell: bool,
}

impl Row {
    /// Empty `<td>`s may stand among several names, but a lone `<th>` before one labels a missing value.
    pub fn is_all_headings(&self) -> bool {
        self.headings as usize == self.values.len() && (self.headings > 1 || !self.has_labelled_cell)
    }

    pub fn indexes(&self) -> Range<usize> {
        self.values.start as usize..self.values.end as usize
    }
}

pub struct Value {
    pub column: u32,
    /// Its column in a browser, where hidden cells take no room. `None` if it is hidden itself.
    pub shown_column: Option<u32>,
    pub text: Range<u32>,
    pub detail: Option<Box<Detail>>,
}

/// What few cells have.
pub struct Detail {
    /// How many columns and rows it takes.
    pub span: [u32; 2],
    pub stored: Option<Stored>,
}

#[derive(Default)]
pub struct Grid {
    pub id: String,
    pub caption: Range<u32>,
    pub is_hidden: bool,
    /// Otherwise it is a style sheet or an element around it that hides it, which a script may well undo.
    pub is_hidden_by_tag: bool,
    pub has_stored_values: bool,
    pub hidden_cells: Vec<HiddenCell>,
    /// Those that a `<col>` hides, as Excel writes them.
    pub hidden_columns: Vec<Range<u32>>,
    pub has_headings: bool,
    /// Values in the tables inside this one, and cells of this one that hold such tables.
    pub nested_values: usize,
    pub cells_with_tables: usize,
    pub rows: Vec<Row>,
    pub values: Vec<Value>,
}

impl Grid {
    pub fn add_row(&mut self, section: Section, group: u32, is_hidden: bool) {
        let (end, place) = (self.values.len() as u32, self.row_count());
        self.rows.push(Row { section, group, place, values: end..end, is_hidden, ..Row::default() });
    }

    pub fn row_count(&self) -> u32 {
        self.rows.len() as u32
    }

    pub fn add_value(&mut self, value: Value, is_heading: bool) {
        if let Some(row) = self.rows.last_mut() {
            row.values.end += 1;
            row.headings += u32::from(is_heading);
            self.values.push(value);
        }
    }

    pub fn values_of(&self, row: &Row) -> &[Value] {
        &self.values[row.indexes()]
    }

    pub fn own_values(&self) -> usize {
        self.values.len().saturating_sub(self.cells_with_tables)
    }

    pub fn content(&self) -> Content {
        let own = self.own_values();
        if self.values.is_empty() {
            Content::Blank
        } else if own == 0 || (self.nested_values > own && !self.has_headings) {
            Content::Layout { has_own_values: own > 0 }
        } else {
            Content::Data
        }
    }

    pub fn entry(&self, index: usize, text: &[u8]) -> Entry {
        let caption = slice(text, &self.caption);
        let name = match caption[..caption.len().min(MAX_NAME_BYTES)].utf8_chunks().next() {
            Some(caption) => caption.valid().replace('\n', " "),
            None if !self.id.is_empty() => self.id.clone(),
            None => format!("Table {}", index + 1),
        };
        Entry::new(name).hidden(self.is_hidden)
    }
}
