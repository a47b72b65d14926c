//! The walk through a document, which sees it as Word shows it once all tracked changes are accepted.
//!
//! Content controls, links, insertions and the like may stand around rows, cells, paragraphs or runs alike. So there is
//! one walk for all levels, which goes into whatever it does not know.

use std::mem::{replace, take};

use rowgate_sdk::{Error, Limit, Limits, Result};
use rowgate_xml::{Element, Reader};

use super::forms::Control;
use super::grid::{Cell, Grid, Row};
use super::styles::{Look, Paragraph, Role, Styles};
use super::symbols::Font;
use super::text::{Doubt, Span, Text};

struct Body<'a> {
    xml: Reader<'a>,
    styles: &'a Styles,
    limits: Limits,
    text: Text,
    /// In the order in which they start.
    grids: Vec<Grid>,
    /// The innermost of each that is open. The table is an index in `grids`.
    table: Option<usize>,
    row: Row,
    cell: Cell,
    paragraph: Paragraph,
    run: Look,
    control: Control,
    fields: Fields,
    is_in_text_box: bool,
    previous: Block,
    /// Reused for each run's text.
    piece: String,
}

#[derive(Default)]
struct Fields {
    open: usize,
    /// The depth of the outermost field whose result has not begun. Its code may hold other fields' results.
    in_code: Option<usize>,
}

/// What came last, blank lines aside.
#[derive(Clone, Copy)]
enum Block {
    Caption(Span),
    Table(usize),
    Other,
}

/// The tables, and the text that their spans lie in.
pub fn read<'a>(xml: Reader<'a>, styles: &'a Styles, limits: Limits) -> Result<(Vec<Grid>, String)> {
    let mut body = Body {
        xml,
        styles,
        limits,
        text: Text::default(),
        grids: Vec::new(),
        table: None,
        row: Row::default(),
        cell: Cell::default(),
        paragraph: Paragraph::default(),
        run: Look::default(),
        control: Control::Text,
        fields: Fields::default(),
        is_in_text_box: false,
        previous: Block::Other,
        piece: String::new(),
    };
    body.children()?;
    body.xml.finish()?;
    Ok((body.grids, body.text.all))
}

impl Body<'_> {
    /// Reads the element that has just started to its end. Its depth, and so this recursion's, has a limit.
    fn children(&mut self) -> Result {
        let parent = self.xml.element();
        while self.xml.next_child(parent)? {
            self.child(parent)?;
        }
        Ok(())
    }

    fn child(&mut self, parent: Element) -> Result {
        match (self.xml.name(), self.table) {
            ("t", _) => self.run_text()?,
            ("r", _) => {
                let outer = replace(&mut self.run, self.paragraph.look);
                self.children()?;
                self.run = outer;
            }
            ("rPr", _) => self.run = self.styles.run(&mut self.xml)?.over(self.run),
            ("p", _) => self.paragraph()?,
            ("pPr", _) => self.paragraph = self.styles.paragraph(&mut self.xml)?,
            ("tc", Some(_)) => self.cell()?,
            ("tcPr", Some(_)) => {
                self.cell.read_properties(&mut self.xml)?;
                self.leave_if(self.cell.is_deleted, parent)?;
            }
            ("tr", Some(table)) => self.row(table)?,
            ("trPr", Some(_)) => {
                self.row.read_properties(&mut self.xml)?;
                self.leave_if(self.row.is_deleted, parent)?;
            }
            ("tbl", _) => self.table()?,
            ("tblPr", Some(table)) => self.grids[table].read_properties(&mut self.xml)?,
            ("tblGrid", Some(table)) => self.grids[table].read_columns(&mut self.xml)?,
            ("tab" | "ptab", _) => self.add("\t"),
            ("br" | "cr", _) => self.add("\n"),
            ("noBreakHyphen", _) => self.add("-"),
            ("sym", _) => self.symbol()?,
            ("fldChar", _) => self.field_mark()?,
            ("sdt", _) => {
                let outer = take(&mut self.control);
                self.children()?;
                self.control = outer;
            }
            ("sdtPr", _) => self.control = Control::of_content(&mut self.xml)?,
            // The run's text, if it has any, is the note's mark.
            ("footnoteReference" | "endnoteReference", _) => {
                let [has_own_mark] = self.xml.attributes(["customMarkFollows"])?;
                self.leave_if(matches!(has_own_mark.as_deref(), Some("1" | "true" | "on")), parent)?;
            }
            ("e", _) => self.part_of_equation("")?,
            ("den", _) => self.part_of_equation("/")?,
            ("sup", _) => self.part_of_equation("^")?,
            ("sub", _) => self.part_of_equation("_")?,
            ("AlternateContent", _) => self.alternatives(Self::children)?,
            ("drawing" | "pict" | "object", _) if self.is_shown() => self.text_boxes()?,
            // `rt` is the pronunciation above a word.
            ("drawing" | "pict" | "object" | "del" | "moveFrom" | "rt", _) => {}
            (name, _) if name.ends_with("Pr") => {}
            _ => self.children()?,
        }
        Ok(())
    }

    fn leave_if(&mut self, is_done: bool, element: Element) -> Result {
        if is_done { self.xml.skip_to_end(element) } else { Ok(()) }
    }

    fn table(&mut self) -> Result {
        let index = self.grids.len();
        if index as u64 >= self.limits.entries {
            return Err(Error::limit_exceeded(Limit::Entries, "the document has too many tables"));
        }
        let mut grid = Grid::default();
        grid.is_inner = self.table.is_some() || self.is_in_text_box;
        if let Block::Caption(caption) = self.previous {
            grid.caption_above = Some(caption);
        }
        self.grids.push(grid);
        let outer = self.table.replace(index);
        self.children()?;
        (self.table, self.previous) = (outer, Block::Table(index));
        self.cell.nested_values += self.grids[index].value_count();
        Ok(())
    }

    fn row(&mut self, table: usize) -> Result {
        let outer = take(&mut self.row);
        self.children()?;
        let row = replace(&mut self.row, outer);
        if row.is_deleted { Ok(()) } else { self.grids[table].add_row(row, &self.text.all, self.limits.columns) }
    }

    /// A cell has its own fields, so that one that is never closed hides no more than the rest of that cell.
    fn cell(&mut self) -> Result {
        if self.row.cells.len() as u64 >= self.limits.columns {
            return Err(Error::limit_exceeded(Limit::Columns, "a table's row has too many cells"));
        }
        let outer = (take(&mut self.cell), take(&mut self.text.remarks), take(&mut self.fields));
        let start = self.text.all.len();
        self.previous = Block::Other;
        self.children()?;
        (self.cell.text, self.cell.remarks) = (self.text.since(start), self.text.remarks);
        if !self.cell.text.is_empty() {
            self.cell.remarks.doubt.take_if(|doubt| matches!(doubt, Doubt::ListNumber));
        }
        self.row.cells.push(self.cell);
        (self.cell, self.text.remarks, self.fields) = outer;
        self.text.start_line();
        Ok(())
    }

    fn paragraph(&mut self) -> Result {
        let (outer, start) = (take(&mut self.paragraph), self.text.all.len());
        self.children()?;
        let (Paragraph { look, runs_on }, shown) = (replace(&mut self.paragraph, outer), self.text.since(start));
        if !shown.is_empty() {
            // A picture's caption has the same style as a table's.
            let is_caption = look.role == Some(Role::Caption) && !shown.of(&self.text.all).starts_with("Fig");
            if let (Block::Table(above), true) = (self.previous, is_caption) {
                self.grids[above].caption_below = Some(shown);
            }
            self.previous = if is_caption { Block::Caption(shown) } else { Block::Other };
        } else if look.is_numbered == Some(true) && !runs_on {
            self.text.remarks.doubt.get_or_insert(Doubt::ListNumber);
        }
        if !runs_on {
            self.text.all.push('\n');
        }
        Ok(())
    }

    fn is_shown(&self) -> bool {
        self.run.is_hidden != Some(true) && self.fields.in_code.is_none()
    }

    fn add(&mut self, piece: &str) {
        self.add_in(piece, None);
    }

    /// Adds a piece of a run, if it shows. `symbols` is the font that says what its characters are, if any does.
    fn add_in(&mut self, piece: &str, symbols: Option<Font>) {
        let is_raised = self.run.is_raised == Some(true);
        match (&self.control, symbols) {
            _ if !self.is_shown() => {}
            (Control::Checkbox(is_ticked), _) => self.text.add_checkbox(*is_ticked),
            (Control::Prompt, _) if self.run.role == Some(Role::Prompt) || piece.trim().is_empty() => {}
            // A program may have filled the form in, and left the mark.
            (Control::Prompt, _) => self.text.remarks.doubt = Some(Doubt::Prompt),
            (_, Some(font)) => {
                let signs = self.text.signs(piece, font);
                self.text.add(&signs, is_raised);
            }
            (_, None) => self.text.add(piece, is_raised),
        }
    }

    fn run_text(&mut self) -> Result {
        let mut piece = take(&mut self.piece);
        piece.clear();
        self.xml.append_text(&mut piece)?;
        self.add_in(&piece, self.run.font.filter(|font| *font != Font::Ordinary));
        self.piece = piece;
        Ok(())
    }

    fn symbol(&mut self) -> Result {
        let [font, code] = self.xml.attributes(["font", "char"])?;
        let font = Font::named(&font.unwrap_or_default());
        let stored = code.and_then(|code| u32::from_str_radix(&code, 16).ok()).and_then(char::from_u32);
        self.add_in(&String::from_iter(stored), Some(font));
        Ok(())
    }

    fn field_mark(&mut self) -> Result {
        let [kind] = self.xml.attributes(["fldCharType"])?;
        let (begins, ends) = (kind.as_deref() == Some("begin"), kind.as_deref() == Some("end"));
        if begins {
            match Control::of_field(&mut self.xml)? {
                Control::Checkbox(is_ticked) if self.is_shown() => self.text.add_checkbox(is_ticked),
                Control::Chosen(choice) => self.add(&choice),
                _ => {}
            }
            self.fields.open += 1;
            self.fields.in_code.get_or_insert(self.fields.open);
        } else {
            self.fields.in_code.take_if(|depth| *depth == self.fields.open);
            self.fields.open = self.fields.open.saturating_sub(ends.into());
        }
        Ok(())
    }

    /// The `sign` keeps a half from being read as 12.
    fn part_of_equation(&mut self, sign: &str) -> Result {
        self.text.remarks.doubt = Some(Doubt::Equation);
        self.add(sign);
        self.children()
    }

    /// The branches say the same for newer and older programs, so only the first that gives anything is read.
    fn alternatives(&mut self, read: fn(&mut Self) -> Result) -> Result {
        let (branches, before) = (self.xml.element(), (self.text.all.len(), self.grids.len()));
        while before == (self.text.all.len(), self.grids.len()) && self.xml.next_child(branches)? {
            read(self)?;
        }
        Ok(())
    }

    /// Nothing else in a drawing is read, though much of it has the same names as the document's own elements.
    fn text_boxes(&mut self) -> Result {
        let drawing = self.xml.element();
        while self.xml.next_descendant(drawing)? {
            match self.xml.name() {
                "AlternateContent" => {
                    let branches = self.xml.element();
                    self.alternatives(Self::text_boxes)?;
                    self.xml.skip_to_end(branches)?;
                }
                "txbxContent" => {
                    let outer = replace(&mut self.is_in_text_box, true);
                    self.text.start_line();
                    self.children()?;
                    self.is_in_text_box = outer;
                }
                _ => {}
            }
        }
        Ok(())
    }
}
