//! The columns of a table, from the outline below its rows' element.
//!
//! ```text
//! <item id="7">Bolt<price unit="EUR">2</price><tag/><tag/><size><mm/></size></item>
//!       id     item price     price@unit      tag (json)  size (json)
//! ```

use rowgate_sdk::{Column, ColumnType, Result, TableWriter};

use super::outline::{Id, Node, Outline};

pub struct Columns {
    /// The node whose values each column has. The rows' own text goes by their element.
    pub nodes: Vec<Id>,
    /// The reverse, for each node.
    pub places: Vec<Option<usize>>,
}

impl Columns {
    pub fn declare(outline: &Outline, rows: Id, table: &mut TableWriter) -> Result<Self> {
        let mut columns = Self { nodes: Vec::new(), places: vec![None; outline.len()] };
        let mut add = |id: Id, column: Column| {
            columns.places[id] = Some(columns.nodes.len());
            columns.nodes.push(id);
            table.add_column(column)
        };
        let row = &outline[rows];
        let first_element = row.children.iter().position(|id| !outline[*id].is_attribute());
        let (attributes, rest) = row.children.split_at(first_element.unwrap_or(row.children.len()));
        for &id in attributes {
            add(id, Column::new(&outline[id].label))?;
        }
        if has_own_column(row) {
            let is_taken = row.children.iter().any(|id| outline[*id].label == row.name);
            add(rows, Column::new(if is_taken { "#text" } else { &row.name }))?;
        }
        for &id in rest {
            let node = &outline[id];
            if is_json(node) {
                add(id, Column::new(&node.label).of_type(ColumnType::Json))?;
                continue;
            }
            if has_own_column(node) {
                add(id, Column::new(&node.label))?;
            }
            for &attribute in node.children.iter().filter(|id| outline[**id].is_attribute()) {
                let name = outline[attribute].label.trim_start_matches('@');
                add(attribute, Column::new(format!("{}@{name}", node.label)))?;
            }
        }
        Ok(columns)
    }
}

/// Of a child of the rows.
#[inline(always)]
pub fn is_json(node: &Node) -> bool {
    node.is_repeated || !node.is_text()
}

/// `<link href="…"/>` needs no column beside `link@href`.
fn has_own_column(node: &Node) -> bool {
    node.has_text || node.children.is_empty()
}
