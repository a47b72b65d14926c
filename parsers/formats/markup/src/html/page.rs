//! Builds tables from tags, supplying those that the writer left out as a browser would.

use rowgate_sdk::{Error, Limit, Options, Result};
use rowgate_sheet::Epoch;

use super::alignment::HiddenCell;
use super::cell_text::slice;
use super::content::Content;
use super::css;
use super::grid::{Detail, Grid, Section, Value};
use super::spans::Spans;
use super::stored::{Claim, Stored};
use super::styles::{Ancestry, Style, Styles, Visibility};
use super::tokens::{Attribute, Tag};
use crate::tables;

/// HTML's own limit.
const MAX_COLSPAN: u32 = 1000;
/// How many cells a file's spans may cover in all: this many, and some more for each byte of the file.
const SPANNED_CELLS: u64 = 1 << 22;
const SPANNED_CELLS_PER_BYTE: u64 = 16;

/// Gives the style sheet at an address, which is empty unless the file itself holds it.
pub type Linked<'o> = &'o dyn Fn(&str) -> Result<Vec<u8>>;

/// What the pages of one file share.
#[derive(Clone, Copy)]
pub struct Context {
    pub epoch: Epoch,
    span_budget: u64,
}

impl Context {
    pub fn new(file_size: u64) -> Self {
        Self { epoch: Epoch::default(), span_budget: SPANNED_CELLS + SPANNED_CELLS_PER_BYTE * file_size }
    }
}

pub struct Page<'o> {
    options: &'o Options,
    linked: Linked<'o>,
    grids: Vec<Grid>,
    /// Outermost first.
    open: Vec<OpenTable>,
    content: Content,
    pub styles: Styles,
    /// The text of the open `<style>`, if it is to be used.
    sheet: Option<Vec<u8>>,
    /// Whether the styles are those of the whole page, from an earlier pass.
    knows_styles: bool,
    /// Whether a style sheet came after a table that it may apply to.
    pub has_late_styles: bool,
    /// Elements outside tables are not followed to their ends, so each counts for all that comes after it.
    outer_ancestry: Ancestry,
    is_from_excel: bool,
    pub epoch: Epoch,
    span_budget: u64,
    open_templates: usize,
    has_ended: bool,
}

#[derive(Default)]
struct OpenTable {
    index: usize,
    section: Section,
    seen_sections: [bool; 3],
    group: u32,
    is_section_hidden: bool,
    is_in_row: bool,
    cell: Option<OpenCell>,
    spans: Spans,
    /// The layout without hidden cells, from the first of those on.
    shown_spans: Option<Spans>,
    /// How many columns `<col>` tags have described.
    described_columns: u32,
    /// For the elements inside the table, its section, its row and its cell.
    ancestry: [Ancestry; 4],
}

#[derive(Clone, Copy)]
enum Level {
    Table,
    Section,
    Row,
    Cell,
}

#[derive(Default)]
struct OpenCell {
    /// `None` for a caption, whose text is gathered like a cell's.
    column: Option<u32>,
    shown_column: Option<u32>,
    /// `None` unless it is merged with others.
    span: Option<[u32; 2]>,
    is_heading: bool,
    claim: Option<Box<Claim>>,
    start: usize,
    holds_table: bool,
}

impl<'o> Page<'o> {
    pub fn new(options: &'o Options, context: Context, linked: Linked<'o>, known_styles: Option<Styles>) -> Self {
        Self {
            options,
            linked,
            grids: Vec::new(),
            open: Vec::new(),
            content: Content::default(),
            knows_styles: known_styles.is_some(),
            styles: known_styles.unwrap_or_default(),
            sheet: None,
            has_late_styles: false,
            outer_ancestry: 0,
            is_from_excel: false,
            epoch: context.epoch,
            span_budget: context.span_budget,
            open_templates: 0,
            has_ended: false,
        }
    }

    pub fn text(&mut self, text: &[u8]) {
        if self.is_in_cell() && self.open_templates == 0 {
            self.content.add(text);
        }
    }

    pub fn style_text(&mut self, text: &[u8]) {
        if let Some(sheet) = &mut self.sheet {
            sheet.extend_from_slice(text);
        }
    }

    pub fn start(&mut self, tag: &Tag) -> Result {
        match &tag.name[..] {
            b"template" => self.open_templates += 1,
            _ if self.open_templates > 0 => {}
            b"td" | b"th" => self.start_cell(tag)?,
            b"tr" => self.start_row(Some(tag))?,
            b"table" => self.start_table(Some(tag))?,
            b"thead" => self.change_section(Section::Head, Some(tag)),
            b"tbody" => self.change_section(Section::Body, Some(tag)),
            b"tfoot" => self.change_section(Section::Foot, Some(tag)),
            b"col" => self.describe_columns(tag),
            b"caption" => {
                self.end_row();
                self.open_cell(OpenCell::default());
            }
            b"style" if !self.knows_styles => self.sheet = is_for_wide_screen(tag).then(Vec::new),
            b"link" => self.link(tag)?,
            b"meta" => {
                self.is_from_excel |= tag.get(Attribute::Content).is_some_and(|by| by.starts_with(b"Microsoft Excel"));
            }
            _ => self.start_other(tag),
        }
        Ok(())
    }

    pub fn end(&mut self, name: &[u8]) {
        match name {
            b"template" => self.open_templates = self.open_templates.saturating_sub(1),
            _ if self.open_templates > 0 => {}
            b"td" | b"th" | b"caption" => self.end_cell(),
            b"tr" => self.end_row(),
            b"table" => self.end_table(),
            b"thead" | b"tbody" | b"tfoot" => self.change_section(Section::Body, None),
            b"body" | b"html" => self.has_ended = true,
            b"style" => {
                let sheet = self.sheet.take().unwrap_or_default();
                self.add_sheet(&sheet);
            }
            name => self.content.end(name),
        }
    }

    pub fn is_inside_table(&self) -> bool {
        !self.open.is_empty() && !self.has_ended
    }

    /// The tables in the order that they start, and the text that their values point into.
    pub fn finish(mut self, context: &mut Context) -> (Vec<Grid>, Vec<u8>) {
        while !self.open.is_empty() {
            self.end_table();
        }
        context.span_budget = self.span_budget;
        (self.grids, self.content.text.bytes)
    }

    fn add_sheet(&mut self, sheet: &[u8]) {
        self.has_late_styles |= self.styles.add_sheet(&String::from_utf8_lossy(sheet)) && !self.grids.is_empty();
    }

    fn link(&mut self, tag: &Tag) -> Result {
        let is_sheet = tag.get(Attribute::Rel).is_some_and(|rel| rel.eq_ignore_ascii_case(b"stylesheet"));
        if is_sheet && !self.knows_styles && is_for_wide_screen(tag) {
            let sheet = (self.linked)(&String::from_utf8_lossy(tag.get(Attribute::Href).unwrap_or_default()))?;
            self.add_sheet(&sheet);
        }
        self.start_other(tag);
        Ok(())
    }

    #[inline]
    fn start_other(&mut self, tag: &Tag) {
        if self.is_in_cell() {
            self.start_inside_cell(tag);
        } else {
            self.outer_ancestry |= self.styles.ancestry(tag);
        }
    }

    fn is_in_cell(&self) -> bool {
        self.open.last().is_some_and(|table| table.cell.is_some())
    }

    /// The style of a part of the open table, which is then noted as an ancestor of what is inside it.
    #[inline]
    fn enter(&mut self, level: Level, tag: Option<&Tag>) -> Style {
        let Some(table) = self.open.last_mut() else { return Style::default() };
        let level = level as usize;
        let around = table.ancestry[level.saturating_sub(1)];
        table.ancestry[level..].fill(around | tag.map_or(0, |tag| self.styles.ancestry(tag)));
        tag.map_or_else(Style::default, |tag| self.styles.of(tag, around))
    }

    fn start_inside_cell(&mut self, tag: &Tag) {
        let Some(table) = self.open.last_mut() else { return };
        let ancestry = &mut table.ancestry[Level::Cell as usize];
        // Excel hides the part of a text that does not fit its column.
        let is_clipped =
            self.is_from_excel && tag.name == b"span" && tag.get(Attribute::Style) == Some(b"display:none");
        let visibility = if is_clipped { Visibility::Shown } else { self.styles.of(tag, *ancestry).visibility };
        *ancestry |= self.styles.ancestry(tag);
        self.content.start(tag, visibility);
    }

    fn start_table(&mut self, tag: Option<&Tag>) -> Result {
        // Only a cell can hold a table.
        if !self.is_in_cell() {
            self.end_table();
        }
        if self.open.len() as u64 >= self.options.limits.nesting {
            return Err(Error::limit_exceeded(Limit::Nesting, "the page nests its tables too deeply"));
        }
        tables::check_room_for_another(self.grids.len(), self.options)?;
        let outer = self.open.last();
        let is_in_hidden = outer.is_some_and(|outer| self.grids[outer.index].is_hidden);
        let ancestry = [self.outer_ancestry | outer.map_or(0, |outer| outer.ancestry[Level::Cell as usize]); 4];
        self.open.push(OpenTable { index: self.grids.len(), ancestry, ..OpenTable::default() });
        // What is hidden around a table hides the table, which can still be asked for.
        let visibility = self.enter(Level::Table, tag).visibility.max(self.content.take_hidden());
        let is_hidden_by_tag = tag.is_some_and(|tag| Styles::default().of(tag, 0).visibility == Visibility::Hidden);
        self.grids.push(Grid {
            id: String::from_utf8_lossy(tag.and_then(|tag| tag.get(Attribute::Id)).unwrap_or_default()).into(),
            is_hidden: is_in_hidden || visibility == Visibility::Hidden,
            is_hidden_by_tag,
            ..Grid::default()
        });
        Ok(())
    }

    fn end_table(&mut self) {
        self.end_row();
        let Some(inner) = self.open.pop() else { return };
        self.content.text.edge_of_block();
        let values = self.grids[inner.index].own_values() + self.grids[inner.index].nested_values;
        if let Some(OpenTable { index, cell: Some(cell), .. }) = self.open.last_mut() {
            self.grids[*index].nested_values += values;
            cell.holds_table |= values > 0;
        }
    }

    fn describe_columns(&mut self, tag: &Tag) {
        let limit = self.column_limit();
        let Some(table) = self.open.last_mut() else { return };
        let start = table.described_columns;
        table.described_columns = start.saturating_add(tag.count(Attribute::Span).clamp(1, MAX_COLSPAN)).min(limit);
        if self.styles.of(tag, table.ancestry[Level::Table as usize]).visibility > Visibility::Doubtful {
            self.grids[table.index].hidden_columns.push(start..table.described_columns);
        }
    }

    fn change_section(&mut self, section: Section, tag: Option<&Tag>) {
        self.end_row();
        let visibility = self.enter(Level::Section, tag).visibility;
        if let Some(table) = self.open.last_mut() {
            // As in a browser, only the first head and foot move: a report may repeat them around each group of rows.
            let is_repeat = std::mem::replace(&mut table.seen_sections[section as usize], true);
            table.section = if is_repeat { Section::Body } else { section };
            (table.group, table.is_section_hidden) = (table.group + 1, visibility != Visibility::Shown);
            table.spans.clear();
            table.shown_spans = None;
        }
    }

    fn start_row(&mut self, tag: Option<&Tag>) -> Result {
        if self.open.is_empty() {
            self.start_table(None)?;
        }
        self.end_row();
        self.has_ended = false;
        self.content.text.edge_of_block();
        let is_hidden = self.enter(Level::Row, tag).visibility != Visibility::Shown;
        if let Some(table) = self.open.last_mut() {
            self.grids[table.index].add_row(table.section, table.group, is_hidden || table.is_section_hidden);
            (table.is_in_row, table.spans.next_column) = (true, 0);
            if let Some(shown) = &mut table.shown_spans {
                shown.next_column = 0;
            }
        }
        Ok(())
    }

    fn end_row(&mut self) {
        self.end_cell();
        if let Some(table) = self.open.last_mut()
            && std::mem::take(&mut table.is_in_row)
            && let Some(row) = self.grids[table.index].rows.last_mut()
        {
            row.width = table.spans.width(row.place + 1, &mut self.span_budget);
            let shown = table.shown_spans.as_ref();
            row.shown_width = shown.map_or(row.width, |shown| shown.width(row.place + 1, &mut self.span_budget));
        }
    }

    fn column_limit(&self) -> u32 {
        self.options.limits.columns.min(u64::from(u32::MAX / 2)) as u32
    }

    fn start_cell(&mut self, tag: &Tag) -> Result {
        self.end_cell();
        if !self.open.last().is_some_and(|table| table.is_in_row) {
            self.start_row(None)?;
        }
        let (style, limit) = (self.enter(Level::Cell, Some(tag)), self.column_limit());
        let Some(table) = self.open.last_mut() else { return Ok(()) };
        let (grid, is_heading) = (&mut self.grids[table.index], tag.name == b"th");
        grid.has_headings |= is_heading || table.section == Section::Head;
        if let Some(row) = grid.rows.last_mut() {
            row.has_labelled_cell |= !is_heading && row.headings > 0;
        }
        self.content.ignores_controls = table.section == Section::Head;
        let across = tag.count(Attribute::Colspan).clamp(1, MAX_COLSPAN);
        let down = match tag.count(Attribute::Rowspan) {
            // In HTML, zero means to the end of the section.
            0 => u32::MAX,
            rows => rows,
        };
        let is_hidden = matches!(style.visibility, Visibility::Hidden | Visibility::Doubtful);
        let (column, shown_column) = table.place(grid, [across, down], is_hidden, limit, &mut self.span_budget)?;
        let span = Some([across, down]).filter(|span| *span != [1, 1] && !is_overflow(tag));
        let claim = Claim::of(tag, style.format, &mut self.styles.formats);
        self.open_cell(OpenCell { column: Some(column), shown_column, span, is_heading, claim, ..OpenCell::default() });
        Ok(())
    }

    #[inline]
    fn open_cell(&mut self, cell: OpenCell) {
        self.content.text.space();
        if let Some(table) = self.open.last_mut() {
            table.cell = Some(OpenCell { start: self.content.text.bytes.len(), ..cell });
        }
    }

    #[inline]
    fn end_cell(&mut self) {
        if self.is_in_cell() {
            self.keep_cell();
        }
    }

    fn keep_cell(&mut self) {
        let Some(table) = self.open.last_mut() else { return };
        let Some(cell) = table.cell.take() else { return };
        let (grid, (text, is_ticked)) = (&mut self.grids[table.index], self.content.end_cell(cell.start));
        let stored = match (is_ticked, cell.claim) {
            // A box in a `<th>` selects all rows.
            (Some(is_ticked), _) if !cell.is_heading => Some(Stored::Checkbox(is_ticked)),
            _ if text.is_empty() => return,
            (_, Some(claim)) if !cell.holds_table => {
                claim.settle(&String::from_utf8_lossy(slice(&self.content.text.bytes, &text)), self.epoch)
            }
            _ => None,
        };
        let Some(column) = cell.column else { return grid.caption = text };
        grid.has_stored_values |= stored.is_some();
        grid.cells_with_tables += usize::from(cell.holds_table);
        let has_detail = stored.is_some() || cell.span.is_some();
        let detail = has_detail.then(|| Box::new(Detail { span: cell.span.unwrap_or([1, 1]), stored }));
        grid.add_value(Value { column, shown_column: cell.shown_column, text, detail }, cell.is_heading);
    }
}

impl OpenTable {
    /// The next cell's column as it is written, and as it is shown.
    #[inline]
    fn place(
        &mut self,
        grid: &mut Grid,
        span: [u32; 2],
        is_hidden: bool,
        limit: u32,
        budget: &mut u64,
    ) -> Result<(u32, Option<u32>)> {
        let row = grid.row_count();
        if is_hidden && self.shown_spans.is_none() {
            self.shown_spans = Some(self.spans.clone());
        }
        let column = self.spans.place(row, span, limit, budget)?;
        let Some(shown) = &mut self.shown_spans else { return Ok((column, Some(column))) };
        if !is_hidden {
            return Ok((column, Some(shown.place(row, span, limit, budget)?)));
        }
        let (rows, columns) = (row - 1..(row - 1).saturating_add(span[1]), column..self.spans.next_column);
        let shown_column = shown.place(row, [0, 1], limit, budget)?;
        grid.hidden_cells.push(HiddenCell { group: self.group, rows, columns, shown_column });
        Ok((column, None))
    }
}

fn is_for_wide_screen(tag: &Tag) -> bool {
    let media = String::from_utf8_lossy(tag.get(Attribute::Media).unwrap_or_default());
    css::is_for_wide_screen(&media.to_ascii_lowercase())
}

/// Excel spans a text over the empty cells that it runs into, and says that they are not merged.
fn is_overflow(tag: &Tag) -> bool {
    tag.get(Attribute::Style).is_some_and(|style| memchr::memmem::find(style, b"mso-ignore:colspan").is_some())
}
