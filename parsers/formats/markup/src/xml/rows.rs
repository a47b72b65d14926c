//! Sends the elements at one path as rows.

use rowgate_sdk::{Cell, Limits, Result, TableWriter};
use rowgate_xml::Event;

use super::Reader;
use super::columns::{self, Columns};
use super::names;
use super::nested::Values;
use super::outline::{Id, Outline};

pub fn write(xml: &mut Reader, outline: &Outline, rows: Id, limits: Limits, table: &mut TableWriter) -> Result {
    let mut path: Vec<_> = outline.ancestry(rows).collect();
    path.reverse();
    let columns = Columns::declare(outline, rows, table)?;
    let values = Values::new(outline, limits.cell);
    Writer { outline, columns, values, text: String::new(), number: 0, table }.descend(xml, &path)
}

struct Writer<'w, 'o> {
    outline: &'w Outline,
    columns: Columns,
    /// Those of the current row, each under its column's index.
    values: Values<'w>,
    text: String,
    number: u32,
    table: &'w mut TableWriter<'o>,
}

impl Writer<'_, '_> {
    /// `path` leads from the element that has just started down to the rows.
    fn descend(&mut self, xml: &mut Reader, path: &[Id]) -> Result {
        let [id, next, ..] = *path else { return self.row(xml, path[0]) };
        let element = xml.element();
        while xml.next_child(element)? {
            if self.values.child(xml, id)? == next {
                self.descend(xml, &path[1..])?;
            }
        }
        Ok(())
    }

    fn row(&mut self, xml: &mut Reader, row: Id) -> Result {
        self.number = self.number.saturating_add(1);
        self.gather(xml, row).map_err(|error| error.at_row(self.number))?;
        let mut next = 0;
        for (column, values) in self.values.by_slot(0) {
            if column > next {
                self.table.push(Cell::Gap((column - next) as u32));
            }
            next = column + 1;
            let id = self.columns.nodes[column];
            let node = &self.outline[id];
            self.table.push(match values.first() {
                text if id == row || !columns::is_json(node) => Cell::Raw(text),
                _ if node.is_repeated => {
                    self.text.clear();
                    values.push_array(&mut self.text);
                    Cell::Json(&self.text)
                }
                "null" => Cell::Null,
                json => Cell::Json(json),
            });
        }
        self.table.end_row(self.number)
    }

    fn gather(&mut self, xml: &mut Reader, row: Id) -> Result {
        self.values.clear();
        self.text.clear();
        self.attributes(xml, row)?;
        let (own_column, mut has_elements) = (self.columns.places[row], false);
        loop {
            let start = self.text.len();
            let is_child = xml.step(own_column.map(|_| &mut self.text))? == Event::Start;
            has_elements |= is_child;
            if own_column.is_some() && has_elements && names::is_blank(&self.text[start..]) {
                self.text.truncate(start);
            }
            if !is_child {
                break;
            }
            let id = self.values.child(xml, row)?;
            let is_json = columns::is_json(&self.outline[id]);
            if !is_json {
                self.attributes(xml, id)?;
            }
            match self.columns.places[id] {
                Some(column) if is_json => self.values.add_json(column, xml, id)?,
                Some(column) => self.values.add_text(column, xml, id)?,
                None => xml.skip_to_end(xml.element())?,
            }
        }
        own_column.map_or(Ok(()), |column| self.values.add(column, &self.text))
    }

    #[inline(always)]
    fn attributes(&mut self, xml: &Reader, element: Id) -> Result {
        if !self.outline[element].has_attributes {
            return Ok(());
        }
        names::for_each_attribute(&xml.tag(), self.outline[element].kind, |name, value| {
            let column = self.columns.places[self.values.find(element, name)?];
            column.map_or(Ok(()), |column| self.values.add(column, value))
        })
    }
}
